//! Where Weir must store a start before a pod, and which pods wait for that.
//!
//! A partition's first pod is held. A later one, where the offset has gone, is only delayed: its slot still counts.

use std::collections::{BTreeMap, BTreeSet};

use weir_shared::{
    consumer::{Consumer, StartFrom},
    partition::Refusal,
    stream::Topology,
};

use super::{sharing::Sharing, succession::Succession};
use crate::{
    monitor::{
        target::{Permit, StartRequest, StartWait},
        view::{Cause, Figures, StartOutcome},
    },
    snapshot::Snapshot,
};

/// Each is by the partition's position.
#[derive(Debug, Default)]
pub(crate) struct Starts {
    pub requests: BTreeMap<u32, StartRequest>,
    /// Where a first pod waits.
    pub held: BTreeSet<u32>,
    /// Where a later one does.
    pub delayed: BTreeSet<u32>,
    /// Where a pod goes on without its start, with the outcome that says why.
    pub missed: BTreeMap<u32, StartOutcome>,
    /// Where a poll may show a start that the majority lacks.
    pub unconfirmed: BTreeSet<u32>,
    /// For `status.startAtEnd`.
    pub at_end: BTreeSet<u32>,
}

pub(crate) struct Inputs<'a> {
    pub snapshot: &'a Snapshot,
    pub consumer: &'a Consumer,
    pub topology: &'a Topology,
    /// The partitions that the consumer's pods read.
    pub own: &'a BTreeSet<u32>,
    /// Those of them whose pods are all terminating, under Balanced. Their successors do not wait until they have gone.
    pub stopping: &'a BTreeSet<u32>,
    /// Whether one of those pods is within its grace period.
    pub is_in_grace: bool,
    /// Those that one has ever read.
    pub started: &'a BTreeSet<u32>,
    /// Those that nothing else keeps from having a pod.
    pub due: &'a BTreeSet<u32>,
    pub under_reset: &'a BTreeSet<u32>,
    pub sharing: &'a Sharing,
    pub succession: &'a Succession,
}

impl Inputs<'_> {
    pub(crate) fn review(&self) -> Starts {
        if self.consumer.start_from == Some(StartFrom::Program) || self.succession.predecessor().is_some() {
            return Starts::default();
        }
        let at_end = self.at_end();
        let mut starts = Starts { at_end: at_end.clone().unwrap_or_default(), ..Starts::default() };
        // Which partitions begin at the end is recorded before any does, or a crash would change it.
        let is_decided = *self.succession == Succession::Clear
            && at_end.is_some_and(|positions| positions.is_subset(&self.snapshot.status.start_at_end.0));
        for position in self.positions().filter(|it| !self.under_reset.contains(it)) {
            let Some(wait) = self.wait(position) else { continue };
            if self.own.contains(&position) {
                if !self.stopping.contains(&position) || wait != StartWait::Limited {
                    continue;
                }
                // Nothing can be stored until those pods have gone, so the limited wait begins once they should have.
                if self.is_in_grace {
                    starts.delayed.insert(position);
                    continue;
                }
            }
            let permit = if is_decided { self.permit(position) } else { Permit::Undecided };
            let request = StartRequest { is_at_end: starts.at_end.contains(&position), wait, permit };
            self.note_outcome(position, &request, &mut starts);
            starts.requests.insert(position, request);
        }
        starts
    }

    fn note_outcome(&self, position: u32, request: &StartRequest, starts: &mut Starts) {
        use StartOutcome::{AlreadyRead, Found, Hindered, Needless, Overdue, Refused, Stored, TooLate};
        let (wait, outcome) = (request.wait, self.snapshot.view.answer_to(position, request));
        if wait != StartWait::IfGone && !outcome.is_some_and(StartOutcome::has_offset) {
            starts.unconfirmed.insert(position);
        }
        let waiting = if self.is_first(position) { &mut starts.held } else { &mut starts.delayed };
        match (wait, outcome) {
            (StartWait::NotYet, _) | (_, Some(Stored | Found | Needless)) => {}
            (_, None | Some(Hindered(_)))
            | (StartWait::Unlimited, Some(TooLate | Refused(_) | Overdue(_))) => {
                waiting.insert(position);
            }
            (_, Some(outcome @ (AlreadyRead | TooLate | Refused(_) | Overdue(_)))) => {
                starts.missed.insert(position, outcome.clone());
            }
        }
    }

    fn positions(&self) -> impl Iterator<Item = u32> + use<> {
        (0..).take(self.topology.routing_keys.len())
    }

    fn has_had_offset(&self, position: u32) -> bool {
        let status = &self.snapshot.status;
        status.partitions_with_offsets.0.contains(&position) || status.vanished_offsets.0.contains(&position)
    }

    fn is_first(&self, position: u32) -> bool {
        !self.started.contains(&position) && !self.has_had_offset(position)
    }

    /// Nothing, if there is no start to ask for.
    fn wait(&self, position: u32) -> Option<StartWait> {
        match (self.is_first(position), self.due.contains(&position)) {
            // An empty partition has room for a start only until its first message. A namesake would store the same.
            (true, false) => {
                let is_alone =
                    self.snapshot.stream.namesakes.is_empty() && !self.sharing.contested.contains(&position);
                is_alone.then_some(StartWait::NotYet)
            }
            (true, true) if self.consumer.start_from.is_some() => Some(StartWait::Unlimited),
            (true, true) => Some(StartWait::Limited),
            // Retention would soon drop a later start that is stored early.
            (false, false) => None,
            (false, true) if self.has_had_offset(position) => self.later_wait(position),
            (false, true) => None,
        }
    }

    fn later_wait(&self, position: u32) -> Option<StartWait> {
        let figures = self.snapshot.view.figures(position);
        let has_gone = match figures.latest() {
            Some(measure) => measure.stored.is_none(),
            None => self.snapshot.status.vanished_offsets.0.contains(&position),
        };
        let may_have_gone = match figures {
            Figures::Confirmed(measure) => measure.was_held || measure.stored < Some(measure.first_kept),
            Figures::Unconfirmed { cause: None, .. } => true,
            Figures::Unconfirmed { cause: Some(cause), .. } | Figures::Unknown(cause) => {
                matches!(cause, Cause::Refused(Refusal::Behind | Refusal::Missing))
            }
        };
        if has_gone { Some(StartWait::Limited) } else { may_have_gone.then_some(StartWait::IfGone) }
    }

    fn permit(&self, position: u32) -> Permit {
        match self.snapshot.stream.name_refusal() {
            Some(why) => Permit::Never(why.message.clone()),
            None if self.sharing.contested.contains(&position) => {
                Permit::NotNow("another consumer of this name has a pod there, or goes first".to_owned())
            }
            None if self.own.contains(&position) => {
                Permit::NotNow("a pod is still terminating there: check its node".to_owned())
            }
            None => Permit::Store,
        }
    }

    /// The partitions that are yet to begin at their end. Nothing, until it is known whether the name has an offset.
    fn at_end(&self) -> Option<BTreeSet<u32>> {
        let recorded = &self.snapshot.status.start_at_end.0;
        if self.consumer.start_from != Some(StartFrom::End) {
            return Some(BTreeSet::new());
        }
        let is_new = self.positions().all(|it| self.is_first(it) && !self.snapshot.has_offset(it));
        if !recorded.is_empty() || !is_new {
            return Some(recorded.iter().copied().filter(|position| self.is_first(*position)).collect());
        }
        let is_measured = self.positions().all(|it| self.snapshot.view.figures(it).confirmed().is_some());
        is_measured.then(|| self.positions().collect())
    }
}
