//! The starts that a consumer's plans ask for: how each has fared, and for how long its pod has waited.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use super::{
    target::{Permit, StartRequest, StartWait, Watch},
    view::StartOutcome,
};
use crate::driver::after;

pub(crate) const MAX_WAIT: SignedDuration = SignedDuration::from_secs(30);
/// A store that is on its way must arrive before the pod does.
const MAX_TRYING: SignedDuration = SignedDuration::from_secs(25);

/// By the partition's position.
#[derive(Default)]
pub(super) struct Starts(BTreeMap<u32, Start>);

struct Start {
    request: StartRequest,
    /// Whether the latest plan has let its pod go.
    is_answered: bool,
    /// Absent while no pod is due.
    waiting_since: Option<Timestamp>,
    /// With when it was found.
    outcome: Option<(StartOutcome, Timestamp)>,
}

impl Starts {
    /// An outcome holds only for the request that it answered. A wait goes on through a change of the request.
    pub(super) fn renew(&mut self, watch: Option<&Watch>, now: Timestamp) {
        let mut before = std::mem::take(&mut self.0);
        let Some(watch) = watch else { return };
        for (position, request) in &watch.starts {
            let before = before.remove(position);
            let since = before.as_ref().and_then(|start| start.waiting_since).unwrap_or(now);
            let start = Start {
                request: request.clone(),
                is_answered: watch.answered_starts.contains(position),
                waiting_since: (request.wait != StartWait::NotYet).then_some(since),
                outcome: before.filter(|start| start.request == *request).and_then(|start| start.outcome),
            };
            self.0.insert(*position, start);
        }
    }

    pub(super) fn note(
        &mut self,
        position: u32,
        request: &StartRequest,
        outcome: StartOutcome,
        now: Timestamp,
    ) {
        if let Some(start) = self.0.get_mut(&position).filter(|start| start.request == *request) {
            start.outcome = Some((outcome, now));
        }
    }

    /// Retention may drop an offset while its pod still waits. `has_gone` tells whether a poll since a moment found none.
    pub(super) fn reopen(&mut self, has_gone: impl Fn(u32, Timestamp) -> bool) {
        for (position, start) in &mut self.0 {
            start.outcome.take_if(|(outcome, at)| outcome.has_offset() && has_gone(*position, *at));
        }
    }

    /// Those that may be tried now.
    pub(super) fn open(&self, now: Timestamp) -> impl Iterator<Item = (u32, &StartRequest)> {
        let open = self.0.iter().filter(move |(_, start)| start.is_open(now));
        open.map(|(position, start)| (*position, &start.request))
    }

    pub(super) fn has_untried(&self, now: Timestamp) -> bool {
        self.0.values().any(|start| start.is_open(now) && start.outcome.is_none())
    }

    pub(super) fn outcomes(&self, now: Timestamp) -> BTreeMap<u32, StartOutcome> {
        self.0.iter().filter_map(|(position, start)| Some((*position, start.outcome_at(now)?))).collect()
    }

    pub(super) fn requests<'p>(
        &self,
        positions: impl Iterator<Item = &'p u32>,
    ) -> BTreeMap<u32, StartRequest> {
        positions.filter_map(|position| Some((*position, self.0.get(position)?.request.clone()))).collect()
    }

    /// When each wait becomes overdue.
    pub(super) fn deadlines(&self) -> impl Iterator<Item = Timestamp> {
        self.0.values().filter_map(|start| Some(after(start.waiting_since?, MAX_WAIT)))
    }
}

impl Start {
    fn has_waited(&self, span: SignedDuration, now: Timestamp) -> bool {
        self.waiting_since.is_some_and(|since| after(since, span) <= now)
    }

    fn is_open(&self, now: Timestamp) -> bool {
        matches!(self.outcome, None | Some((StartOutcome::Hindered(_), _)))
            && !self.is_answered
            && self.request.permit != Permit::Undecided
            && (self.request.wait == StartWait::Unlimited || !self.has_waited(MAX_TRYING, now))
    }

    fn outcome_at(&self, now: Timestamp) -> Option<StartOutcome> {
        match self.outcome.as_ref().map(|(outcome, _)| outcome) {
            outcome if !self.has_waited(MAX_WAIT, now) => outcome.cloned(),
            None if self.request.wait == StartWait::IfGone => Some(StartOutcome::Needless),
            None => Some(StartOutcome::Overdue("the broker has not answered: check that it runs".to_owned())),
            Some(StartOutcome::Hindered(cause)) => Some(StartOutcome::Overdue(cause.clone())),
            Some(settled) => Some(settled.clone()),
        }
    }
}
