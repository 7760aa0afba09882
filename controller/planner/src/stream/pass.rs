//! What a pass over a SuperStream does next.

use jiff::Timestamp;
use weir_shared::{
    condition::Why,
    event::Event,
    naming::{DROP_UNHANDLED_ANNOTATION, PRODUCERS_RESTARTED_ANNOTATION},
    stream::{DeletionPolicy, Stream, SuperStreamStatus},
};

use super::{
    answers::{Answers, Detail, Listing, NoBroker, Question},
    checkpoint,
    deletion::{self, Deletion, Obstacle},
    explain, growth,
    inputs::{Context, Observed},
    layout, migrate,
    plan::{Action, BrokerWrites, Plan},
    reference, repair,
    reservation::Reservation,
    round::{self, Round},
    snapshot::Snapshot,
    status::{Confirmation, Outcome},
    transient::TransientError,
    write::Write,
};
use crate::driver::{Clock, Observation, Pace};

/// The claim, the exchange, streams, reserving, bindings and policies take one each, and a repair two more. More means that
/// something undoes our work.
const MAX_ROUNDS: usize = 12;

/// What is remembered of a SuperStream between passes.
#[derive(Default)]
pub(super) struct Memory {
    /// Since when the passes have ended in a transient error.
    pub troubled_since: Option<Timestamp>,
    pub reservation: Reservation,
    /// The newest version that was written or read, until the cache shows it.
    pub awaited_version: Option<String>,
}

impl Memory {
    pub(super) fn note_version(&mut self, snapshot: &Snapshot) {
        let version = &snapshot.object.metadata.resource_version;
        if !snapshot.is_cached() {
            self.awaited_version.clone_from(version);
        } else if self.awaited_version == *version {
            self.awaited_version = None;
        }
    }
}

pub(super) struct Pass<'p> {
    pub snapshot: &'p Snapshot,
    pub memory: &'p Memory,
    pub answers: &'p Answers,
    pub began_at: Timestamp,
    pub clock: &'p Clock,
}

