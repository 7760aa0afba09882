//! Every decision about a SuperStreamConsumer, and in [`reset`] about its OffsetResets.
//!
//! A consumer is a row of numbered **slots**, each of which should hold one pod. A **release** moves the slots
//! to a new spec, a few at a time. [`plan`] looks at a [`Snapshot`] of the cluster and says what to write, and
//! [`execute`] makes those writes through a trait. This crate has no client, no runtime and no clock.
//!
//! ```text
//! Snapshot ─► holds ──(suspended)───────────────────────────────────────────────────────────┐
//!               │                                                                           ▼
//!               ▼                                                                         Plan
//!            readers ─► health ─► slots ─► trial ─► release ─► rollout ─► refill ─► owned ─► status
//!            who        which     which    which    its gate   which old  which     budget,  conditions,
//!            reads      pods are  should   new pods and its    pods to    to start  Service, lag, events
//!                       available exist    work     phase      stop now             scale
//! ```
//!
//! Beside `readers`, [`progress::advancing`] judges the stored offsets, which healing, scaling and status rest on.
//! Each stage is a function of just the parts that it needs. A stage whose answer will change with time alone
//! also returns a [`Requeue`], and the plan takes the earliest.

mod active;
mod assess;
pub mod execute;
mod inactive;
pub mod objects;
mod owned;
pub mod plan;
pub mod progress;
pub mod release;
pub mod requeue;
pub mod reset;
pub mod slots;
pub mod snapshot;
pub mod state;
mod status;
mod survey;
#[cfg(test)]
mod tests;

use plan::{Answers, Decision, Plan, Question};
use release::record::differs;
use snapshot::{Freshness, Snapshot};
use state::ReconcileState;
use weir_shared::condition::{STALLED, transitions};

/// What to do about `snapshot`, or what must be found out first.
///
/// A plan made from the caches may only report. Any other is decided again on a fresher read.
pub fn plan<'a>(snapshot: &'a Snapshot, state: &ReconcileState, answers: &Answers) -> Decision<'a> {
    let decided = decide(snapshot, state, answers);
    let needed = decided.as_ref().map_or(Freshness::Fresh, |plan| freshness_needed(snapshot, plan));
    match decided {
        _ if snapshot.freshness < needed => Decision::Ask(Question::Read(needed)),
        Ok(plan) => Decision::Act(Box::new(plan)),
        Err(question) => Decision::Ask(question),
    }
}

fn decide<'a>(
    snapshot: &'a Snapshot,
    state: &ReconcileState,
    answers: &Answers,
) -> Result<Plan<'a>, Question<'a>> {
    if snapshot.is_terminating {
        return Ok(inactive::terminating(snapshot));
    }
    if snapshot.is_suspended {
        return Ok(inactive::suspended(snapshot, state));
    }
    match (&snapshot.spec, &snapshot.topology) {
        (Ok(consumer), Ok(topology)) => active::plan(snapshot, consumer, topology, state, answers),
        (Err(faults), _) => Ok(inactive::frozen(snapshot, inactive::invalid(faults), state)),
        (_, Err(why)) => Ok(inactive::frozen(snapshot, why.clone(), state)),
    }
}

fn freshness_needed(snapshot: &Snapshot, plan: &Plan) -> Freshness {
    if differs(snapshot.status.update_progress.as_ref(), plan.status.update_progress.as_ref())
        || snapshot.status.restarting_since != plan.status.restarting_since
        || status::holds_differ(&snapshot.status, &plan.status)
        // A start position is stored only where there is no pod.
        || plan.watch.as_ref().is_some_and(|watch| !watch.starts.is_empty())
    {
        return Freshness::Fresh;
    }
    // Stalled fails a deploy, so it must not come of a cache that lacks a pod.
    if transitions(&snapshot.status.conditions, &plan.status.conditions).any(|it| it.type_ == STALLED) {
        return Freshness::Fresh;
    }
    plan.writes.in_order().map(|write| write.freshness_needed()).max().unwrap_or(Freshness::Cached)
}
