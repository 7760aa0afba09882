//! `growth: Ordered`: which new partitions must wait for the older messages of their keys.
//!
//! A child waits until its barrier is recorded, its parent waits no more, and the consumer has stored the barrier's
//! offset on that parent. So after growth from 2 to 4 to 8, partition 6 waits for 2, which waits for 0.

use std::collections::{BTreeMap, BTreeSet};

use weir_shared::{
    consumer::{Assignment, Consumer},
    stream::{Barrier, Topology},
};

use crate::{monitor::view::View, snapshot::Snapshot};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Wait {
    Producers,
    Parent {
        /// That of the nearest ancestor which does not wait itself.
        position: u32,
        offset: u64,
        /// Absent while the stored offset is unknown.
        remaining: Option<u64>,
    },
}

/// Why a partition need not wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Passage {
    /// Status says so, or it has a pod.
    Earlier,
    InOrder,
    Skipped,
    /// A Balanced pod subscribes to every partition, and the broker cannot hold it back.
    Balanced,
    ProgressOff,
}

/// Each partition that an ordered growth has added, by its position, is in one of these.
#[derive(Debug, Default)]
pub(crate) struct Barriers {
    pub waiting: BTreeMap<u32, Wait>,
    pub passed: BTreeMap<u32, Passage>,
}

/// The number of partitions that `weir.dev/skip-barrier` lets through, if it names a growth.
pub(crate) fn skipped(snapshot: &Snapshot) -> Option<u32> {
    let mut counts = snapshot.stream.barriers.iter().map(|barrier| barrier.children().end);
    counts.find(|count| snapshot.skip_barrier == Some(count.to_string()))
}

impl Barriers {
    pub(crate) fn review(snapshot: &Snapshot, consumer: &Consumer, topology: &Topology) -> Self {
        let (mut found, skipped) = (Self::default(), skipped(snapshot).unwrap_or(0));
        if snapshot.stream.barriers.is_empty() {
            return found;
        }
        let released = &snapshot.status.released_partitions.0;
        let with_pods: BTreeSet<u32> = snapshot
            .pods()
            .own()
            .filter(|pod| topology.partition(pod.number as usize).is_some_and(|name| pod.may_read(&name)))
            .map(|pod| pod.number)
            .collect();
        // A parent comes before its children.
        for child in (0..).take(topology.routing_keys.len()) {
            let mut barriers = snapshot.stream.barriers.iter();
            let Some((barrier, parent)) = barriers.find_map(|it| Some((it, it.parent_of(child)?))) else {
                continue;
            };
            let passage = match consumer.assignment {
                _ if released.contains(&child) => Passage::Earlier,
                Assignment::Balanced { .. } => Passage::Balanced,
                Assignment::PerPartition if with_pods.contains(&child) => Passage::Earlier,
                Assignment::PerPartition if consumer.progress.is_none() => Passage::ProgressOff,
                Assignment::PerPartition => match found.wait(barrier, parent, &snapshot.view) {
                    None => Passage::InOrder,
                    Some(_) if child < skipped => Passage::Skipped,
                    Some(wait) => {
                        found.waiting.insert(child, wait);
                        continue;
                    }
                },
            };
            found.passed.insert(child, passage);
        }
        found
    }

    /// `tolerance` counts for nothing here: the messages that it forgives may not have been handled.
    fn wait(&self, barrier: &Barrier, parent: u32, view: &View) -> Option<Wait> {
        if barrier.is_open() {
            return Some(Wait::Producers);
        }
        if let Some(wait) = self.waiting.get(&parent) {
            return Some(*wait);
        }
        let offset = barrier.offset_of(parent)?;
        // Nobody can handle what retention has dropped.
        let figures = view.figures(parent);
        let next =
            figures.latest().map(|it| it.stored.map_or(0, |at| at.saturating_add(1)).max(it.first_kept));
        let remaining = next.map(|next| offset.saturating_add(1).saturating_sub(next));
        let has_passed = remaining == Some(0) && figures.confirmed().is_some();
        (!has_passed).then_some(Wait::Parent { position: parent, offset, remaining })
    }

    /// A partition that is to have no pod for another reason is released only when that ends. Its parent's offset may
    /// be moved back meanwhile.
    pub(crate) fn put_off(&mut self, is_held: impl Fn(u32) -> bool) {
        self.passed.retain(|position, passage| *passage == Passage::Earlier || !is_held(*position));
    }

    /// For `status.releasedPartitions`. No pod of these ever waits for the broker again.
    pub(crate) fn released(&self) -> BTreeSet<u32> {
        self.passed.keys().copied().collect()
    }
}
