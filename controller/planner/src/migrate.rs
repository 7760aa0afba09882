//! Reads a status from before `hasStored` and `standstills`, which version 2 and earlier wrote.

use weir_shared::{
    condition::{self, ADVANCING, stamp},
    consumer::{Consumer, Standstill, SuperStreamConsumerStatus},
};

use crate::requeue::after;

/// Only under `startFrom` can an offset be one that the program has never passed. The next poll then tells.
pub(crate) fn has_stored(status: &SuperStreamConsumerStatus, consumer: &Consumer) -> bool {
    status.has_stored.unwrap_or(!status.partitions_with_offsets.is_empty() && !consumer.starts_from_first)
}

/// A partition that was stuck stays so.
pub(crate) fn standstills(status: &SuperStreamConsumerStatus, consumer: &Consumer) -> Vec<Standstill> {
    let turned_at = condition::find(&status.conditions, ADVANCING).map(|it| it.last_transition_time.0);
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
