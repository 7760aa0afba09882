//! The part of the pipeline that judges the stored offsets, which a suspended consumer shares with an active one.

use std::collections::BTreeMap;

use jiff::Timestamp;
use weir_shared::{
    consumer::{Consumer, Standstill},
    stream::Topology,
};

use crate::{
    monitor::target::{Reader, Tenure, Watch},
    progress::{
        advancing::{Assessment, Duty, Inputs},
        partition::PartitionState,
        words::Oddity,
    },
    slots::holds::Holds,
    snapshot::Snapshot,
    status::barrier::awaited_parent,
};

/// Who should read, and what is known of the readers. Those are empty if the broker cannot tell, or nobody should read.
pub(crate) struct Reading<'a> {
    pub partitions: &'a [PartitionState],
    pub each: Vec<Reader>,
    pub tenures: Vec<Option<Tenure>>,
    pub oddity: Option<Oddity>,
    pub holds: &'a Holds,
}

pub(crate) fn assess(
    snapshot: &Snapshot,
    consumer: &Consumer,
    topology: &Topology,
    duty: Duty,
    reading: Reading,
) -> (Assessment, Option<Watch>) {
    let Reading { partitions: read, each, tenures, oddity, holds } = reading;
    let mut found = Inputs { snapshot, consumer, topology, read, oddity, holds, duty }.assess();
    for (position, partition) in (0..).zip(&mut found.partitions) {
        partition.waits_for = awaited_parent(&holds.barriers, topology, position);
    }
    let reader = |position: usize| match holds.of_partition(position) {
        None if duty == Duty::Reading => each.get(position).copied().unwrap_or_default(),
        _ => Reader::Held,
    };
    let watch = consumer.progress.map(|progress| Watch {
        progress,
        retention: snapshot.stream.retention,
        readers: (0..topology.routing_keys.len()).map(reader).collect(),
        tenures,
        has_stored: found.has_stored == Some(true),
        had_offsets: found.with_offsets.clone(),
        standstills: by_position(&found.standstills, topology),
        under_reset: holds.under_reset.clone(),
        starts: holds.starts.requests.clone(),
        missed_starts: found
            .missed_start
            .as_ref()
            .and_then(|it| Some((it.partitions.0.clone(), it.since.as_ref()?.0))),
    });
    (found, watch)
}

fn by_position(standstills: &[Standstill], topology: &Topology) -> BTreeMap<u32, (Option<u64>, Timestamp)> {
    let placed = |record: &Standstill| {
        let position = topology.routing_keys.iter().position(|key| *key == record.routing_key)?;
        let offset = record.stored_offset.and_then(|offset| offset.try_into().ok());
        Some((position.try_into().ok()?, (offset, record.since.as_ref()?.0)))
    };
    standstills.iter().filter_map(placed).collect()
}
