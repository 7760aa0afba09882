//! `growth: Auto`: a new partition waits while its parent has a backlog of older messages, and for nothing that only a
//! person could change.

use std::collections::{BTreeMap, BTreeSet};

use jiff::SignedDuration;
use weir_shared::{
    consumer::{Assignment, Consumer},
    stream::AutoGrowth,
};

use super::passage::{Passage, Wait};
use crate::{
    monitor::view::{Figures, Measure, StartOutcome},
    requeue::{Requeue, after},
    snapshot::Snapshot,
};

/// A new consumer's program gets this long to store its first offset. After that it may be one that stores none.
const FIRST_STORE: SignedDuration = SignedDuration::from_mins(1);

pub(super) struct Inputs<'a> {
    pub snapshot: &'a Snapshot,
    pub consumer: &'a Consumer,
    /// The partitions that are to have a pod.
    pub to_be_read: &'a BTreeSet<u32>,
    /// The earlier partitions that wait.
    pub waiting: &'a BTreeMap<u32, Wait>,
}

impl Inputs<'_> {
    pub(super) fn judge(&self, growth: &AutoGrowth, child: u32) -> (Result<Passage, Wait>, Requeue) {
        let (view, now) = (&self.snapshot.view, self.snapshot.now);
        let passes = |passage| (Ok(passage), Requeue::Never);
        let Some(tolerance) = self.consumer.progress.map(|progress| progress.tolerance) else {
            return passes(Passage::ProgressOff);
        };
        let has_stored = self.snapshot.has_stored(self.consumer);
        let parent = match (self.consumer.assignment, growth.parent_of(child)) {
            // The program has read it, under an earlier consumer or a status that is lost.
            _ if view.starts.get(&child) == Some(&StartOutcome::Found) => return passes(Passage::Earlier),
            (Assignment::PerPartition, Some(parent)) => parent,
            _ if !has_stored => return passes(Passage::KeptUp),
            _ => return (self.without_parent(growth, tolerance), Requeue::Never),
        };
        let (of_parent, of_child) = (view.figures(parent), view.figures(child));
        let wait = self.waiting.get(&parent).copied();
        let waits = |requeue| (Err(wait.unwrap_or(Wait::Backlog { position: parent })), requeue);
        let is_unknown = |figures: &Figures| {
            matches!(figures, Figures::Unknown(_)) || (!has_stored && figures.obstacle().is_some())
        };
        if of_child.confirmed().is_some_and(|measure| measure.is_near_retention) {
            return passes(Passage::NearRetention);
        }
        if is_unknown(of_parent) {
            return passes(Passage::ParentUnknown);
        }
        let (Some(older), None) = (of_parent.confirmed(), wait) else { return waits(Requeue::Never) };
        if of_child.confirmed().is_none() && !is_unknown(of_child) {
            return waits(Requeue::Never);
        }
        if !self.has_older_messages(older, of_child.confirmed(), tolerance) {
            return passes(Passage::KeptUp);
        }
        let parents_pod = self.snapshot.pods().own().find(|pod| pod.number == parent);
        match parents_pod.and_then(|pod| Some(after(pod.ready_since?, FIRST_STORE))) {
            _ if !self.to_be_read.contains(&parent) => passes(Passage::ParentWithoutPod),
            _ if older.is_stuck() => passes(Passage::ParentStuck),
            Some(due) if !has_stored && due <= now => passes(Passage::ParentUnknown),
            Some(due) if !has_stored => waits(Requeue::At(due)),
            _ => waits(Requeue::Never),
        }
    }

    /// No hold can keep the order here. One waits only to find out whether that is to be told.
    fn without_parent(&self, growth: &AutoGrowth, tolerance: u64) -> Result<Passage, Wait> {
        let Snapshot { view, now, .. } = self.snapshot;
        let older = || (0..growth.children().start).map(|position| (position, view.figures(position)));
        let mut measures = older().filter_map(|(_, figures)| figures.latest());
        if measures.any(|measure| measure.backlog.is_behind(tolerance, *now)) {
            let is_balanced = self.consumer.assignment != Assignment::PerPartition;
            return Ok(if is_balanced { Passage::Balanced } else { Passage::NoMultiple });
        }
        match older().find(|(_, figures)| figures.latest().is_none()) {
            Some((position, figures)) if figures.obstacle().is_none() => Err(Wait::Backlog { position }),
            Some(_) => Ok(Passage::ParentUnknown),
            None => Ok(Passage::KeptUp),
        }
    }

    /// Once the child holds messages, their time tells exactly. Until then, a parent that keeps up will be done first.
    fn has_older_messages(&self, parent: &Measure, child: Option<&Measure>, tolerance: u64) -> bool {
        match child.and_then(|child| child.backlog.oldest()) {
            Some(first) => parent.backlog.exceeds(tolerance) && parent.backlog.oldest() <= Some(first),
            None => parent.backlog.is_behind(tolerance, self.snapshot.now),
        }
    }
}
