//! The partitions whose offsets stand still: whether the cause is their own, and what may cure it.
//!
//! A handler that fails on one message and a database that is down look alike on one partition. Only another pod that
//! carries on tells them apart.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use weir_shared::{
    condition::stamp,
    consumer::{Remedy, Standstill},
};

use super::partition::Partition;
use crate::{consumer::context::Context, driver::after, monitor::view::Backlog};

const MAX_RECORDED: usize = 100;
/// After an outage has begun, clients still store what they had handled before it, and a poll sees that later still.
const LATE_STORES: SignedDuration = SignedDuration::from_secs(15);

/// By position.
#[derive(Default)]
pub(crate) struct Standstills(BTreeMap<u32, Standstill>);

impl Standstills {
    pub(super) fn review(cx: &Context, partitions: &[Partition]) -> Self {
        let Some(progress) = cx.consumer.progress else { return Self::default() };
        let advances = latest_advances(partitions);
        let standstill = |partition: &Partition| {
            let stored = &cx.checkpoint.seen.standstills;
            let earlier = stored.iter().find(|record| record.routing_key == partition.routing_key);
            let Some(measure) = partition.measure else {
                // An earlier leader's record stands until the partition is measured.
                return if partition.is_unconfirmed && !partition.is_held() {
                    earlier.cloned()
                } else {
                    None
                };
            };
            let since = measure.pace.still_since()?;
            let stored_offset = measure.stored.and_then(|offset| offset.try_into().ok());
            let counts_from = after(since, LATE_STORES.min(progress.stuck_after / 2));
            let is_of_another_pod = |pod: &String| partition.pod.as_ref().is_some_and(|own| own != pod);
            let others_moved = advances.iter().any(|(at, pod)| *at > counts_from && is_of_another_pod(pod))
                || earlier.is_some_and(|record| record.others_moved && record.stored_offset == stored_offset);
            Some(Standstill {
                routing_key: partition.routing_key.clone(),
                stored_offset,
                since: Some(stamp(since)),
                others_moved,
            })
        };
        Self(
            partitions
                .iter()
                .filter_map(|partition| Some((partition.position, standstill(partition)?)))
                .collect(),
        )
    }

    /// Whether another pod has moved its offset since this partition stopped.
    pub(crate) fn have_others_moved(&self, partition: &Partition) -> bool {
        self.0.get(&partition.position).is_some_and(|standstill| standstill.others_moved)
    }

    /// For the checkpoint: those that have lasted longest.
    pub(crate) fn records(&self) -> Vec<Standstill> {
        let mut records = Vec::from_iter(self.0.values().cloned());
        records.sort_by_key(|record| record.since.clone());
        records.truncate(MAX_RECORDED);
        records
    }

    /// Each offset that stands still, and since when.
    pub(super) fn for_monitor(&self) -> BTreeMap<u32, (Option<u64>, Timestamp)> {
        let entry = |(position, record): (&u32, &Standstill)| {
            let offset = record.stored_offset.and_then(|offset| offset.try_into().ok());
            Some((*position, (offset, record.since.as_ref()?.0)))
        };
        self.0.iter().filter_map(entry).collect()
    }

    /// Without a reader no handler has seen the message, and a reset waits for ever unless the readers can be listed.
    pub(crate) fn remedy(&self, cx: &Context, partition: &Partition) -> Option<Remedy> {
        let measure =
            partition.measure.filter(|measure| measure.is_stuck() && partition.readers == Some(1))?;
        // A sidecar that has stored nothing is at the first message. A program may have begun anywhere.
        if measure.stored.is_some() || cx.snapshot.is_read_by_sidecars() {
            return self.have_others_moved(partition).then_some(Remedy::Skip);
        }
        // For a program, a reset can store no offset below 1.
        matches!(measure.backlog, Backlog::Waiting { first: 2.., .. }).then_some(Remedy::ToFirst)
    }
}

/// The two pods that have moved an offset last, each with when. One of them is not any given pod.
fn latest_advances(partitions: &[Partition]) -> Vec<(Timestamp, String)> {
    let advance = |partition: &Partition| Some((partition.measure?.advanced_at?, partition.pod.clone()?));
    let mut advances = Vec::from_iter(partitions.iter().filter_map(advance));
    advances.sort_by(|a, b| b.cmp(a));
    advances.dedup_by(|later, earlier| later.1 == earlier.1);
    advances.truncate(2);
    advances
}
