//! The partitions whose offsets stand still: whether the cause is their own, and what may cure it.
//!
//! A handler that fails on one message and a database that is down look alike on one partition. Only another pod that
//! carries on tells them apart.

use jiff::{SignedDuration, Timestamp};
use weir_shared::{
    condition::stamp,
    consumer::{Progress, Remedy, Standstill},
};

use super::partition::Partition;
use crate::{monitor::view::Backlog, requeue::after};

const MAX_RECORDED: usize = 100;
/// After an outage has begun, clients still store what they had handled before it, and a poll sees that later still.
const LATE_STORES: SignedDuration = SignedDuration::from_secs(15);

/// Fills in `others_moved` and `remedy`, and gives the records for status. `can_reset` tells whether Weir may store
/// under the consumer's name.
pub(super) fn review(
    partitions: &mut [Partition],
    stored: &[Standstill],
    progress: Progress,
    can_reset: bool,
) -> Vec<Standstill> {
    let advances = latest_advances(partitions);
    let mut records = Vec::new();
    for partition in partitions {
        let earlier = stored.iter().find(|record| record.routing_key == partition.routing_key);
        let Some(measure) = partition.measure else {
            // An earlier leader's record stands until the partition is measured.
            records.extend(earlier.filter(|_| partition.is_unconfirmed && !partition.is_held()).cloned());
            continue;
        };
        let Some(since) = measure.pace.still_since() else { continue };
        let stored_offset = measure.stored.and_then(|offset| offset.try_into().ok());
        let counts_from = after(since, LATE_STORES.min(progress.stuck_after / 2));
        let is_of_another_pod = |pod: &String| partition.pod.as_ref().is_some_and(|own| own != pod);
        partition.others_moved = advances.iter().any(|(at, pod)| *at > counts_from && is_of_another_pod(pod))
            || earlier.is_some_and(|record| record.others_moved && record.stored_offset == stored_offset);
        partition.remedy = remedy(partition).filter(|_| can_reset);
        records.push(Standstill {
            routing_key: partition.routing_key.clone(),
            stored_offset,
            since: Some(stamp(since)),
            others_moved: partition.others_moved,
        });
    }
    records.sort_by_key(|record| record.since.clone());
    records.truncate(MAX_RECORDED);
    records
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

/// Without a reader no handler has seen the message, and a reset waits for ever unless the readers can be listed.
fn remedy(partition: &Partition) -> Option<Remedy> {
    let measure = partition.measure.filter(|measure| measure.is_stuck() && partition.readers == Some(1))?;
    match (measure.stored, measure.backlog) {
        (Some(_), _) => partition.others_moved.then_some(Remedy::Skip),
        // A reset can store no offset below 1.
        (None, Backlog::Waiting { first: 2.., .. }) => Some(Remedy::ToFirst),
        (None, _) => None,
    }
}
