//! The part of the pipeline that judges the stored offsets, which a suspended consumer shares with an active one.

use weir_shared::{consumer::Consumer, stream::Topology};

use crate::{
    progress::{
        advancing::{Assessment, Duty, Inputs, Oddity},
        offsets::{Reader, Watch},
        partition::PartitionState,
    },
    snapshot::Snapshot,
};

/// What is known of the readers. All is empty if the broker cannot tell, or nobody should read.
#[derive(Default)]
pub struct Reading<'a> {
    pub partitions: &'a [PartitionState],
    pub each: Vec<Reader>,
    pub oddity: Option<Oddity>,
}

pub fn assess(
    snapshot: &Snapshot,
    consumer: &Consumer,
    topology: &Topology,
    duty: Duty,
    reading: Reading,
) -> (Assessment, Option<Watch>) {
    let Snapshot { status: stored, offsets, now, .. } = snapshot;
    let (read, oddity) = (reading.partitions, reading.oddity);
    let found = Inputs { consumer, topology, stored, offsets, read, oddity, duty, now: *now }.assess();
    let watch = consumer.progress.map(|progress| Watch {
        progress,
        retention: snapshot.stream.retention,
        readers: if duty == Duty::Reading {
            reading.each
        } else {
            vec![Reader::Held; topology.routing_keys.len()]
        },
        had_offsets: stored.partitions_with_offsets.0.clone(),
    });
    (found, watch)
}
