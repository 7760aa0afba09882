//! The passes over one SuperStream.

use jiff::Timestamp;
use weir_shared::{
    condition::{Why, transitions},
    event::Event,
    stream::SuperStreamStatus,
};

use super::{
    apply,
    environment::{Environment, ManagementApi},
    observe::Observer,
};
use crate::{
    driver::{CallError, Clock, Next, Obstacle, Pace, Reconciler, log_reported},
    stream::{
        answers::{Answers, Detail, Question},
        pass::{Memory, Pass},
        plan::{Action, Plan},
        reference,
        reservation::Reservation,
        snapshot::Snapshot,
        status::Outcome,
        transient::SILENCE_TIMEOUT,
    },
};

#[derive(Default)]
pub struct StreamReconciler {
    memory: Memory,
    /// The generation whose retention is tighter, and when that was first seen. Older figures may lack messages.
    tightened: Option<(Option<i64>, Timestamp)>,
}

/// What one pass has found out.
pub struct Findings<B> {
    answers: Answers,
    broker: Option<B>,
    /// Of the spec that the answers are for.
    generation: Option<i64>,
    /// When it first asked for anything.
    began_at: Option<Timestamp>,
}

impl<B> Default for Findings<B> {
    fn default() -> Self {
        Self { answers: Answers::default(), broker: None, generation: None, began_at: None }
    }
}

impl<E: Environment> Reconciler<E> for StreamReconciler {
    type Answers = Findings<E::Broker>;
    type Question<'s> = Question;
    type Plan<'s> = Plan;

    fn observe(&mut self, snapshot: &mut Snapshot, findings: &mut Self::Answers, _: Option<Why>) {
        self.memory.note_version(snapshot);
        // An edit may have led to another broker, or to other partitions.
        if findings.generation != snapshot.generation() {
            let attempts = std::mem::take(&mut findings.answers.attempts);
            findings.answers = Answers { attempts, ..Answers::default() };
            findings.broker = None;
            findings.generation = snapshot.generation();
        }
    }

    fn plan<'s>(
        &self,
        snapshot: &'s Snapshot,
        findings: &Self::Answers,
        clock: &Clock,
    ) -> Result<Self::Plan<'s>, Self::Question<'s>> {
        let began_at = findings.began_at.unwrap_or(clock.now());
        Pass { snapshot, memory: &self.memory, answers: &findings.answers, began_at, clock }.plan()
    }

    async fn ask<'s>(
        &mut self,
        environment: &E,
        snapshot: &'s Snapshot,
        question: Self::Question<'s>,
        findings: &mut Self::Answers,
    ) -> Result<Next<Snapshot>, CallError<E::Error>> {
        findings.began_at.get_or_insert(environment.now());
        let answers = &mut findings.answers;
        let readable = snapshot.spec.as_ref().ok().zip(snapshot.status.as_ref());
        let observer = readable.zip(findings.broker.as_ref()).map(|((stream, status), broker)| Observer {
            environment,
            snapshot,
            stream,
            status,
            broker,
        });
        match (question, readable, observer) {
            (Question::Resource, ..) => {
                // If the read fails, the pass ends, and this answer with it.
                answers.is_resource_reread = answers.look.is_some();
                return Ok(Next::Read);
            }
            (Question::Broker, Some((stream, status)), _) => {
                let connected = environment.connect(&snapshot.key, stream).await?;
                answers.broker = Some(connected.as_ref().map(drop).map_err(Clone::clone));
                findings.broker = connected.ok();
                if let Some(broker) = &findings.broker {
                    answers.cluster = broker.cluster();
                    monitor_if_confirmed(environment, snapshot, status, broker);
                }
                return Ok(Next::Plan);
            }
            (Question::Look(listing), _, Some(observer)) => {
                let (look, listing) = observer.look(listing).await;
                answers.note_look(look, listing);
            }
            (Question::Detail(detail), _, Some(observer)) => {
                let needs_since = self.needs_since(&detail, snapshot, environment.now());
                observer.add_detail(detail, needs_since, answers).await?;
            }
            // A plan asks about the broker only once it has a spec, a status and a broker.
            _ => return Ok(Next::Sleep(Pace::Retry)),
        }
        answers.is_broker_answering =
            findings.broker.as_ref().is_some_and(|broker| broker.has_answered_within(SILENCE_TIMEOUT));
        Ok(Next::Plan)
    }

    async fn act<'s>(
        &mut self,
        environment: &E,
        snapshot: &'s Snapshot,
        plan: Self::Plan<'s>,
        findings: &mut Self::Answers,
    ) -> Result<Next<Snapshot>, CallError<E::Error>> {
        let Plan { status, events, action } = plan;
        if let (Some(status), Some(broker)) = (&status, &findings.broker) {
            monitor_if_confirmed(environment, snapshot, status, broker);
        }
        let written = self.write_status(environment, snapshot, status.as_deref(), events).await?;
        self.memory.troubled_since = match &action {
            Action::WaitOut(_, since) => Some(*since),
            Action::Confirm(_) | Action::Retry | Action::Rest | Action::ReportUnreadable => None,
            _ => self.memory.troubled_since,
        };
        let answers = &mut findings.answers;
        match action {
            Action::PlanAgain => answers.attempts.checkpoints.extend(status.map(|status| *status)),
            Action::SetFinalizer(is_wanted) => {
                answers.attempts.has_set_finalizer = true;
                return set_finalizer(environment, snapshot, is_wanted).await.map(Next::PlanFrom);
            }
            Action::ReportUnreadable => {
                return environment.report_unreadable(snapshot).await.map(|()| Next::Sleep(Pace::Idle));
            }
            Action::Rest => return Ok(Next::Sleep(Pace::Idle)),
            Action::Retry => return Ok(Next::Sleep(Pace::Retry)),
            Action::WaitOut(why, _) => {
                tracing::info!(cause = why.message, "waiting for a trouble to pass");
                return Ok(Next::Sleep(Pace::Retry));
            }
            Action::Confirm(pace) => {
                self.memory.reservation = Reservation::default();
                return Ok(Next::Sleep(pace));
            }
            Action::Round(round) => {
                let (Ok(stream), Some(broker)) = (&snapshot.spec, &findings.broker) else {
                    return Ok(Next::Sleep(Pace::Retry));
                };
                let writer = apply::Writer { environment, snapshot, stream, broker };
                answers.interruption =
                    writer.make(round, &mut answers.attempts, &mut self.memory.reservation).await.err();
                answers.is_broker_answering = broker.has_answered_within(SILENCE_TIMEOUT);
                answers.begin_round();
            }
        }
        Ok(written.map_or(Next::Plan, Next::PlanFrom))
    }

    async fn report(
        &mut self,
        environment: &E,
        snapshot: &Snapshot,
        obstacle: &Obstacle,
    ) -> Result<(), CallError<E::Error>> {
        let Some(stored) = &snapshot.status else { return Ok(()) };
        let outcome = Outcome::NotReady(obstacle.why.clone());
        let Plan { status, events, .. } =
            Plan::reporting(snapshot, stored, &outcome, environment.now(), Action::Retry);
        self.write_status(environment, snapshot, status.as_deref(), events).await.map(drop)
    }
}

