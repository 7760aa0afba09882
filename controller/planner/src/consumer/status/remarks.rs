//! What is added to the message of `Ready`, as it is worth knowing and changes no condition.

use weir_shared::{
    consumer::SourceStatus,
    fault::{Fault, counted, quote},
    naming::PROMOTE_ANNOTATION,
};

use super::{barrier, held, pods::stuck_terminating, stages::Stages};
use crate::consumer::{observe::partition::Duty, scale};

pub(super) fn all(stages: &Stages) -> Vec<String> {
    let Stages { cx, desired, owned, .. } = *stages;
    let mut remarks = Vec::from_iter(held::suspended_keys(cx.consumer, cx.topology));
    remarks.extend(cx.consumer.unmatched_keys(&cx.topology.routing_keys).into_iter().map(unmatched_key));
    remarks.extend(desired.sources.iter().filter_map(unreadable));
    remarks.extend(stray_promotion(stages));
    remarks.extend(barrier::stray_skip(cx.snapshot));
    remarks.extend(left_to_delete(stages));
    remarks.extend(dropped_fields(stages));
    remarks.extend(refused_claim(stages));
    remarks.extend(stuck_terminating(cx.pods().own(), cx.clock).map(|why| why.message));
    remarks.extend(
        cx.memory.zones_failure.iter().map(|failure| format!("the last scale-in ignored zones: {failure}")),
    );
    remarks.extend(
        stages.letters.obstacle.iter().map(|cause| format!("the dead letters cannot be counted: {cause}")),
    );
    remarks.extend(awake(stages));
    remarks.extend_from_slice(&owned.remarks);
    remarks
}

fn unmatched_key(Fault { field, message }: Fault) -> String {
    let prefixes = ["spec.consumerPodSpec.", "spec.updateStrategy.", "spec."];
    let short = prefixes.iter().find_map(|prefix| field.strip_prefix(prefix));
    format!("{} {message}", short.unwrap_or(&field))
}

/// Why a consumer that may sleep does not.
fn awake(stages: &Stages) -> Option<String> {
    if !stages.cx.assigner.may_sleep() || stages.observed.duty == Duty::Asleep {
        return None;
    }
    Some(match scale::obstacle_to_sleep(stages.cx, stages.desired, stages.observed) {
        Some(obstacle) => format!("it stays awake, as {obstacle}"),
        None => "it sleeps once no message has waited for the quiet window".to_owned(),
    })
}

pub(crate) fn unreadable(SourceStatus { kind, name, problem, .. }: &SourceStatus) -> Option<String> {
    Some(format!("restartOn cannot read {kind} {name}, and restarts no pod for it: {}", problem.as_ref()?))
}

fn stray_promotion(stages: &Stages) -> Option<String> {
    let (value, release) = (stages.cx.snapshot.promote.as_ref()?, &stages.rollout.record.id);
    (value != release).then(|| {
        format!(
            "{PROMOTE_ANNOTATION} holds {}, and promotes nothing, as the release is {release}",
            quote(value)
        )
    })
}

fn dropped_fields(stages: &Stages) -> Option<String> {
    let (pod, fields) =
        stages.slots().find_map(|slot| Some((slot.pod?, slot.pod?.dropped_fields.as_ref()?)))?;
    Some(format!(
        "the API server has dropped {fields} from pod {}: check the spelling, the cluster's version and feature gates, \
         and its mutating policies",
        pod.name
    ))
}

fn refused_claim(stages: &Stages) -> Option<String> {
    let mut unscheduled = stages.slots().filter_map(|slot| slot.live_pod()).filter(|pod| pod.node.is_none());
    let (pod, refusal) =
        unscheduled.find_map(|pod| Some((pod, stages.cx.memory.refused_claims.get(&pod.number)?)))?;
    Some(format!("Weir cannot make a claim of pod {} again: {refusal}", pod.name))
}

fn left_to_delete(stages: &Stages) -> Option<String> {
    let outdated = stages.slots().filter(|slot| slot.is_outdated()).count();
    (outdated > 0 && !stages.cx.consumer.strategy.rolls())
        .then(|| format!("{} outdated, which OnDelete leaves for you to delete", counted(outdated, "pod")))
}
