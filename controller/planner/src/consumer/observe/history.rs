//! What must be remembered of the partitions, as the broker will not show it again.

use std::collections::BTreeSet;

use weir_shared::consumer::{Disorder, LossRecord, MissedStart};

use super::{holds::Holds, missed, partition::Partition, standstills::Standstills};
use crate::consumer::context::Context;

pub(crate) struct History {
    pub with_offsets: BTreeSet<u32>,
    /// Where the name has had an offset, and has none now.
    pub vanished_offsets: BTreeSet<u32>,
    pub standstills: Standstills,
    pub losses: Vec<LossRecord>,
    pub missed_start: Option<MissedStart>,
    pub disorder: Option<Disorder>,
}

impl History {
    pub(crate) fn review(
        cx: &Context,
        partitions: &[Partition],
        holds: &Holds,
        losses: Vec<LossRecord>,
    ) -> Self {
        let seen = &cx.checkpoint.seen;
        let has_offset = |position: &u32| match cx.measure(*position) {
            Some(measure) => measure.stored.is_some() && !holds.starts.unconfirmed.contains(position),
            None => seen.with_offsets.contains(position),
        };
        let with_offsets = BTreeSet::from_iter(cx.topology.positions().filter(has_offset));
        let had_offsets = &seen.with_offsets | &seen.vanished_offsets;
        Self {
            vanished_offsets: &had_offsets - &with_offsets,
            with_offsets,
            standstills: Standstills::review(cx, partitions),
            losses,
            missed_start: missed::start(cx, &holds.starts.missed),
            disorder: missed::order(cx, &holds.barriers),
        }
    }
}
