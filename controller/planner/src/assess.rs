//! The part of the pipeline that judges the stored offsets, which a suspended consumer shares with an active one.

use weir_shared::{consumer::Consumer, stream::Topology};

use crate::{
    progress::{
        advancing::{Assessment, Duty, Inputs, Oddity},
        offsets::{Reader, Tenure, Watch},
        partition::PartitionState,
    },
    slots::{holds::Holds, start::Starts},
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
    pub starts: &'a Starts,
}

pub(crate) fn assess(
    snapshot: &Snapshot,
    consumer: &Consumer,
    topology: &Topology,
    duty: Duty,
    reading: Reading,
) -> (Assessment, Option<Watch>) {
    let Snapshot { status: stored, offsets, now, .. } = snapshot;
    let Reading { partitions: read, each, tenures, oddity, holds, starts } = reading;
    let held = &holds.partitions;
    let mut found =
        Inputs { consumer, topology, stored, offsets, read, oddity, held, duty, now: *now }.assess();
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
        had_offsets: stored.partitions_with_offsets.0.clone(),
        starts: starts.due.clone(),
    });
    (found, watch)
}
