//! The executor: one pass over one consumer. The controller and the simulation both run this code, each
//! with an [`Environment`] of its own.
//!
//! A pass plans from the caches, answers the planner's questions, reads again if the plan calls for it, and
//! then makes the plan's writes.

mod apply;
mod environment;
mod expectations;
mod failure;
mod narrate;

use std::collections::HashMap;

pub use environment::{Environment, Error, Outcome};
use expectations::Expectations;
pub use failure::{Failure, FailureKind, FailureStreak};
use jiff::{SignedDuration, Timestamp};
use weir_shared::{event::Event, naming::pod_name, object::ObjectKey};

use crate::{
    plan::{Answers, Decision, Plan, Question, Start},
    progress::figures,
    release::{last_good, phase::Phase},
    requeue::Requeue,
    snapshot::{Freshness, Snapshot},
    state::ReconcileState,
    status,
};

/// Only a plan renews the figures in status. A failed pass is tried again within 15 s, so none gets to be a minute old.
const MAX_UNPLANNED: SignedDuration = SignedDuration::from_secs(45);

/// Runs the passes over the consumers of one name, one after another.
#[derive(Default)]
pub struct Executor {
    /// The consumer that the rest is about. Its successor of the same name starts afresh.
    uid: String,
    state: ReconcileState,
    expectations: Expectations,
    failures: FailureStreak,
    /// When the first pass failed since a plan was last made.
    unplanned_since: Option<Timestamp>,
    /// The release and the phase that were last logged.
    logged: Option<(String, Phase)>,
}

/// How an attempt to plan from one snapshot ended.
enum Attempt {
    Over(Requeue),
    NeedsRead(Freshness),
}

impl Executor {
    pub fn state(&self) -> &ReconcileState {
        &self.state
    }

    /// Whether a pass at `now` would only wait for the caches to show what the last one wrote.
    #[cfg(test)]
    pub(crate) fn awaits_caches(&self, now: Timestamp) -> bool {
        self.expectations.awaited_until(now).is_some()
    }

    /// When the next pass is due, unless the consumer no longer exists.
    pub async fn reconcile<E: Environment>(
        &mut self,
        environment: &E,
        key: &ObjectKey,
    ) -> Result<Option<Requeue>, Error<E::Error>> {
        match self.pass(environment, key).await {
            // One more pass takes the failure out of status.
            Ok(Some(_)) if self.failures.end() => Ok(Some(Requeue::At(environment.now()))),
            Ok(requeue) => Ok(requeue),
            Err(error) => {
                if let Some(failure) = environment.explain(&error.source) {
                    self.failures.note(&error.step, failure, environment.now());
                    self.report_failure(environment, key).await;
                }
                Err(error)
            }
        }
    }

    /// The pass may have failed before it could plan, so this rests on the cache alone.
    async fn report_failure<E: Environment>(&mut self, environment: &E, key: &ObjectKey) {
        let unplanned_since = *self.unplanned_since.get_or_insert(environment.now());
        let Some(why) = self.failures.obstacle(environment.now()) else { return };
        let Some(snapshot) = environment.cached(key).filter(|it| it.uid == self.uid && !it.is_terminating)
        else {
            return;
        };
        let mut status = status::only_stalled(&snapshot, &why);
        if snapshot.now.duration_since(unplanned_since) >= MAX_UNPLANNED {
            figures::withdraw(&mut status, "Weir cannot read the consumer: see Stalled", snapshot.now);
        }
        let mut plan = Plan { status, ..Plan::default() };
        (plan.writes.report, _) = status::update(&snapshot.status, &plan.status, None, snapshot.now);
        environment.publish_status(&snapshot, &plan.status);
        // Where status itself cannot be written, an event must tell. The next failed pass tries again.
        let written = self.write(environment, &snapshot, &plan).await;
        if written.is_err_and(|error| environment.explain(&error.source).is_some())
            && self.failures.take_news()
        {
            environment.record(&snapshot, vec![Event::warning(why.reason, why.message)]);
        }
    }

    async fn pass<E: Environment>(
        &mut self,
        environment: &E,
        key: &ObjectKey,
    ) -> Result<Option<Requeue>, Error<E::Error>> {
        let mut seen = environment.cached(key);
        while let Some(mut snapshot) = seen {
            snapshot.obstacle = self.failures.obstacle(snapshot.now).or(snapshot.obstacle);
            let read = match self.attempt(environment, &snapshot).await? {
                Attempt::Over(requeue) => return Ok(Some(requeue)),
                Attempt::NeedsRead(Freshness::Complete) => environment.read(key, Some(&snapshot)).await,
                Attempt::NeedsRead(_) => environment.read(key, None).await,
            };
            seen = read.map_err(|source| Error::new("read the consumer and what it depends on", source))?;
        }
        Ok(None)
    }

