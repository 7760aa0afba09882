//! The planner's interface as version 0.1.0 offered it, kept for programs that use it. It translates to and
//! from `weir-planner`, which Weir itself uses.

#![allow(deprecated, reason = "this module is the deprecated interface")]

mod inputs;
mod outputs;
#[cfg(test)]
mod tests;
mod translate;

pub use inputs::{Answers, Memory, Observed, Revision};
pub use outputs::{Cause, Decision, Plan, Question, Start, Step, Stop};
pub use weir_planner::{
    objects::{Member, OwnedKind as Companion, Pod, Queue},
    progress::{autoscale::StabilizationWindow as Calm, partition::PartitionState},
    snapshot::Freshness,
    state::Refusal,
};

#[deprecated(note = "use `weir_planner::plan`")]
pub fn plan<'a>(observed: &'a Observed, memory: &Memory, answers: &Answers) -> Decision<'a> {
    let snapshot = observed.to_snapshot();
    translate::decision(weir_planner::plan(&snapshot, &memory.to_state(), &answers.to_current()), observed)
}
