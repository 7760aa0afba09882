//! What every stage is given.

use jiff::Timestamp;
use weir_shared::{
    consumer::Consumer,
    fault::{some_of, word},
    stream::Topology,
};

use super::{
    assignment::Assigner,
    checkpoint::Checkpoint,
    input::{Memory, Pods, Snapshot},
    letters::Destinations,
    question::Answers,
};
use crate::{
    driver::Clock,
    monitor::view::{Figures, Measure},
};

/// For a consumer that has a valid spec and partitions to read. A plan may borrow from the snapshot, for `'a`.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a, 'p> {
    pub snapshot: &'a Snapshot,
    pub consumer: &'a Consumer,
    pub topology: &'a Topology,
    pub assigner: Assigner,
    /// All that a stage may know of the stored status.
    pub checkpoint: &'p Checkpoint,
    pub letters: &'p Destinations,
    pub memory: &'p Memory,
    pub answers: &'p Answers,
    pub clock: &'p Clock,
}

impl<'a> Context<'a, '_> {
    pub(crate) fn now(&self) -> Timestamp {
        self.clock.now()
    }

    pub(crate) fn name(&self) -> &'a str {
        &self.snapshot.key.name
    }

    pub(crate) fn pods(&self) -> Pods<'a> {
        self.snapshot.pods()
    }

    pub(crate) fn figures(&self, position: u32) -> &'a Figures {
        self.snapshot.view.figures(position)
    }

    /// The latest, which may be shown. Nothing, if there is none or progress is turned off.
    pub(crate) fn measure(&self, position: u32) -> Option<&'a Measure> {
        self.consumer.progress.and(self.figures(position).latest())
    }

    /// Whether the consumer name has a stored offset on the partition, by the checkpoint or by the latest poll.
    pub(crate) fn has_offset(&self, position: u32) -> bool {
        self.checkpoint.seen.with_offsets.contains(&position)
            || self.figures(position).latest().is_some_and(|measure| measure.stored.is_some())
    }

    /// Whether the offsets tell of the program. A sidecar's always do.
    pub(crate) fn has_stored(&self) -> bool {
        self.consumer.has_delivery() || self.checkpoint.has_stored(&self.snapshot.view)
    }

    /// The partitions at these positions, as a message lists them.
    pub(crate) fn partition_names<'i>(&self, positions: impl IntoIterator<Item = &'i u32>) -> String {
        let names = positions.into_iter().filter_map(|position| self.topology.partition(*position as usize));
        some_of(names.map(|name| word(&name)))
    }
}
