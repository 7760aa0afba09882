//! Puts a decision into its former shape. The decision borrows from a copy of `observed`, and its former shape
//! from `observed` itself, so each borrowed part is looked up there again.

use weir_planner::{
    plan::{self as current, LastGood, StopCause, Write},
    progress::reading::Reading,
    requeue::Requeue,
    snapshot::Freshness,
};
use weir_shared::{consumer::Revisions, event::Event};

use super::{
    inputs::Observed,
    outputs::{Cause, Decision, Plan, Question, Start, Step, Stop},
};
use crate::notice::Notice;

pub fn decision<'a>(decision: current::Decision, observed: &'a Observed) -> Decision<'a> {
    match decision {
        current::Decision::Ask(asked) => Decision::Ask(question(asked, observed)),
        current::Decision::Act(decided) => Decision::Act(Box::new(plan(*decided, observed))),
    }
}

fn question<'a>(question: current::Question, observed: &'a Observed) -> Question<'a> {
    match question {
        current::Question::Read(freshness) => Question::Read(freshness),
        current::Question::MarkedRead(_) => Question::Read(Freshness::Fresh),
        current::Question::DryRuns(starts) => {
            Question::DryRuns(starts.iter().filter_map(|it| start(it, observed)).collect())
        }
        current::Question::Zones(nodes) => {
            let known = || observed.pods.iter().filter_map(|pod| pod.node.as_deref());
            Question::Zones(nodes.into_iter().filter_map(|node| known().find(|it| *it == node)).collect())
        }
    }
}

fn plan<'a>(plan: current::Plan, observed: &'a Observed) -> Plan<'a> {
    // The former planner also asked to be run again when the reading went stale.
    let stale = match observed.reading {
        Reading::Taken { stale_at, .. } if plan.phase.is_some() => Requeue::if_ahead(stale_at, observed.now),
        _ => Requeue::Never,
    };
    let wake_at = match plan.requeue.min(stale) {
        Requeue::At(moment) => Some(moment),
        Requeue::Never => None,
    };
    let steps = plan.writes.in_order().filter_map(|write| step(write, observed)).collect();
    Plan { steps, status: plan.status, partitions: plan.partitions, calm: plan.stabilization, wake_at }
}

fn step<'a>(write: Write, observed: &'a Observed) -> Option<Step<'a>> {
    Some(match write {
        // The former planner adopted nothing.
        Write::Adopt(_) | Write::SaveRevision(LastGood { is_copy: true, .. }) => return None,
        Write::Queue(queue) => Step::Enqueue(queue.clone()),
        Write::DeleteRevision(name) => {
            Step::ForgetRevision(&observed.revisions.iter().find(|it| it.name == name)?.name)
        }
        Write::SaveRevision(good) => {
            Step::KeepRevision { template: &observed.spec.as_ref().ok()?.template, serial: good.serial }
        }
        Write::Status(update) => {
            Step::Status(Box::new(update.status.clone()), update.events.iter().map(notice).collect())
        }
        Write::Stop(stop) => {
            let pod = observed.own_pods().find(|pod| pod.number == stop.pod.number)?;
            Step::Stop(Stop { pod, cause: cause(&stop.cause) })
        }
        Write::Start(started) => Step::Start(start(started, observed)?),
        Write::Owned(update) => Step::Companion(update.kind, update.spec.clone()),
        Write::Scale(scale) => Step::Scale { replicas: scale.replicas, why: scale.cause.to_string() },
    })
}

fn start<'a>(start: &current::Start, observed: &'a Observed) -> Option<Start<'a>> {
    let (consumer, topology) = (observed.spec.as_ref().ok()?, observed.topology.as_ref().ok()?);
    let template = match start.cause {
        current::StartCause::AwaitsRelease => observed.last_good()?,
        current::StartCause::Moved | current::StartCause::Empty => &consumer.template,
    };
    let revisions = Revisions::new(template, topology);
    let template = match start.template.routing_key {
        Some(_) => revisions.for_partition(start.number as usize),
        None => revisions.for_balanced(),
    };
    Some(Start { number: start.number, template: template? })
}

fn cause(cause: &StopCause) -> Cause {
    match cause {
        StopCause::Outdated(_) | StopCause::Renewal(_) | StopCause::Restart(_) => Cause::Update,
        StopCause::Finished => Cause::Finished,
        StopCause::Surplus => Cause::Surplus,
        StopCause::WrongPartition => Cause::WrongPartition,
        StopCause::Held(_) => Cause::Suspend,
    }
}

fn notice(event: &Event) -> Notice {
    Notice { is_warning: event.is_warning, ..Notice::normal(event.reason.as_ref(), &event.message) }
}
