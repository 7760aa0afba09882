//! What is added to the message of `Ready`, as it is worth knowing and changes no condition.

use weir_shared::{
    consumer::SourceStatus,
    fault::{Fault, counted, quote},
    naming::PROMOTE_ANNOTATION,
};

use super::{held, situation::Situation};

/// `stuck` tells of the pods that are stuck terminating.
pub(crate) fn all(it: &Situation, stuck: Option<String>) -> Vec<String> {
    let unmatched = |Fault { field, message }| {
        let short = ["spec.consumerPodSpec.", "spec.updateStrategy.", "spec."]
            .iter()
            .find_map(|it| field.strip_prefix(it));
        format!("{} {message}", short.unwrap_or(&field))
    };
    let mut remarks = Vec::from_iter(held::suspended_keys(it.consumer, it.topology));
    remarks.extend(it.consumer.unmatched_keys(&it.topology.routing_keys).into_iter().map(unmatched));
    remarks.extend(it.sources.iter().filter_map(unreadable));
    let zones = it.zones_failure.map(|failure| format!("the last scale-in ignored zones: {failure}"));
    remarks.extend(
        [
            stray_promotion(it),
            it.stray_skip.clone(),
            left_to_delete(it),
            dropped_fields(it),
            refused_claim(it),
            stuck,
            zones,
            it.awake.clone(),
        ]
        .into_iter()
        .flatten(),
    );
    remarks.extend_from_slice(it.owned_remarks);
    remarks
}

pub(crate) fn unreadable(SourceStatus { kind, name, problem, .. }: &SourceStatus) -> Option<String> {
    Some(format!("restartOn cannot read {kind} {name}, and restarts no pod for it: {}", problem.as_ref()?))
}

fn stray_promotion(it: &Situation) -> Option<String> {
    let (value, release) = (it.promote?, it.release.id());
    (value != release).then(|| {
        format!(
            "{PROMOTE_ANNOTATION} holds {}, and promotes nothing, as the release is {release}",
            quote(value)
        )
    })
}

fn dropped_fields(it: &Situation) -> Option<String> {
    let (pod, fields) = it.slots().find_map(|slot| Some((slot.pod?, slot.pod?.dropped_fields.as_ref()?)))?;
    Some(format!(
        "the API server has dropped {fields} from pod {}: check the spelling, the cluster's version and feature gates, \
         and its mutating policies",
        pod.name
    ))
}

fn refused_claim(it: &Situation) -> Option<String> {
    let mut unscheduled = it.slots().filter_map(|slot| slot.live_pod()).filter(|pod| pod.node.is_none());
    let (pod, refusal) = unscheduled.find_map(|pod| Some((pod, it.refused_claims.get(&pod.number)?)))?;
    Some(format!("Weir cannot make a claim of pod {} again: {refusal}", pod.name))
}

fn left_to_delete(it: &Situation) -> Option<String> {
    let outdated = it.slots().filter(|slot| slot.is_outdated()).count();
    (outdated > 0 && !it.consumer.strategy.rolls())
        .then(|| format!("{} outdated, which OnDelete leaves for you to delete", counted(outdated, "pod")))
}
