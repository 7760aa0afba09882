//! `Ready`, `Reconciling` and `Stalled`: of all that the concerns have to say, what matters most.

use weir_shared::{
    condition::{self, ConditionType::Reconciling, Verdict, Why},
    fault::counted,
    naming::{CONSUMER_ANNOTATION, PARTITION_ANNOTATION, REVISION_LABEL, pod_name},
    reason::Reason,
};

use super::{
    advancing::Progress, barrier, conditions::Readiness, held, pods::stuck_terminating, remarks, rollout,
    stages::Stages, suspension,
};
use crate::consumer::{input::Refusal, observe::partition::Duty, rollout::state::State, slot::Slot};

pub(super) fn review(stages: &Stages, progress: &Progress) -> Readiness {
    let Stages { cx, observed, owned, .. } = *stages;
    if observed.duty == Duty::Suspended {
        return suspension::readiness(cx.snapshot, cx.clock);
    }
    let concerns = Concerns {
        stages,
        hold: held::awaited(cx, &observed.holds).or_else(|| cx.letters.trouble.clone()),
        barrier: barrier::awaited(cx, &observed.holds),
    };
    // A stuck pod stalls the consumer only if it keeps a slot from being filled.
    let in_the_way = stages.slots().filter_map(|slot| slot.pod.or(slot.blocker));
    let blocking = stuck_terminating(in_the_way, cx.clock);
    let stalled = refused(stages)
        .or(blocking)
        .or_else(|| concerns.hold.clone().filter(held::is_stalling))
        .or_else(|| rollout::stalled(stages, progress))
        .or_else(|| owned.refused.clone());

    let reconciling = concerns.reconciling(progress).or_else(|| concerns.barrier.clone());
    let Verdict { status, why } = concerns.ready(reconciling.as_ref(), progress);
    let barrier = concerns.barrier.filter(|barrier| barrier.reason != why.reason);
    let mut parts = vec![why.message];
    parts.extend(barrier.map(|barrier| barrier.message));
    parts.extend(remarks::all(stages));
    let ready = Verdict { status, why: Why::new(why.reason, parts.join("; ")) };
    Readiness { ready, reconciling, stalled, suspended: None }
}

struct Concerns<'s> {
    stages: &'s Stages<'s>,
    /// One that keeps the consumer from being Ready.
    hold: Option<Why>,
    /// A barrier may hold for hours, so it must hide nothing else that there is to say.
    barrier: Option<Why>,
}

impl Concerns<'_> {
    /// The barrier, if nothing else keeps the consumer from being whole. A rollout may have to wait for it too.
    fn only_barrier(&self) -> Option<&Why> {
        let is_at_rest = matches!(self.stages.rollout.state, State::Complete | State::Held)
            && self.stages.observed.layout.surplus.is_empty()
            && self.stages.slots().all(Slot::is_ready);
        if is_at_rest { self.barrier.as_ref() } else { None }
    }

    fn reconciling(&self, progress: &Progress) -> Option<Why> {
        let stages = self.stages;
        if self.hold.is_some() || stages.is_all_held() || self.only_barrier().is_some() {
            return self.hold.clone();
        }
        if let Some(why) = rollout::reconciling(stages, progress) {
            return Some(why);
        }
        let total = stages.slots().len();
        let was_scaling = condition::reason(stages.stored_conditions(), Reconciling) == Some(Reason::Scaling)
            || usize::try_from(stages.cx.snapshot.status.desired_replicas) != Ok(total);
        let is_scaling = !stages.observed.layout.surplus.is_empty()
            || stages.rollout.is_open()
            || (was_scaling && !stages.slots().all(Slot::is_ready));
        is_scaling.then(|| Why::new(Reason::Scaling, format!("scaling to {}", counted(total, "pod"))))
    }

    fn ready(&self, reconciling: Option<&Why>, progress: &Progress) -> Verdict {
        let stages = self.stages;
        let Stages { cx, observed, .. } = *stages;
        if let Some(why) = &self.hold {
            return Verdict::no(why.clone());
        }
        let held = observed.layout.held.iter().map(|held| &held.slot);
        let unread = cx.assigner.unread(cx.consumer, cx.topology, &observed.layout.slots, held);
        if let (Some(why), None) = (self.only_barrier(), &unread) {
            return Verdict::yes(why.clone());
        }
        if stages.is_all_held() {
            return Verdict::yes(Why::new(Reason::Suspended, "every partition is suspended"));
        }
        if observed.duty == Duty::Asleep {
            let message = "every partition is caught up, so no pod runs until the next message";
            return Verdict::yes(Why::new(Reason::Idle, message));
        }
        if let Some(message) = unread {
            return Verdict::no(Why::new(Reason::PartitionsUnread, message));
        }
        match reconciling {
            Some(why) if matches!(why.reason, Reason::Paused | Reason::CanaryHolding) => {
                Verdict::no(why.clone())
            }
            Some(why) if rollout::is_updating(stages) => {
                Verdict::no(Why::new(Reason::Updating, &why.message))
            }
            _ if !stages.slots().all(Slot::is_ready) || stages.rollout.is_open() => {
                Verdict::no(Why::new(Reason::PodsNotReady, rollout::unavailable(stages, progress)))
            }
            _ => Verdict::yes(Why::new(
                Reason::PodsReady,
                format!("{0} of {0} pods are Ready", stages.slots().len()),
            )),
        }
    }
}

fn refused(stages: &Stages) -> Option<Why> {
    if let Some((number, Refusal::Rejected(message))) = &stages.replacements.rejection {
        let pod = pod_name(stages.cx.name(), *number);
        let mut pods = stages.cx.pods().own();
        if pods.any(|pod| pod.number == *number && pod.revision.is_empty()) {
            let message = format!(
                "pod {pod} has lost its label {REVISION_LABEL}, so Weir cannot tell which spec it runs, and stops no pod: {message}"
            );
            return Some(Why::new(Reason::PodMutated, message));
        }
        let message = format!(
            "no pod is stopped, as the API server refuses the new {pod}; correct the spec: {message}"
        );
        return Some(Why::new(Reason::PodSpecRejected, message));
    }
    let (number, refusal) = stages.refusal()?;
    let pod = pod_name(stages.cx.name(), *number);
    Some(match refusal {
        Refusal::Rejected(message) => Why::new(
            Reason::PodSpecRejected,
            format!("the API server refuses pod {pod}; Weir keeps trying: {message}"),
        ),
        Refusal::ClaimTaken(claim) => Why::new(
            Reason::NameConflict,
            format!(
                "PersistentVolumeClaim {claim} is not marked as its partition's, and may hold another's data: rename \
                     the template, or correct the claim's annotations {CONSUMER_ANNOTATION} and {PARTITION_ANNOTATION}"
            ),
        ),
        Refusal::NameTaken => Why::new(
            Reason::NameConflict,
            format!(
                "pod {pod} exists and is not this consumer's, so Weir leaves it alone: delete it, or rename the consumer"
            ),
        ),
    })
}
