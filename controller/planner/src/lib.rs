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
//! What the broker says comes from the [`monitor`], as a view in the snapshot. Beside `readers`, [`progress::advancing`]
//! judges the stored offsets in it, which healing, scaling and status rest on.
//! Each stage is a function of just the parts that it needs. A stage whose answer will change with time alone
//! also returns a [`Requeue`], and the plan takes the earliest.

mod active;
mod assess;
pub mod broker;
mod digests;
pub mod execute;
mod freshness;
mod inactive;
mod migrate;
pub mod monitor;
pub mod objects;
mod owned;
pub mod plan;
pub mod progress;
pub mod release;
pub mod requeue;
pub mod reset;
pub mod retention;
pub mod slots;
pub mod snapshot;
pub mod state;
mod status;
mod survey;
#[cfg(test)]
mod tests;

use plan::{Answers, Decision, Plan, Question};
use snapshot::Snapshot;
use state::ReconcileState;

/// What to do about `snapshot`, or what must be found out first.
///
/// A plan made from the caches may only report. Any other is decided again on a fresher read.
pub fn plan<'a>(snapshot: &'a Snapshot, state: &ReconcileState, answers: &Answers) -> Decision<'a> {
    let decided = decide(snapshot, state, answers);
    match (freshness::lacking(snapshot, &decided), decided) {
        (Some(question), _) | (None, Err(question)) => Decision::Ask(question),
        (None, Ok(plan)) => Decision::Act(Box::new(plan)),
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
