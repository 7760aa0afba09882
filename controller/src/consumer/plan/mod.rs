//! Every decision about a consumer. Nothing here does I/O or reads a clock.

mod autoscale;
mod companions;
mod group;
mod health;
mod idle;
mod lag;
mod memory;
mod observed;
mod pass;
mod readers;
mod refill;
mod release;
mod rollout;
mod scale_in;
mod slots;
mod status;
mod step;
mod verdict;

pub use autoscale::Calm;
pub use companions::Companion;
pub use memory::{Memory, Refusal};
pub use observed::{Answers, Member, Observed, Pod, Queue, Revision};
pub use readers::PartitionState;
pub use step::{Cause, Decision, Plan, Question, Start, Step, Stop};
use weir_shared::condition::Why;

/// What to do about `observed`, or what must be found out first.
///
/// A plan made from the caches may only report. Whatever changes the cluster, or the record of a release,
/// is decided again on a fresh read.
pub fn plan<'a>(observed: &'a Observed, memory: &Memory, answers: &Answers) -> Decision<'a> {
    match decide(observed, memory, answers) {
        Ok(plan) if observed.is_fresh || only_reports(observed, &plan) => Decision::Act(Box::new(plan)),
        Err(question) if observed.is_fresh => Decision::Ask(question),
        _ => Decision::Ask(Question::FreshRead),
    }
}

fn decide<'a>(observed: &'a Observed, memory: &Memory, answers: &Answers) -> Result<Plan<'a>, Question<'a>> {
    let frozen = |why: Why| Ok(idle::frozen(observed, why, memory));
    match (&observed.spec, &observed.topology) {
        _ if observed.is_terminating => Ok(idle::terminating(observed)),
        _ if observed.is_suspended => Ok(idle::suspended(observed, memory)),
        (Ok(consumer), Ok(topology)) => pass::plan(observed, consumer, topology, memory, answers),
        (Err(faults), _) => frozen(idle::invalid(faults)),
        (_, Err(why)) => frozen(why.clone()),
    }
}

fn only_reports(observed: &Observed, plan: &Plan) -> bool {
    plan.steps.iter().all(|step| matches!(step, Step::Status(..)))
        && !release::differ(observed.status.update_progress.as_ref(), plan.status.update_progress.as_ref())
}
