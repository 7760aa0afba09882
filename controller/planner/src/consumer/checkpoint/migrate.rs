//! Reads a status that version 2 or an earlier one wrote. Such a status lacks `hasStored`.

use std::collections::BTreeSet;

use weir_shared::{
    condition::{self, ConditionType::Advancing, stamp},
    consumer::{Consumer, PartitionState, Standstill, StartFrom, SuperStreamConsumerStatus},
    stream::Topology,
};

use super::stored::Checkpoint;
use crate::{
    consumer::input::{Snapshot, StreamFacts},
    driver::after,
};

/// The checkpoint as this version would have written it.
pub(crate) fn read_migrated(snapshot: &Snapshot, consumer: &Consumer, topology: &Topology) -> Checkpoint {
    let mut checkpoint = Checkpoint::read(snapshot);
    let Checkpoint { decided, seen } = &mut checkpoint;
    if seen.has_stored.is_some() {
        return checkpoint;
    }
    // Only under `startFrom` could an offset be one that the program has never passed. The next poll then tells.
    let has_start = consumer.start_from == Some(StartFrom::First);
    seen.has_stored = Some(!seen.with_offsets.is_empty() && !has_start);
    if let Some(standstills) = stuck_partitions(&snapshot.status, consumer) {
        seen.standstills = standstills;
    }
    if let Some(record) = &mut decided.rollout {
        // A held slot kept its move only if it had proved the rollout.
        record.proven_before_hold = &record.moved & &decided.held;
        if !has_start {
            seen.started = started(&snapshot.stream, topology, &decided.unblocked);
        }
    }
    checkpoint
}

/// There were no standstills, so only the partitions' rows tell that one was stuck. It stays so.
fn stuck_partitions(status: &SuperStreamConsumerStatus, consumer: &Consumer) -> Option<Vec<Standstill>> {
    let turned_at = condition::find(&status.conditions, Advancing)?.last_transition_time.0;
    let since = after(turned_at, -consumer.progress?.stuck_after);
    let stuck = status.partitions.iter().filter(|row| row.state.parse() == Ok(PartitionState::Stuck));
    let standstills = stuck.map(|row| Standstill {
        routing_key: row.routing_key.clone(),
        stored_offset: row.stored_offset,
        since: Some(stamp(since)),
        others_moved: false,
    });
    Some(standstills.collect())
}

/// Without `startFrom`, it was not recorded which partitions have had a pod. So it is each that was not at a barrier.
fn started(stream: &StreamFacts, topology: &Topology, unblocked: &BTreeSet<u32>) -> BTreeSet<u32> {
    let is_at_barrier = |position: &u32| {
        stream.barriers.iter().any(|barrier| barrier.children().contains(position))
            && !unblocked.contains(position)
    };
    // A growth under Auto is newer than such a status.
    let is_new = |position: &u32| stream.growths.iter().any(|growth| growth.children().contains(position));
    topology.positions().filter(|position| !is_at_barrier(position) && !is_new(position)).collect()
}
