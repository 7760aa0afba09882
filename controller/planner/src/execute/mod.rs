//! The executor: one pass over one consumer. The controller and the simulation both run this code, each
//! with an [`Environment`] of its own.
//!
//! A pass plans from the caches, answers the planner's questions, reads again if the plan calls for it, and
//! then makes the plan's writes.

mod apply;
mod environment;
mod expectations;
mod narrate;

pub use environment::{Environment, Error, Outcome};
use expectations::Expectations;
use futures::future::try_join_all;
use weir_shared::{naming::pod_name, object::Address};

use crate::{
    plan::{Answers, Decision, Plan, Question, Start},
    release::phase::Phase,
    requeue::Requeue,
    snapshot::{Freshness, Snapshot},
    state::ReconcileState,
};

/// Runs the passes over the consumers of one name, one after another.
#[derive(Default)]
pub struct Executor {
    /// The consumer that the rest is about. Its successor of the same name starts afresh.
    uid: String,
    state: ReconcileState,
    expectations: Expectations,
    /// The release and the phase that were last logged.
    logged: Option<(String, Phase)>,
}

/// How an attempt to plan from one snapshot ended.
enum Attempt {
    Applied(Requeue),
    NeedsRead(Freshness),
}

impl Executor {
    pub fn state(&self) -> &ReconcileState {
        &self.state
    }

    /// When the next pass is due, unless the consumer no longer exists.
    pub async fn reconcile<E: Environment>(
        &mut self,
        environment: &E,
        address: &Address,
    ) -> Result<Option<Requeue>, Error<E::Error>> {
        let mut seen = environment.cached(address);
        while let Some(snapshot) = seen {
            let needed = match self.attempt(environment, &snapshot).await? {
                Attempt::Applied(requeue) => return Ok(Some(requeue)),
                Attempt::NeedsRead(needed) => needed,
            };
            let reusable = (needed == Freshness::Complete).then_some(&snapshot);
            let read = environment.read(address, reusable).await;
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
        // A start that got no answer may have made the very pod whose name the next start found taken.
        snapshot.pods().own().for_each(|pod| self.state.starts.forget_name_conflict(pod.number));

        let mut answers = Answers::default();
        loop {
            match crate::plan(snapshot, &self.state, &answers) {
                Decision::Ask(Question::Read(needed)) if is_complete => {
                    return Ok(Attempt::NeedsRead(needed));
                }
                Decision::Ask(Question::Read(_)) => return Ok(Attempt::NeedsRead(Freshness::Fresh)),
                Decision::Ask(Question::Zones(nodes)) => {
                    let zones = environment.zones(&nodes).await;
                    answers.zones =
                        Some(zones.map_err(|source| Error::new("read the nodes' zones", source))?);
                }
                Decision::Ask(Question::DryRuns(starts)) => {
                    let calls: Vec<_> = starts.iter().map(|it| dry_run(environment, snapshot, it)).collect();
                    answers.dry_runs.extend(try_join_all(calls).await?);
                }
                Decision::Act(plan) => {
                    return self.act(environment, snapshot, &plan).await.map(Attempt::Applied);
                }
            }
        }
    }

    async fn act<E: Environment>(
        &mut self,
        environment: &E,
        snapshot: &Snapshot,
        plan: &Plan<'_>,
    ) -> Result<Requeue, Error<E::Error>> {
        self.log_phase(plan);
        self.state.stabilization = plan.stabilization;
        environment.publish(snapshot, plan);
        let applied =
            apply::apply(environment, snapshot, &plan.writes, &mut self.state, &mut self.expectations).await;
        if !applied.events.is_empty() {
            environment.record(snapshot, applied.events);
        }
        match applied.error {
            Some(error) => Err(error),
            // A refusal brings no event, so the pass that reports it and schedules its retry must be asked for.
            None if applied.was_refused => Ok(Requeue::At(environment.now())),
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

async fn dry_run<E: Environment>(
    environment: &E,
    snapshot: &Snapshot,
    start: &Start<'_>,
) -> Result<(u32, Result<(), String>), Error<E::Error>> {
    let pod = pod_name(&snapshot.address.name, start.number);
    let refusal = environment.dry_run(snapshot, start).await;
    let refusal = refusal.map_err(|source| Error::new(format!("try pod {pod} in a dry run"), source))?;
    Ok((start.number, refusal.map_or(Ok(()), Err)))
}
