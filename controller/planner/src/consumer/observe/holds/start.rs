//! Where Weir must store a start before a pod, and which pods wait for that.
//!
//! A partition's first pod is held. A later one, where the offset has gone, is only delayed: its slot still counts.

use std::collections::{BTreeMap, BTreeSet};

use weir_shared::{consumer::StartFrom, partition::Refusal};

use super::{coverage::Coverage, sharing::Sharing, succession::Succession};
use crate::{
    consumer::context::Context,
    monitor::{
        target::{Permit, StartRequest, StartWait},
        view::{Cause, Figures, StartOutcome},
    },
};

/// Each is by the partition's position.
#[derive(Debug, Default)]
pub(crate) struct Starts {
    pub requests: BTreeMap<u32, StartRequest>,
    /// Where a first pod waits.
    pub held: BTreeSet<u32>,
    /// Where a later one does.
    pub delayed: BTreeSet<u32>,
    /// Where a pod is due, and waits no longer.
    pub answered: BTreeSet<u32>,
    /// Where a pod goes on without its start, with the outcome that says why.
    pub missed: BTreeMap<u32, StartOutcome>,
    /// Where a poll may show a start that the majority lacks.
    pub unconfirmed: BTreeSet<u32>,
    /// For `status.startAtEnd`.
    pub at_end: BTreeSet<u32>,
}

/// What is known of the partitions before any start is asked for.
pub(super) struct Situation<'a> {
    pub cx: &'a Context<'a, 'a>,
    pub coverage: &'a Coverage,
    /// The partitions that nothing else keeps from having a pod.
    pub due: &'a BTreeSet<u32>,
    pub under_reset: &'a BTreeSet<u32>,
    pub sharing: &'a Sharing,
    pub succession: &'a Succession,
}

