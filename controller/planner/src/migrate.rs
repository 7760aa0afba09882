//! Reads a status that version 2 or an earlier one wrote. Such a status lacks `hasStored`.

use std::collections::BTreeSet;

use weir_shared::{
    condition::{self, ConditionType::Advancing, stamp},
    consumer::{Consumer, Standstill, StartFrom, SuperStreamConsumerStatus},
    stream::{AutoGrowth, Barrier, Topology},
};

use crate::requeue::after;

/// Only under `startFrom` can an offset be one that the program has never passed. The next poll then tells.
pub(crate) fn has_stored(status: &SuperStreamConsumerStatus, consumer: &Consumer) -> bool {
    status.has_stored.unwrap_or(
        !status.partitions_with_offsets.is_empty() && consumer.start_from != Some(StartFrom::First),
    )
}

/// A partition that was stuck stays so.
pub(crate) fn standstills(status: &SuperStreamConsumerStatus, consumer: &Consumer) -> Vec<Standstill> {
    let turned_at = condition::find(&status.conditions, Advancing).map(|it| it.last_transition_time.0);
    let (None, Some(turned_at), Some(progress)) = (status.has_stored, turned_at, consumer.progress) else {
        return status.standstills.clone();
    };
    let stuck = status.partitions.iter().filter(|row| row.state == "Stuck");
    let standstills = stuck.map(|row| Standstill {
        routing_key: row.routing_key.clone(),
        stored_offset: row.stored_offset,
        since: Some(stamp(after(turned_at, -progress.stuck_after))),
        others_moved: false,
    });
    standstills.collect()
}

/// A held slot kept its move only if it had proved the release.
pub(crate) fn proven_before_hold(status: &SuperStreamConsumerStatus) -> BTreeSet<u32> {
    match (&status.update_progress, status.has_stored) {
        (None, _) => BTreeSet::new(),
        (Some(record), None) => &record.moved.0 & &status.held_partitions.0,
        (Some(record), Some(_)) => record.proven_before_hold.0.clone(),
    }
}

/// The partitions that have had a pod. Without `startFrom` that was not recorded, so it is each that was not at a barrier.
pub(crate) fn started(
    status: &SuperStreamConsumerStatus,
    consumer: &Consumer,
    topology: &Topology,
    barriers: &[Barrier],
    growths: &[AutoGrowth],
) -> BTreeSet<u32> {
    if status.has_stored.is_some()
        || status.update_progress.is_none()
        || consumer.start_from == Some(StartFrom::First)
    {
        return status.started_partitions.0.clone();
    }
    let is_at_barrier = |position: &u32| {
        barriers.iter().any(|barrier| barrier.children().contains(position))
            && !status.released_partitions.0.contains(position)
    };
    // A growth under Auto is newer than such a status.
    let is_new = |position: &u32| growths.iter().any(|growth| growth.children().contains(position));
    (0..).take(topology.routing_keys.len()).filter(|it| !is_at_barrier(it) && !is_new(it)).collect()
}
