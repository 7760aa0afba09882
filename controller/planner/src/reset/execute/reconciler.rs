//! The passes over one OffsetReset.

use std::time::Duration;

use jiff::Timestamp;
use weir_shared::{condition::Why, reset::OffsetResetStatus};

use super::{
    broker,
    environment::{Environment, Snapshot},
};
use crate::{
    driver::{CallError, Clock, Next, Observation, Obstacle, Pace, Reconciler, log_reported},
    reset::{
        context::{Answers, Context, Question, Step},
        plan, report,
    },
};

#[derive(Default)]
pub struct ResetReconciler {
    /// When this controller first saw that the reset is storing.
    storing_since: Option<Timestamp>,
    last_store: Option<Result<(), String>>,
}

impl<E: Environment> Reconciler<E> for ResetReconciler {
    type Answers = Answers;
    type Question<'s> = Question;
    type Plan<'s> = Step;

    fn observe(&mut self, snapshot: &mut Snapshot, answers: &mut Answers, _: Option<Why>) {
        *answers = Answers::default();
        self.storing_since = self.storing_since.or(snapshot.seen_storing_at());
    }

    fn plan<'s>(
        &self,
        snapshot: &'s Snapshot,
        answers: &Answers,
        clock: &Clock,
    ) -> Result<Self::Plan<'s>, Self::Question<'s>> {
        let step = self
            .context(snapshot, answers, clock.now())
            .map_or(Ok(Step::ReportUnreadable), |cx| plan::next_step(&cx));
        match step {
            _ if !snapshot.is_cached => step,
            // The cache can tell that it still waits for its turn, which spares a long line its calls.
            Ok(Step::Wait) => step,
            _ => Err(Question::Reset),
        }
    }

    async fn ask<'s>(
        &mut self,
        environment: &E,
        snapshot: &'s Snapshot,
        question: Self::Question<'s>,
        answers: &mut Answers,
    ) -> Result<Next<Snapshot>, CallError<E::Error>> {
        match question {
            Question::Reset => return Ok(Next::Read),
            Question::Consumer => {
                let read = environment.read_consumer(&snapshot.consumer_key()).await;
                answers.consumer =
                    Some(read.map_err(|source| CallError::new("read the consumer and its pods", source))?);
            }
            Question::Broker(question, partitions) => {
                broker::ask(&source(environment, answers), question, &partitions, answers).await;
            }
        }
        Ok(Next::Plan)
    }

    async fn act<'s>(
        &mut self,
        environment: &E,
        snapshot: &'s Snapshot,
        step: Self::Plan<'s>,
        answers: &mut Answers,
    ) -> Result<Next<Snapshot>, CallError<E::Error>> {
        let pace = match step {
            Step::Report(status, event) => {
                write_status(environment, snapshot, &status).await?;
                event.into_iter().for_each(|event| environment.tell_consumer(snapshot, event));
                Pace::Soon
            }
            Step::Record(status) => {
                let guarded = set_finalizer(environment, snapshot, true).await?;
                write_status(environment, guarded.as_ref().unwrap_or(snapshot), &status).await?;
                // The log outlasts the reset, and an event names only a few partitions.
                for recorded in &status.partitions {
                    tracing::info!(
                        key = recorded.routing_key,
                        from = recorded.from,
                        to = recorded.to,
                        "recorded an offset to store"
                    );
                }
                Pace::Soon
            }
            // The next pass reads the offsets back, and tells of any failure.
            Step::Store(offsets) => {
                let stored = broker::store(&source(environment, answers), &offsets).await;
                match &stored {
                    Ok(()) => {
                        tracing::info!(count = offsets.len(), cause = "status records them", "stored offsets")
                    }
                    Err(error) => tracing::warn!(error, "cannot store the offsets; will retry"),
                }
                let is_first_try = self.last_store.replace(stored).is_none();
                if is_first_try { Pace::AtOnce } else { Pace::Retry }
            }
            Step::RemoveFinalizer(event) => {
                event.into_iter().for_each(|event| environment.tell_consumer(snapshot, event));
                return set_finalizer(environment, snapshot, false).await.map(|_| Next::Done);
            }
            Step::ReportUnreadable => {
                return environment.report_unreadable(&snapshot.key).await.map(|()| Next::Done);
            }
            Step::Wait if snapshot.is_cached => Pace::Idle,
            Step::Wait => Pace::Retry,
            Step::Rest => return Ok(Next::Done),
        };
        Ok(Next::Sleep(pace))
    }

    /// The cached status lacks the record, which a write of it would erase. So this reads the reset first.
    async fn report(
        &mut self,
        environment: &E,
        cached: &Snapshot,
        obstacle: &Obstacle,
    ) -> Result<(), CallError<E::Error>> {
        let read = environment
            .read(&cached.key)
            .await
            .map_err(|source| CallError::new(Snapshot::READING, source))?;
        let Some(snapshot) = read.filter(|read| read.uid() == cached.uid() && !read.reset.has_ended()) else {
            return Ok(());
        };
        let answers = Answers::default();
        let step = self
            .context(&snapshot, &answers, snapshot.now)
            .map(|cx| report::waiting(&cx, obstacle.why.clone()));
        match step {
            Some(Step::Report(status, _)) => write_status(environment, &snapshot, &status).await,
            _ => Ok(()),
        }
    }
}

impl ResetReconciler {
    /// Nothing, if the status cannot be read.
    fn context<'a>(
        &'a self,
        snapshot: &'a Snapshot,
        answers: &'a Answers,
        now: Timestamp,
    ) -> Option<Context<'a>> {
        let tried_for =
            self.storing_since.and_then(|since| Duration::try_from(now.duration_since(since)).ok());
        Some(Context {
            now,
            reset: &snapshot.reset,
            status: snapshot.reset.status.as_ref()?,
            others: &snapshot.others,
            answers,
            tried_for: tried_for.unwrap_or_default(),
            last_store: self.last_store.as_ref(),
        })
    }
}

fn source<E: Environment>(environment: &E, answers: &Answers) -> broker::Source<E::Broker> {
    let subject = answers.consumer.as_ref().and_then(|consumer| consumer.as_ref()?.subject());
    let found = subject.and_then(|subject| Some((environment.broker_of(&subject.stream)?, subject.name)));
    found.ok_or_else(|| "the SuperStream has yet to reach its broker: see its status".to_owned())
}

async fn write_status<E: Environment>(
    environment: &E,
    snapshot: &Snapshot,
    status: &OffsetResetStatus,
) -> Result<(), CallError<E::Error>> {
    environment
        .write_status(snapshot, status)
        .await
        .map_err(|source| CallError::new("write the status", source))?;
    log_reported(status.conditions.first());
    Ok(())
}

/// It gives the reset as it then is, if that took a write.
async fn set_finalizer<E: Environment>(
    environment: &E,
    snapshot: &Snapshot,
    is_wanted: bool,
) -> Result<Option<Snapshot>, CallError<E::Error>> {
    if snapshot.reset.has_finalizer == is_wanted {
        return Ok(None);
    }
    let step = if is_wanted { "add the finalizer" } else { "remove the finalizer" };
    environment
        .set_finalizer(snapshot, is_wanted)
        .await
        .map(Some)
        .map_err(|source| CallError::new(step, source))
}