impl Pass<'_> {
    pub(super) fn plan(&self) -> Result<Plan, Question> {
        let snapshot = self.snapshot;
        // An older status may happen to be the right one. Weir would then write nothing, and its own write, when that
        // reaches the cache, begins no pass.
        if snapshot.is_cached() && self.memory.awaited_version.is_some() {
            return Err(Question::Resource);
        }
        let deletes = snapshot.deletion_policy() == DeletionPolicy::Delete;
        match &snapshot.status {
            // Letting go of a resource under retain needs no status.
            _ if snapshot.is_deleted() && !deletes => self.let_go(),
            None => Ok(Plan::only(Action::ReportUnreadable)),
            Some(status) if snapshot.is_deleted() => self.delete(status),
            Some(_) if snapshot.has_finalizer() != deletes && !self.answers.attempts.has_set_finalizer => {
                Ok(Plan::only(Action::SetFinalizer(deletes)))
            }
            Some(status) => self.reconcile(status),
        }
    }

    fn reconcile(&self, status: &SuperStreamStatus) -> Result<Plan, Question> {
        let Self { snapshot, answers, .. } = *self;
        let stream = match &snapshot.spec {
            Ok(stream) => stream,
            Err(why) => return Ok(self.not_ready(status, why.clone())),
        };
        if let Some(plan) = self.without_broker(stream, status) {
            return Ok(plan);
        }
        if let Err(NoBroker::Gone(why) | NoBroker::Unusable(why)) =
            answers.broker.as_ref().ok_or(Question::Broker)?
        {
            return Ok(self.not_ready(status, why.clone()));
        }
        if let Some(error) = &answers.interruption {
            return Ok(self.wait_out(status, error));
        }
        if answers.attempts.rounds >= MAX_ROUNDS {
            return Ok(self.not_ready(status, explain::writes_vanish(stream)));
        }
        let first_listing = if answers.attempts.rounds == 0 { Listing::Shared } else { Listing::Fresh };
        let (look, listing) = answers.look.as_ref().ok_or(Question::Look(first_listing))?;
        let plan = match look {
            Ok(observed) => {
                self.next_round(&layout::as_found(stream, &observed.bindings), status, observed)?
            }
            Err(error) => self.wait_out(status, &TransientError::of_call(stream, answers.cluster, error)),
        };
        // Waiting writes nothing to the broker, and a fresh listing would only add to its trouble.
        let is_safe = plan.changes_nothing() || matches!(plan.action, Action::WaitOut(..));
        if *listing == Listing::Shared && !is_safe { Err(Question::Look(Listing::Fresh)) } else { Ok(plan) }
    }

    /// What status must hold whether or not the broker can be reached.
    fn without_broker(&self, stream: &Stream, status: &SuperStreamStatus) -> Option<Plan> {
        let unbarred = growth::let_go(stream, status).and_then(|(new, event)| self.checkpoint(new, event));
        unbarred.or_else(|| {
            let confirmed_through =
                Some(migrate::confirmed_through(stream, status, self.snapshot.generation())?);
            self.checkpoint(SuperStreamStatus { confirmed_through, ..status.clone() }, None)
        })
    }

    fn next_round(
        &self,
        stream: &Stream,
        status: &SuperStreamStatus,
        observed: &Observed,
    ) -> Result<Plan, Question> {
        let Self { snapshot, answers, clock, .. } = *self;
        let loss = repair::loss(&snapshot.key, stream, status, observed);
        if let Some(plan) = loss.and_then(|loss| self.checkpoint(loss.status, loss.event)) {
            return Ok(plan);
        }
        let round = round::next(Context {
            me: &snapshot.key,
            stream,
            status,
            observed,
            others: answers.others.as_ref().ok_or(Detail::Others)?,
            attempts: &answers.attempts,
            restarted_on: snapshot.annotation(PRODUCERS_RESTARTED_ANNOTATION),
            may_drop: snapshot.annotation(DROP_UNHANDLED_ANNOTATION),
            now: clock.now(),
        })?;
        Ok(match round {
            Round::Claim(write) => Plan::only(Action::Round(BrokerWrites::Claim(write))),
            Round::Reserve(streams) => Plan::only(Action::Round(BrokerWrites::Reserve(streams))),
            Round::Build { report_first: None, event, writes } => Plan {
                events: Vec::from_iter(event),
                ..Plan::only(Action::Round(BrokerWrites::Build(writes)))
            },
            Round::Build { report_first: Some(why), event, writes } => {
                let mut plan = self.reporting(
                    status,
                    &Outcome::NotReady(why),
                    Action::Round(BrokerWrites::Build(writes)),
                );
                // This compare-and-swap, made even if nothing changes, shows that the plan rests on the true status.
                plan.status.get_or_insert_with(|| Box::new(status.clone()));
                plan.events.extend(event);
                plan
            }
            Round::SetRetention(writes, confirmation) => self.set_retention(status, writes, confirmation),
            Round::Wait(error) => self.wait_out(status, &error),
            Round::Report(Outcome::NotReady(why)) => self.not_ready(status, why),
            Round::Report(Outcome::Ready(confirmation)) => {
                let action = Action::Confirm(confirmation.pace());
                self.reporting(status, &Outcome::Ready(confirmation), action)
            }
        })
    }

    /// Policies can take minutes, so a pass makes one round of them, and a growth is confirmed before it.
    fn set_retention(
        &self,
        status: &SuperStreamStatus,
        writes: Vec<Write>,
        confirmation: Box<Confirmation>,
    ) -> Plan {
        let has_grown = (1..confirmation.topology.routing_keys.len()).contains(&status.partitions.len());
        let is_news = has_grown || confirmation.growth.event.is_some();
        let ready = Outcome::Ready(confirmation);
        match self.answers.attempts.policy_writes {
            Some(before) if writes.len() < before => {
                self.reporting(status, &ready, Action::Confirm(Pace::Soon))
            }
            Some(_) => self.reporting(status, &ready, Action::Confirm(Pace::Retry)),
            None if is_news => {
                self.reporting(status, &ready, Action::Round(BrokerWrites::SetPolicies(writes)))
            }
            None => Plan::only(Action::Round(BrokerWrites::SetPolicies(writes))),
        }
    }

    /// Status says nothing of the error until it has lasted for too long.
    fn wait_out(&self, status: &SuperStreamStatus, error: &TransientError) -> Plan {
        if let Some(last_try) = self.memory.reservation.last_try() {
            self.clock.wake_at(last_try);
        }
        let since = self.memory.troubled_since.unwrap_or(self.began_at);
        let lasted = self.clock.now().duration_since(since).try_into().unwrap_or_default();
        let is_ready =
            checkpoint::was_ready(status) && status.observed_generation == self.snapshot.generation();
        let action = Action::WaitOut(error.why.clone(), since);
        match error.kind.is_news(lasted, is_ready, self.answers.is_broker_answering) {
            true => self.reporting(status, &Outcome::NotReady(error.why.clone()), action),
            false => Plan::only(action),
        }
    }

    fn let_go(&self) -> Result<Plan, Question> {
        if let Some(plan) = self.unless_held()? {
            return Ok(plan);
        }
        // Only a deletion that was under way, and leaves something, has anything to tell.
        let event = self.answers.attempts.has_seen_a_part.then(deletion::called_off);
        Ok(Plan { events: Vec::from_iter(event), ..Plan::only(Action::SetFinalizer(false)) })
    }

    /// The cache may not yet show a change of policy, or that we have already let go.
    fn unless_held(&self) -> Result<Option<Plan>, Question> {
        if self.snapshot.is_cached() {
            return Err(Question::Resource);
        }
        let has_let_go = !self.snapshot.has_finalizer() || self.answers.attempts.has_set_finalizer;
        Ok(has_let_go.then(|| Plan::only(Action::Rest)))
    }

    fn delete(&self, status: &SuperStreamStatus) -> Result<Plan, Question> {
        if let Some(plan) = self.unless_held()? {
            return Ok(plan);
        }
        let Self { snapshot, answers, .. } = *self;
        let meeting = |obstacle| Ok(self.deletion_plan(status, deletion::meeting(obstacle)));
        let stream = match &snapshot.spec {
            Ok(stream) => stream,
            Err(why) => return meeting(Obstacle::InvalidSpec(why.clone())),
        };
        match answers.broker.clone().ok_or(Question::Broker)? {
            Ok(()) => {}
            Err(NoBroker::Gone(why)) => return meeting(Obstacle::ReferenceGone(why)),
            Err(NoBroker::Unusable(why)) => return meeting(Obstacle::BrokerUnusable(why)),
        }
        if let Some(error) = &answers.interruption {
            return meeting(Obstacle::BrokerUnusable(error.why.clone()));
        }
        if answers.attempts.rounds >= MAX_ROUNDS {
            return meeting(Obstacle::BrokerUnusable(explain::writes_vanish(stream)));
        }
        let observed = match &answers.look.as_ref().ok_or(Question::Look(Listing::Fresh))?.0 {
            Ok(observed) => observed,
            Err(error) => {
                return meeting(Obstacle::ReadFailed(explain::failed_call(stream, answers.cluster, error)));
            }
        };
        if reference::check(stream, status, observed).is_err() {
            return meeting(Obstacle::OtherBroker);
        }
        // Once the partitions have begun to go, their absence must not be taken for another broker's.
        if reference::has_changed(stream, status, &observed.address) {
            let confirmed_through = Some(stream.broker.to_string());
            let address_digest = Some(observed.address.clone());
            if let Some(plan) = self
                .checkpoint(SuperStreamStatus { confirmed_through, address_digest, ..status.clone() }, None)
            {
                return Ok(plan);
            }
        }
        // A slow broker may have kept us for long, and there is no taking a deletion back.
        if !answers.is_resource_reread {
            return Err(Question::Resource);
        }
        let topology = layout::as_found(stream, &observed.bindings).topology;
        Ok(self.deletion_plan(status, deletion::next_round(&snapshot.key, &topology, observed)))
    }

    fn deletion_plan(&self, status: &SuperStreamStatus, deletion: Deletion) -> Plan {
        match deletion {
            Deletion::Continues(writes) => Plan::only(Action::Round(BrokerWrites::Delete(writes))),
            Deletion::Waits(why) => self.not_ready(status, why),
            Deletion::Ends(event) => Plan { events: vec![event], ..Plan::only(Action::SetFinalizer(false)) },
        }
    }

    /// Writes a status that later steps rest on. Nothing, if this pass has done so and the API server has not kept it.
    fn checkpoint(&self, status: SuperStreamStatus, event: Option<Event>) -> Option<Plan> {
        let is_new = !self.answers.attempts.checkpoints.contains(&status);
        is_new.then(|| Plan {
            status: Some(Box::new(status)),
            events: Vec::from_iter(event),
            action: Action::PlanAgain,
        })
    }

    fn not_ready(&self, status: &SuperStreamStatus, why: Why) -> Plan {
        self.reporting(status, &Outcome::NotReady(why), Action::Retry)
    }

    fn reporting(&self, status: &SuperStreamStatus, outcome: &Outcome, action: Action) -> Plan {
        Plan::reporting(self.snapshot, status, outcome, self.clock.now(), action)
    }
}
