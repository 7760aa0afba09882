//! Remembers each loss for a day, whatever is stored since.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use weir_shared::{
    condition::stamp,
    consumer::{LossCause, LossRecord, Numbers},
};

use super::{holds::Holds, offsets::Offsets};
use crate::{
    consumer::context::Context,
    monitor::view::{Loss, end_of_loss},
};

/// The stored records that still hold, with the losses that the monitor has found.
pub(super) fn review(cx: &Context, offsets: &Offsets, holds: &Holds) -> Vec<LossRecord> {
    let now = cx.now();
    // Under another name, or with a filter, the offsets trail although nothing is lost.
    let counts = |loss: &Loss| {
        offsets.mismatch.is_none()
            && (loss.cause == LossCause::Recreated || offsets.does_retention_count(cx, holds))
    };
    let found = cx
        .topology
        .positions()
        .filter_map(|position| Some((position, cx.measure(position)?.loss.filter(counts)?)));
    let remembered = cx.checkpoint.seen.losses.iter().flat_map(|record| {
        let until = record.until.as_ref().map_or(now, |time| time.0);
        record.partitions.0.iter().map(move |position| (*position, record.cause, until))
    });
    let found = found.map(|(position, loss)| (position, loss.cause, end_of_loss(loss.at)));
    let mut latest = BTreeMap::new();
    for (position, cause, until) in remembered.chain(found).filter(|(.., until)| now < *until) {
        let known = latest.entry((position, cause)).or_insert(until);
        *known = until.max(*known);
    }
    let mut records = BTreeMap::<(Timestamp, LossCause), BTreeSet<u32>>::new();
    for ((position, cause), until) in latest {
        cx.clock.wake_at(until);
        records.entry((until, cause)).or_default().insert(position);
    }
    let record = |((until, cause), positions)| LossRecord {
        partitions: Numbers(positions),
        cause,
        until: Some(stamp(until)),
    };
    records.into_iter().map(record).collect()
}
