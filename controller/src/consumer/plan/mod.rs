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
pub use observed::{Answers, Freshness, Member, Observed, Pod, Queue, Revision};
pub use readers::PartitionState;
pub use step::{Cause, Decision, Plan, Question, Start, Step, Stop};
use weir_shared::condition::Why;

/// What to do about `observed`, or what must be found out first.
///
/// A plan made from the caches may only report. Any other is decided again on a fresher read.
pub fn plan<'a>(observed: &'a Observed, memory: &Memory, answers: &Answers) -> Decision<'a> {
    let decided = decide(observed, memory, answers);
    let needed = decided.as_ref().map_or(Freshness::Fresh, |plan| freshness_needed(observed, plan));
    match decided {
        _ if observed.freshness < needed => Decision::Ask(Question::Read(needed)),
        Ok(plan) => Decision::Act(Box::new(plan)),
        Err(question) => Decision::Ask(question),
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

fn freshness_needed(observed: &Observed, plan: &Plan) -> Freshness {
    if release::differ(observed.status.update_progress.as_ref(), plan.status.update_progress.as_ref()) {
        return Freshness::Fresh;
    }
    let needed = plan.steps.iter().map(|step| match step {
        Step::Status(..) => Freshness::Cached,
        Step::Start(_) => Freshness::Complete,
        _ => Freshness::Fresh,
    });
    needed.max().unwrap_or(Freshness::Cached)
}
