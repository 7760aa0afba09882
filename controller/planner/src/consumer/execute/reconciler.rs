//! The passes over one consumer.

use jiff::{SignedDuration, Timestamp};
use weir_shared::{condition::Why, naming::pod_name};

use super::{apply, environment::Environment, expectations::Expectations};
use crate::{
    consumer::{
        input::{Freshness, Memory, Snapshot},
        pipeline,
        plan::Plan,
        question::{Answers, Question},
        rollout::state::State,
        status::{self, figures},
        writes::{Start, Writes},
    },
    driver::{CallError, Clock, Next, Observation, Obstacle, Pace, Reconciler, Step},
};

/// Only a plan renews the figures in status. A failed pass is tried again within 15 s, so none gets to be a minute old.
const MAX_UNPLANNED: SignedDuration = SignedDuration::from_secs(45);

#[derive(Default)]
pub struct ConsumerReconciler {
    pub(crate) memory: Memory,
    expectations: Expectations,
    planned_at: Option<Timestamp>,
    /// The rollout's id and state, and what it waits for, as they were last logged.
    logged: (Option<(String, State)>, Option<&'static str>),
}

/// What is known of the latest snapshot.
pub struct Findings<E> {
    answers: Answers,
    /// Whether it is a cached one that misses none of our pods.
    is_cache_complete: bool,
    dry_run_error: Option<CallError<E>>,
}

impl<E> Default for Findings<E> {
    fn default() -> Self {
        Self { answers: Answers::default(), is_cache_complete: false, dry_run_error: None }
    }
}

impl<E: Environment> Reconciler<E> for ConsumerReconciler {
    type Answers = Findings<E::Error>;
    type Question<'s> = Question<'s>;
    /// Nothing, while the caches have yet to show what the last pass wrote.
    type Plan<'s> = Option<Box<Plan<'s>>>;

    fn observe(&mut self, snapshot: &mut Snapshot, findings: &mut Self::Answers, obstacle: Option<Why>) {
        snapshot.obstacle = obstacle.or(snapshot.obstacle.take());
        *findings =
            Findings { is_cache_complete: self.expectations.observe(snapshot), ..Findings::default() };
        // A start that got no answer may have made the very pod whose name the next start found taken. That
        // start may also have been an earlier consumer's.
        for pod in snapshot.pods().all() {
            self.memory.starts.forget_name_conflict(pod.number);
        }
        let newest = snapshot.spec.iter().map(|consumer| &consumer.template);
        self.memory.digests.keep(&Vec::from_iter(newest.chain(snapshot.last_good())));
    }

    /// The monitor's view in the snapshot is of that moment too.
    fn time(_: &E, snapshot: &Snapshot) -> Timestamp {
        snapshot.now
    }

    fn plan<'s>(
        &self,
        snapshot: &'s Snapshot,
        findings: &Self::Answers,
        clock: &Clock,
    ) -> Result<Self::Plan<'s>, Question<'s>> {
        if snapshot.freshness == Freshness::Cached
            && let Some(moment) = self.expectations.awaited_until(snapshot.now)
        {
            clock.wake_at(moment);
            return Ok(None);
        }
        Ok(Some(Box::new(pipeline::plan(snapshot, &self.memory, &findings.answers, clock)?)))
    }