impl StreamReconciler {
    /// It gives the resource as it then is, if there was a status to write.
    async fn write_status<E: Environment>(
        &mut self,
        environment: &E,
        snapshot: &Snapshot,
        status: Option<&SuperStreamStatus>,
        events: Vec<Event>,
    ) -> Result<Option<Snapshot>, CallError<E::Error>> {
        if let Some(latest) = status.or(snapshot.status.as_ref()) {
            environment.publish(&snapshot.key, latest);
        }
        let mut written = None;
        if let (Some(new), Some(old)) = (status, &snapshot.status) {
            let result = environment.write_status(snapshot, new).await;
            let latest = result.map_err(|source| CallError::new("write the status", source))?;
            self.memory.note_version(written.insert(latest));
            log_reported(transitions(&old.conditions, &new.conditions));
        }
        if !events.is_empty() {
            environment.record(snapshot, events);
        }
        Ok(written)
    }

    fn needs_since(&mut self, detail: &Detail, snapshot: &Snapshot, now: Timestamp) -> Timestamp {
        if *detail != Detail::Needs {
            return now;
        }
        self.tightened.take_if(|(generation, _)| *generation != snapshot.generation());
        self.tightened.get_or_insert((snapshot.generation(), now)).1
    }
}

/// A changed reference may lead to another broker, which would show no readers.
fn monitor_if_confirmed<E: Environment>(
    environment: &E,
    snapshot: &Snapshot,
    status: &SuperStreamStatus,
    broker: &E::Broker,
) {
    if snapshot.spec.as_ref().is_ok_and(|stream| !reference::has_changed(stream, status, &broker.address())) {
        environment.monitor_on(&snapshot.key, broker);
    }
}

async fn set_finalizer<E: Environment>(
    environment: &E,
    snapshot: &Snapshot,
    is_wanted: bool,
) -> Result<Snapshot, CallError<E::Error>> {
    let (step, cause) = match is_wanted {
        true => ("add the finalizer", "deletionPolicy is delete"),
        false => ("remove the finalizer", "there is nothing to delete"),
    };
    let written = environment
        .set_finalizer(snapshot, is_wanted)
        .await
        .map_err(|source| CallError::new(step, source))?;
    tracing::info!(step, cause, "wrote the SuperStream");
    Ok(written)
}