    async fn attempt<E: Environment>(
        &mut self,
        environment: &E,
        snapshot: &Snapshot,
    ) -> Result<Attempt, Error<E::Error>> {
        if self.uid != snapshot.uid {
            // The cache may still show the predecessor of the consumer that we know.
            if snapshot.freshness == Freshness::Cached && !self.uid.is_empty() {
                return Ok(Attempt::NeedsRead(Freshness::Fresh));
            }
            *self = Self { uid: snapshot.uid.clone(), ..Self::default() };
        }
        let is_complete = self.expectations.observe(snapshot);
        // A start that got no answer may have made the very pod whose name the next start found taken. That
        // start may also have been an earlier consumer's.
        snapshot.pods().all().for_each(|pod| self.state.starts.forget_name_conflict(pod.number));

        // Only a pass that has really read can show that a failure is over.
        if self.failures.is_open() && snapshot.freshness == Freshness::Cached {
            return Ok(Attempt::NeedsRead(Freshness::Fresh));
        }
        if snapshot.freshness == Freshness::Cached
            && let Some(moment) = self.expectations.awaited_until(snapshot.now)
        {
            return Ok(Attempt::Over(Requeue::At(moment)));
        }
        let newest = snapshot.spec.iter().map(|consumer| &consumer.template);
        self.state.digests.keep(&Vec::from_iter(newest.chain(last_good::of(&snapshot.revisions))));
        let (mut answers, mut dry_run_error) = (Answers::default(), None);
        loop {
            match crate::plan(snapshot, &self.state, &answers) {
                Decision::Ask(Question::Read(needed)) if is_complete => {
                    return Ok(Attempt::NeedsRead(needed));
                }
                Decision::Ask(Question::Read(_)) => {
                    return Ok(Attempt::NeedsRead(Freshness::Fresh));
                }
                Decision::Ask(Question::Zones(nodes)) => {
                    answers.zones = Some(self.zones(environment, &nodes).await)
                }
                // Without a verdict no slot is moved, and the rest of the plan still stands.
                Decision::Ask(Question::DryRuns(starts)) => {
                    dry_run_error = dry_run(environment, snapshot, &starts, &mut answers).await.err();
                    self.state.has_no_dry_run = dry_run_error.is_some();
                }
                Decision::Act(plan) => {
                    self.state.has_no_dry_run = false;
                    let requeue = self.act(environment, snapshot, &plan).await?;
                    return dry_run_error.map_or(Ok(Attempt::Over(requeue)), Err);
                }
            }
        }
    }

    /// Zones only choose among pods that are as good as each other, so a scale-in can do without them.
    async fn zones<E: Environment>(&mut self, environment: &E, nodes: &[&str]) -> HashMap<String, String> {
        let zones = environment.zones(nodes).await;
        let failure = zones.as_ref().err().and_then(|error| environment.explain(error));
        self.state.zones_failure = failure.map(|failure| failure.message);
        zones.unwrap_or_default()
    }

    async fn act<E: Environment>(
        &mut self,
        environment: &E,
        snapshot: &Snapshot,
        plan: &Plan<'_>,
    ) -> Result<Requeue, Error<E::Error>> {
        self.log_phase(plan);
        self.unplanned_since = None;
        self.state.stabilization = plan.stabilization;
        environment.publish(snapshot, plan);
        self.write(environment, snapshot, plan).await
    }

    async fn write<E: Environment>(
        &mut self,
        environment: &E,
        snapshot: &Snapshot,
        plan: &Plan<'_>,
    ) -> Result<Requeue, Error<E::Error>> {
        let applied =
            apply::apply(environment, snapshot, &plan.writes, &mut self.state, &mut self.expectations).await;
        if !applied.events.is_empty() {
            environment.record(snapshot, applied.events);
        }
        match applied.error {
            Some(error) => Err(error),
            None if applied.needs_another_pass => Ok(Requeue::At(environment.now())),
            None => Ok(plan.requeue),
        }
    }

    fn log_phase(&mut self, plan: &Plan) {
        let release = plan.status.update_progress.as_ref().map(|progress| progress.release.clone());
        let current = release.zip(plan.phase.clone());
        if let Some((release, phase)) = &current
            && current != self.logged
        {
            tracing::info!(release, "the release is {phase}");
        }
        self.logged = current;
    }
}

/// Tries each distinct pod spec once, and stops at the first refusal.
async fn dry_run<E: Environment>(
    environment: &E,
    snapshot: &Snapshot,
    starts: &[Start<'_>],
    answers: &mut Answers,
) -> Result<(), Error<E::Error>> {
    let mut untried = Vec::from_iter(starts);
    while let Some(first) = untried.first().copied() {
        let is_alike = |start: &mut &Start| start.template.spec == first.template.spec;
        let alike: Vec<&Start> = untried.extract_if(.., is_alike).collect();
        let pod = pod_name(&snapshot.key.name, first.number);
        let refusal = environment.dry_run(snapshot, &alike).await;
        let refusal = refusal.map_err(|source| Error::new(format!("try pod {pod} in a dry run"), source))?;
        answers
            .dry_runs
            .extend(alike.iter().map(|start| (start.number, refusal.clone().map_or(Ok(()), Err))));
        if refusal.is_some() {
            break;
        }
    }
    Ok(())
}
