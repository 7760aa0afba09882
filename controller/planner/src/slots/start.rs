//! `startFrom: First`: which partitions must have the start position stored before their first pod.

use std::collections::{BTreeSet, HashSet};

use weir_shared::{
    condition::Why,
    consumer::{Assignment, Consumer},
    digest,
    reason::Reason,
    stream::Topology,
};

use super::hold::names;
use crate::{monitor::view::StartOutcome, objects::Pod, snapshot::Snapshot};

/// Each is a set of partitions' positions.
#[derive(Debug, Default)]
pub(crate) struct Starts {
    /// For `status.startedPartitions`. No pod of these ever waits for the broker again.
    pub settled: BTreeSet<u32>,
    pub waiting: BTreeSet<u32>,
    /// Those of the waiting on which Weir may store now.
    pub due: BTreeSet<u32>,
}

impl Starts {
    /// `under_reset` has the partitions on which an OffsetReset may be storing.
    pub(crate) fn review(
        snapshot: &Snapshot,
        consumer: &Consumer,
        topology: &Topology,
        under_reset: &BTreeSet<u32>,
    ) -> Self {
        if !consumer.starts_from_first {
            return Self::default();
        }
        let (status, pods) = (&snapshot.status, snapshot.pods());
        // A poll may show a start that the majority lacks. So its word counts only where Weir stores nothing.
        let is_settled = |position: &u32| {
            status.started_partitions.0.contains(position)
                || status.partitions_with_offsets.0.contains(position)
                || snapshot.view.starts.get(position).is_some_and(StartOutcome::is_final)
                || (snapshot.stream.name_obstacle.is_some() && snapshot.has_offset(*position))
        };
        let (mut settled, mut waiting): (BTreeSet<u32>, BTreeSet<u32>) =
            (0..).take(topology.routing_keys.len()).partition(is_settled);
        if waiting.is_empty() {
            return Self { settled, ..Self::default() };
        }
        let own = read_by(pods.own(), consumer.assignment, topology);
        settled.extend(waiting.extract_if(.., |position| own.contains(position)));
        let foreign = read_by(pods.all().filter(|pod| !pods.is_own(pod)), consumer.assignment, topology);
        let is_due = |position: &&u32| {
            snapshot.stream.name_obstacle.is_none()
                && !foreign.contains(position)
                && !under_reset.contains(position)
        };
        Self { due: waiting.iter().filter(is_due).copied().collect(), settled, waiting }
    }

    /// What the waiting partitions wait for.
    pub(crate) fn explain(&self, snapshot: &Snapshot, topology: &Topology) -> Why {
        let names = names(topology, &self.waiting);
        let waits = format!("no pod starts on {names} until the start position is stored");
        let hindrance = self.waiting.iter().find_map(|position| match snapshot.view.starts.get(position) {
            Some(StartOutcome::Hindered(remedy)) => Some(remedy.clone()),
            _ => snapshot.view.figures(*position).obstacle().map(ToString::to_string),
        });
        match (&snapshot.stream.name_obstacle, hindrance) {
            (Some(why), _) => {
                Why::new(why.reason, format!("{waits}, or startFrom is removed: {}", why.message))
            }
            (None, None) => Why::new(Reason::StoringStart, waits),
            (None, Some(cause)) => {
                Why::new(Reason::StoringStart, format!("{waits}, or startFrom is removed: {cause}"))
            }
        }
    }
}

/// The partitions that these pods read. A Balanced pod reads those that there were when it started.
fn read_by<'p>(
    pods: impl Iterator<Item = &'p Pod>,
    assignment: Assignment,
    topology: &Topology,
) -> BTreeSet<u32> {
    let reads: HashSet<&str> = pods.map(|pod| pod.reads.as_str()).collect();
    let names = Vec::from_iter(topology.partitions());
    // A pod that has lost the annotation may read any.
    let count = match assignment {
        _ if reads.is_empty() => 0,
        _ if reads.contains("") => names.len(),
        Assignment::PerPartition => {
            return (0..)
                .zip(&names)
                .filter(|(_, name)| reads.contains(name.as_str()))
                .map(|(it, _)| it)
                .collect();
        }
        Assignment::Balanced { .. } => {
            (1..=names.len()).rfind(|count| reads.contains(&*digest::of_texts(&names[..*count]))).unwrap_or(0)
        }
    };
    (0..).take(count).collect()
}