impl Situation<'_> {
    pub(super) fn review(&self) -> Starts {
        if self.cx.consumer.start_from == Some(StartFrom::Program) || self.succession.predecessor().is_some()
        {
            return Starts::default();
        }
        let at_end = self.at_end();
        let positions = self.positions(at_end.as_ref());
        let mut starts = Starts { at_end: at_end.clone().unwrap_or_default(), ..Starts::default() };
        // Which partitions begin at the end is recorded before any does, or a crash would change it.
        let is_decided = *self.succession == Succession::Clear
            && at_end.is_some_and(|positions| positions.is_subset(&self.cx.checkpoint.decided.start_at_end));
        for position in positions {
            let Some(wait) = self.wait(position) else { continue };
            if self.coverage.now.contains(&position) {
                if !self.coverage.stopping.contains(&position) || wait != StartWait::Limited {
                    continue;
                }
                // Nothing can be stored until those pods have gone, so the limited wait begins once they should have.
                if self.coverage.grace_ends.is_some() {
                    starts.delayed.insert(position);
                    continue;
                }
            }
            let permit = if is_decided { self.permit(position) } else { Permit::Undecided };
            let request = StartRequest { is_at_end: starts.at_end.contains(&position), wait, permit };
            self.note_outcome(position, &request, &mut starts);
            starts.requests.insert(position, request);
        }
        if let (Some(end), false) = (self.coverage.grace_ends, starts.delayed.is_empty()) {
            self.cx.clock.wake_at(end);
        }
        starts
    }

    /// Where a start may be needed. A sidecar begins at the first message by itself, so its pod waits only for `End`, and
    /// until the consumer is known to be no successor.
    fn positions(&self, at_end: Option<&BTreeSet<u32>>) -> Vec<u32> {
        let needs_first = !self.cx.snapshot.is_read_by_sidecars() || *self.succession != Succession::Clear;
        let is_needed = |position: &u32| needs_first || at_end.is_none_or(|at_end| at_end.contains(position));
        self.cx
            .topology
            .positions()
            .filter(|position| !self.under_reset.contains(position))
            .filter(is_needed)
            .collect()
    }

    fn note_outcome(&self, position: u32, request: &StartRequest, starts: &mut Starts) {
        use StartOutcome::{AlreadyRead, Found, Hindered, Needless, Overdue, Refused, Stored, TooLate};
        let (wait, outcome) = (request.wait, self.cx.snapshot.view.answer_to(position, request));
        if wait != StartWait::IfGone && !outcome.is_some_and(StartOutcome::has_offset) {
            starts.unconfirmed.insert(position);
        }
        let waiting = if self.is_first(position) { &mut starts.held } else { &mut starts.delayed };
        match (wait, outcome) {
            (StartWait::NotYet, _) => {}
            (_, Some(Stored | Found | Needless)) => {
                starts.answered.insert(position);
            }
            (_, None | Some(Hindered(_)))
            | (StartWait::Unlimited, Some(TooLate | Refused(_) | Overdue(_))) => {
                waiting.insert(position);
            }
            (_, Some(outcome @ (AlreadyRead | TooLate | Refused(_) | Overdue(_)))) => {
                starts.answered.insert(position);
                if request.is_at_end || !self.cx.snapshot.is_read_by_sidecars() {
                    starts.missed.insert(position, outcome.clone());
                }
            }
        }
    }

    fn has_had_offset(&self, position: u32) -> bool {
        let seen = &self.cx.checkpoint.seen;
        seen.with_offsets.contains(&position) || seen.vanished_offsets.contains(&position)
    }

    fn is_first(&self, position: u32) -> bool {
        !self.coverage.ever.contains(&position) && !self.has_had_offset(position)
    }

    /// Nothing, if there is no start to ask for.
    fn wait(&self, position: u32) -> Option<StartWait> {
        match (self.is_first(position), self.due.contains(&position)) {
            // An empty partition has room for a start only until its first message. A namesake would store the same.
            (true, false) => {
                let is_alone = self.cx.snapshot.stream.namesakes.is_empty()
                    && !self.sharing.contested.contains(&position);
                is_alone.then_some(StartWait::NotYet)
            }
            (true, true) if self.cx.consumer.start_from.is_some() => Some(StartWait::Unlimited),
            (true, true) => Some(StartWait::Limited),
            // Retention would soon drop a later start that is stored early.
            (false, false) => None,
            (false, true) if self.has_had_offset(position) => self.later_wait(position),
            // A sidecar has needed no start, and the program that takes over from it may.
            (false, true) if self.is_leaving_delivery() && !self.cx.has_offset(position) => {
                Some(StartWait::Limited)
            }
            (false, true) => None,
        }
    }

    fn is_leaving_delivery(&self) -> bool {
        !self.cx.consumer.has_delivery()
            && self.cx.snapshot.last_good().is_some_and(|it| it.delivery.is_some())
    }

    fn later_wait(&self, position: u32) -> Option<StartWait> {
        let figures = self.cx.figures(position);
        let has_gone = match figures.latest() {
            Some(measure) => measure.stored.is_none(),
            None => self.cx.checkpoint.seen.vanished_offsets.contains(&position),
        };
        let may_have_gone = match figures {
            Figures::Confirmed(measure) => {
                measure.was_held || measure.stored.is_none_or(|stored| stored < measure.first_kept)
            }
            Figures::Unconfirmed { cause: None, .. } => true,
            Figures::Unconfirmed { cause: Some(cause), .. } | Figures::Unknown(cause) => {
                matches!(cause, Cause::Refused(Refusal::Behind | Refusal::Missing))
            }
        };
        if has_gone { Some(StartWait::Limited) } else { may_have_gone.then_some(StartWait::IfGone) }
    }

    fn permit(&self, position: u32) -> Permit {
        match self.cx.snapshot.stream.name_refusal() {
            Some(why) => Permit::Never(why.message.clone()),
            None if self.sharing.contested.contains(&position) => {
                Permit::NotNow("another consumer of this name has a pod there, or goes first".to_owned())
            }
            None if self.coverage.now.contains(&position) => {
                Permit::NotNow("a pod is still terminating there: check its node".to_owned())
            }
            None => Permit::Store,
        }
    }

    /// The partitions that are yet to begin at their end. Nothing, until it is known whether the name has an offset.
    fn at_end(&self) -> Option<BTreeSet<u32>> {
        let recorded = &self.cx.checkpoint.decided.start_at_end;
        if self.cx.consumer.start_from != Some(StartFrom::End) {
            return Some(BTreeSet::new());
        }
        let is_new = self
            .cx
            .topology
            .positions()
            .all(|position| self.is_first(position) && !self.cx.has_offset(position));
        if !recorded.is_empty() || !is_new {
            return Some(recorded.iter().copied().filter(|position| self.is_first(*position)).collect());
        }
        let is_measured =
            self.cx.topology.positions().all(|position| self.cx.figures(position).confirmed().is_some());
        is_measured.then(|| self.cx.topology.positions().collect())
    }
}
