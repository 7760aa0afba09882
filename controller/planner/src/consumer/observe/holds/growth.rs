//! `growth: Auto`: a new partition waits while its parent has a backlog of older messages, and for nothing that only a
//! person could change.

use std::collections::{BTreeMap, BTreeSet};

use jiff::SignedDuration;
use weir_shared::stream::AutoGrowth;

use super::passage::{Passage, Wait};
use crate::{
    consumer::context::Context,
    driver::after,
    monitor::view::{Figures, Measure, StartOutcome},
};

/// A new consumer's program gets this long to store its first offset. After that it may be one that stores none.
const FIRST_STORE: SignedDuration = SignedDuration::from_mins(1);

/// A new partition's ancestors, and what is decided of them.
pub(super) struct Family<'a> {
    pub cx: &'a Context<'a, 'a>,
    /// The partitions that are to have a pod.
    pub to_be_read: &'a BTreeSet<u32>,
    /// The earlier partitions that wait.
    pub waiting: &'a BTreeMap<u32, Wait>,
}

impl Family<'_> {
    pub(super) fn judge(&self, growth: &AutoGrowth, child: u32) -> Result<Passage, Wait> {
        let cx = self.cx;
        let Some(tolerance) = cx.consumer.progress.map(|progress| progress.tolerance) else {
            return Ok(Passage::ProgressOff);
        };
        // The program has read it, under an earlier consumer or a status that is lost.
        if cx.snapshot.view.starts.get(&child) == Some(&StartOutcome::Found) {
            return Ok(Passage::Earlier);
        }
        match growth.parent_of(child) {
            Some(parent) if cx.assigner.can_keep_key_order() => self.after_parent(parent, child, tolerance),
            _ if !cx.has_stored() => Ok(Passage::KeptUp),
            _ => self.without_parent(growth, tolerance),
        }
    }

    fn after_parent(&self, parent: u32, child: u32, tolerance: u64) -> Result<Passage, Wait> {
        let cx = self.cx;
        let has_stored = cx.has_stored();
        let (of_parent, of_child) = (cx.figures(parent), cx.figures(child));
        let is_unknown = |figures: &Figures| {
            matches!(figures, Figures::Unknown(_)) || (!has_stored && figures.obstacle().is_some())
        };
        if of_child.confirmed().is_some_and(|measure| measure.is_near_retention) {
            return Ok(Passage::NearRetention);
        }
        if is_unknown(of_parent) {
            return Ok(Passage::ParentUnknown);
        }
        if let Some(parents_wait) = self.waiting.get(&parent) {
            return Err(*parents_wait);
        }
        let wait = Wait::Backlog { position: parent };
        let older = of_parent.confirmed().ok_or(wait)?;
        if of_child.confirmed().is_none() && !is_unknown(of_child) {
            return Err(wait);
        }
        if !self.has_older_messages(older, of_child.confirmed(), tolerance) {
            return Ok(Passage::KeptUp);
        }
        let parents_pod = cx.pods().own().find(|pod| pod.number == parent);
        match parents_pod.and_then(|pod| pod.ready_since) {
            _ if !self.to_be_read.contains(&parent) => Ok(Passage::ParentWithoutPod),
            _ if older.is_stuck() => Ok(Passage::ParentStuck),
            Some(since) if !has_stored && !cx.clock.is_before(after(since, FIRST_STORE)) => {
                Ok(Passage::ParentUnknown)
            }
            _ => Err(wait),
        }
    }

    /// No hold can keep the order here. One waits only to find out whether that is to be told.
    fn without_parent(&self, growth: &AutoGrowth, tolerance: u64) -> Result<Passage, Wait> {
        let older = || (0..growth.children().start).map(|position| (position, self.cx.figures(position)));
        let mut measures = older().filter_map(|(_, figures)| figures.latest());
        if measures.any(|measure| measure.backlog.is_behind(tolerance, self.cx.now())) {
            return Ok(if self.cx.assigner.can_keep_key_order() {
                Passage::NoMultiple
            } else {
                Passage::Balanced
            });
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
            None => parent.backlog.is_behind(tolerance, self.cx.now()),
        }
    }
}
