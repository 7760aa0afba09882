//! Which new partitions must wait for the older messages of their keys. [`growth`](super::growth) has the rule for `Auto`.
//!
//! Under `Ordered`, a child waits until its barrier is recorded, its parent waits no more, and the consumer has stored the barrier's
//! offset on that parent. So after growth from 2 to 4 to 8, partition 6 waits for 2, which waits for 0.

use std::collections::{BTreeMap, BTreeSet};

use weir_shared::stream::Barrier;

use super::{
    coverage::Coverage,
    growth,
    passage::{Passage, Wait},
};
use crate::{
    consumer::{context::Context, input::Snapshot},
    monitor::view::View,
};

/// Each partition that a growth has added, by its position, is in one of these.
#[derive(Debug, Default)]
pub(crate) struct Barriers {
    pub waiting: BTreeMap<u32, Wait>,
    pub passed: BTreeMap<u32, Passage>,
}

/// The number of partitions that `weir.dev/skip-barrier` lets through, if it names a growth.
pub(crate) fn skipped(snapshot: &Snapshot) -> Option<u32> {
    let ordered = snapshot.stream.barriers.iter().map(|barrier| barrier.children().end);
    let mut counts = ordered.chain(snapshot.stream.growths.iter().map(|growth| growth.children().end));
    counts.find(|count| snapshot.skip_barrier == Some(count.to_string()))
}

impl Barriers {
    /// `to_be_read` has the partitions that are to have a pod.
    pub(super) fn review(cx: &Context, coverage: &Coverage, to_be_read: &BTreeSet<u32>) -> Self {
        let Context { snapshot, consumer, topology, .. } = *cx;
        let mut found = Self::default();
        let skipped = skipped(snapshot).unwrap_or(0);
        if snapshot.stream.barriers.is_empty() && snapshot.stream.growths.is_empty() {
            return found;
        }
        let unblocked = &cx.checkpoint.decided.unblocked;
        // A parent comes before its children.
        for child in topology.positions() {
            let barrier = snapshot.stream.barriers.iter().find_map(|it| Some((it, it.parent_of(child)?)));
            let growth = snapshot.stream.growths.iter().find(|it| it.children().contains(&child));
            let verdict = match (barrier, growth) {
                (None, None) => continue,
                _ if unblocked.contains(&child) => Ok(Passage::Earlier),
                (Some(_), _) if !cx.assigner.can_keep_key_order() => Ok(Passage::Balanced),
                (Some(_), _) if coverage.now.contains(&child) => Ok(Passage::Earlier),
                (Some(_), _) if consumer.progress.is_none() => Ok(Passage::ProgressOff),
                (Some((barrier, parent)), _) => {
                    found.wait(barrier, parent, &snapshot.view).map_or(Ok(Passage::InOrder), Err)
                }
                (None, Some(_)) if coverage.ever.contains(&child) => Ok(Passage::Earlier),
                (None, Some(growth)) => {
                    growth::Family { cx, to_be_read, waiting: &found.waiting }.judge(growth, child)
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

    /// A partition that is to have no pod for another reason is unblocked only when that ends. Its parent's offset may
    /// be moved back meanwhile.
    pub(super) fn without_passages(mut self, is_held: impl Fn(u32) -> bool) -> Self {
        self.passed.retain(|position, passage| *passage == Passage::Earlier || !is_held(*position));
        self
    }

    /// No pod of these ever waits for the broker again.
    pub(crate) fn unblocked(&self) -> BTreeSet<u32> {
        self.passed.keys().copied().collect()
    }
}
