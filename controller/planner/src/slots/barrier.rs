//! Which new partitions must wait for the older messages of their keys. [`growth`](super::growth) has the rule for `Auto`.
//!
//! Under `Ordered`, a child waits until its barrier is recorded, its parent waits no more, and the consumer has stored the barrier's
//! offset on that parent. So after growth from 2 to 4 to 8, partition 6 waits for 2, which waits for 0.

use std::collections::{BTreeMap, BTreeSet};

use weir_shared::{
    consumer::{Assignment, Consumer},
    stream::{Barrier, Topology},
};

use super::{
    growth,
    passage::{Passage, Wait},
};
use crate::{monitor::view::View, requeue::Requeue, snapshot::Snapshot};

/// Each partition that a growth has added, by its position, is in one of these.
#[derive(Debug, Default)]
pub(crate) struct Barriers {
    pub waiting: BTreeMap<u32, Wait>,
    pub passed: BTreeMap<u32, Passage>,
    pub requeue: Requeue,
}

/// The number of partitions that `weir.dev/skip-barrier` lets through, if it names a growth.
pub(crate) fn skipped(snapshot: &Snapshot) -> Option<u32> {
    let ordered = snapshot.stream.barriers.iter().map(|barrier| barrier.children().end);
    let mut counts = ordered.chain(snapshot.stream.growths.iter().map(|growth| growth.children().end));
    counts.find(|count| snapshot.skip_barrier == Some(count.to_string()))
}

impl Barriers {
    /// `started` has the partitions that have had a pod, and `to_be_read` those that are to have one.
    pub(crate) fn review(
        snapshot: &Snapshot,
        consumer: &Consumer,
        topology: &Topology,
        started: &BTreeSet<u32>,
        to_be_read: &BTreeSet<u32>,
    ) -> Self {
        let (mut found, skipped) = (Self::default(), skipped(snapshot).unwrap_or(0));
        if snapshot.stream.barriers.is_empty() && snapshot.stream.growths.is_empty() {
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
            let barrier = snapshot.stream.barriers.iter().find_map(|it| Some((it, it.parent_of(child)?)));
            let growth = snapshot.stream.growths.iter().find(|it| it.children().contains(&child));
            let verdict = match (barrier, growth) {
                (None, None) => continue,
                _ if released.contains(&child) => Ok(Passage::Earlier),
                (Some((barrier, parent)), _) => match consumer.assignment {
                    Assignment::Balanced { .. } => Ok(Passage::Balanced),
                    Assignment::PerPartition if with_pods.contains(&child) => Ok(Passage::Earlier),
                    Assignment::PerPartition if consumer.progress.is_none() => Ok(Passage::ProgressOff),
                    Assignment::PerPartition => {
                        found.wait(barrier, parent, &snapshot.view).map_or(Ok(Passage::InOrder), Err)
                    }
                },
                (None, Some(_)) if started.contains(&child) => Ok(Passage::Earlier),
                (None, Some(growth)) => {
                    let inputs = growth::Inputs { snapshot, consumer, to_be_read, waiting: &found.waiting };
                    let (verdict, requeue) = inputs.judge(growth, child);
                    found.requeue = found.requeue.min(requeue);
                    verdict
                }
            };
            match verdict {
                Ok(passage) => _ = found.passed.insert(child, passage),
                Err(_) if child < skipped => _ = found.passed.insert(child, Passage::Skipped),
                Err(wait) => _ = found.waiting.insert(child, wait),
            }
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