    async fn ask<'s>(
        &mut self,
        environment: &E,
        snapshot: &'s Snapshot,
        question: Self::Question<'s>,
        findings: &mut Self::Answers,
    ) -> Result<Next<Snapshot>, CallError<E::Error>> {
        match question {
            Question::Read(Freshness::Complete) if findings.is_cache_complete => {
                let read = environment.read_reusing(snapshot).await;
                let read = read.map_err(|source| CallError::new(Snapshot::READING, source))?;
                return Ok(read.map_or(Next::Done, Next::PlanFrom));
            }
            Question::Read(_) => return Ok(Next::Read),
            // Zones only choose among pods that are as good as each other, so a scale-in can do without them.
            Question::Zones(nodes) => {
                let zones = environment.zones(&nodes).await;
                let failure = zones.as_ref().err().and_then(|error| environment.explain(error));
                self.memory.zones_failure = failure.map(|failure| failure.message);
                findings.answers.zones = Some(zones.unwrap_or_default());
            }
            // Without a verdict no slot is moved, and the rest of the plan still stands.
            Question::DryRuns(starts) => {
                findings.dry_run_error =
                    dry_run(environment, snapshot, &starts, &mut findings.answers).await.err();
                findings.answers.has_dry_run_failed = findings.dry_run_error.is_some();
            }
        }
        Ok(Next::Plan)
    }

    async fn act<'s>(
        &mut self,
        environment: &E,
        snapshot: &'s Snapshot,
        plan: Self::Plan<'s>,
        findings: &mut Self::Answers,
    ) -> Result<Next<Snapshot>, CallError<E::Error>> {
        let Some(plan) = plan else { return Ok(Next::Sleep(Pace::Idle)) };
        self.log_rollout(&plan);
        self.planned_at = Some(environment.now());
        self.memory.stabilization = plan.stabilization;
        environment.publish(snapshot, &plan);
        let pace = self.write(environment, snapshot, &plan.writes).await?;
        findings.dry_run_error.take().map_or(Ok(Next::Sleep(pace)), Err)
    }

    async fn report(
        &mut self,
        environment: &E,
        snapshot: &Snapshot,
        obstacle: &Obstacle,
    ) -> Result<(), CallError<E::Error>> {
        if snapshot.is_terminating {
            return Ok(());
        }
        let mut status = status::only_stalled(snapshot, &obstacle.why);
        let unplanned_since = self.planned_at.map_or(obstacle.since, |moment| moment.max(obstacle.since));
        if snapshot.now.duration_since(unplanned_since) >= MAX_UNPLANNED {
            figures::withdraw(&mut status, "Weir cannot read the consumer: see Stalled", snapshot.now);
        }
        environment.publish_status(snapshot, &status);
        let writes = Writes { report: status::update(snapshot, &status), ..Writes::default() };
        self.write(environment, snapshot, &writes).await.map(drop)
    }
}

impl ConsumerReconciler {
    /// Whether a pass at `now` would only wait for the caches to show what the last one wrote.
    #[cfg(test)]
    pub(crate) fn awaits_caches(&self, now: Timestamp) -> bool {
        self.expectations.awaited_until(now).is_some()
    }

    async fn write<E: Environment>(
        &mut self,
        environment: &E,
        snapshot: &Snapshot,
        writes: &Writes<'_>,
    ) -> Result<Pace, CallError<E::Error>> {
        let applied =
            apply::apply(environment, snapshot, writes, &mut self.memory, &mut self.expectations).await;
        if !applied.events.is_empty() {
            environment.record(snapshot, applied.events);
        }
        match applied.error {
            Some(error) => Err(error),
            None if applied.needs_another_pass => Ok(Pace::AtOnce),
            None => Ok(Pace::Idle),
        }
    }

    fn log_rollout(&mut self, plan: &Plan) {
        let id = plan.status.update_progress.as_ref().map(|progress| progress.release.clone());
        let current = id.zip(plan.rollout_state.clone());
        let (logged, logged_reason) = &self.logged;
        if let Some((release, state)) = &current {
            if current != *logged {
                tracing::info!(release, "the release is {state}");
            }
            if let (Some(cause), true) = (plan.rollout_waits_as, plan.rollout_waits_as != *logged_reason) {
                tracing::debug!(release, cause, "the release moves no further pod");
            }
        }
        self.logged = (current, plan.rollout_waits_as);
    }
}

/// Tries each distinct pod spec once, and stops at the first refusal.
async fn dry_run<E: Environment>(
    environment: &E,
    snapshot: &Snapshot,
    starts: &[Start<'_>],
    answers: &mut Answers,
) -> Result<(), CallError<E::Error>> {
    let mut untried = Vec::from_iter(starts);
    while let Some(first) = untried.first().copied() {
        let is_alike = |start: &mut &Start| start.template.spec == first.template.spec;
        let alike: Vec<&Start> = untried.extract_if(.., is_alike).collect();
        let pod = pod_name(&snapshot.key.name, first.number);
        let refusal = environment.dry_run(snapshot, &alike).await;
        let refusal =
            refusal.map_err(|source| CallError::new(Step::on("try pod {} in a dry run", &pod), source))?;
        answers
            .dry_runs
            .extend(alike.iter().map(|start| (start.number, refusal.clone().map_or(Ok(()), Err))));
        if refusal.is_some() {
            break;
        }
    }
    Ok(())
}
