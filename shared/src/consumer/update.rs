//! The rules for a change to a SuperStreamConsumer.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value, json};

use super::{
    claims, delivery,
    pod_rules::containers,
    rules,
    spec::{PodSpecs, SuperStreamConsumerSpec},
    template_rules::PER_ROUTING_KEY,
};
use crate::{
    digest,
    draft::Draft,
    fault::{Findings, quote, some_of, word},
    object::Subject,
    pod_spec::PodSpec,
};

/// Compares the immutable fields by meaning. One that was stored invalid is free to be repaired.
pub(super) fn check(
    old: Subject,
    stored: &Draft<SuperStreamConsumerSpec>,
    new: Subject,
    spec: &SuperStreamConsumerSpec,
    findings: &mut Findings,
) {
    let unheard = &mut Findings::default();
    let mut forbid = |field: &str, was: Option<String>, is: Option<String>, way_out: &str| {
        if let Some((was, is)) = was.zip(is).filter(|(was, is)| was != is && stored.is_whole(field)) {
            findings.deny(field, format!("cannot change from {} to {}: {way_out}", quote(&was), quote(&is)));
        }
    };
    forbid(
        rules::REFERENCE,
        rules::stream(old, &stored.spec, unheard).map(|stream| stream.to_string()),
        rules::stream(new, spec, unheard).map(|stream| stream.to_string()),
        "its offsets belong to the first; create a new SuperStreamConsumer for that stream",
    );
    forbid(
        "spec.assignment",
        Some(format!("{:?}", stored.spec.assignment.unwrap_or_default())),
        Some(format!("{:?}", spec.assignment.unwrap_or_default())),
        "old and new pods would read side by side; delete this consumer, then create it anew with the same consumerName",
    );
    // Under StartNotChosen it has had no pod, and no offset.
    let is_name_in_use = old.status["predecessor"].is_null();
    forbid(
        "spec.consumerName",
        rules::consumer_name(old, &stored.spec, unheard).filter(|_| is_name_in_use),
        rules::consumer_name(new, spec, unheard),
        "the stored offsets would be lost; create a new SuperStreamConsumer with that name",
    );
    if let Some((was, is)) = stored.spec.consumer_pod_spec.as_ref().zip(spec.consumer_pod_spec.as_ref()) {
        warn_of_entries_left_behind(was, is, findings);
        warn_of_stripped_containers(was, is, findings);
    }
    warn_of_edited_claims(&stored.spec, spec, findings);
    warn_of_unchanged_program(&stored.spec, spec, findings);
    delivery::warn_of_letters_left_behind(&stored.spec, spec, findings);
}

/// A program either reads the stream or answers requests, so it has to change when `delivery` comes or goes.
fn warn_of_unchanged_program(
    was: &SuperStreamConsumerSpec,
    is: &SuperStreamConsumerSpec,
    findings: &mut Findings,
) {
    let risk = match (&was.delivery, &is.delivery) {
        (None, Some(_)) => {
            "is added while the pod specs stay the same, so the program and the sidecar may both read"
        }
        (Some(_), None) => "is removed while the pod specs stay the same, so nothing may read the stream",
        _ => return,
    };
    if was.consumer_pod_spec == is.consumer_pod_spec {
        findings.warn("spec.delivery", format_args!("{risk}: change the image in the same edit"));
    }
}

fn warn_of_entries_left_behind(was: &PodSpecs, is: &PodSpecs, findings: &mut Findings) {
    let entries = || is.per_routing_key.iter().flatten();
    let Some(old_default) = was.default.as_ref().filter(|_| entries().next().is_some()) else { return };
    let Some(new_default) = &is.default else {
        return findings.warn(
            "spec.consumerPodSpec.default",
            "is removed while perRoutingKey remains, so every other partition loses its pod",
        );
    };
    let new_images = images(new_default);
    let mut replaced = images(old_default);
    replaced.retain(|container, image| new_images.get(container).is_some_and(|new| new != image));
    if replaced.is_empty() {
        return;
    }
    let has_replaced =
        |spec: &PodSpec| images(spec).iter().any(|(container, image)| replaced.get(container) == Some(image));
    let was_entry =
        |key: &String| was.per_routing_key.as_ref().and_then(|it| it.get(key)).is_some_and(has_replaced);
    let keys = some_of(
        entries().filter(|(key, spec)| has_replaced(spec) && was_entry(key)).map(|(key, _)| word(key)),
    );
    if !keys.is_empty() {
        let remedy = "change it there too, or use overrides, which follow default";
        findings
            .warn(PER_ROUTING_KEY, format_args!("{keys} stays on the image that default has left: {remedy}"));
    }
}

/// A patch that sets only a container's image does this, where the tool that applies it does not merge lists.
fn warn_of_stripped_containers(was: &PodSpecs, is: &PodSpecs, findings: &mut Findings) {
    if let Some((old, new)) = was.default.as_ref().zip(is.default.as_ref()) {
        warn_if_stripped("spec.consumerPodSpec.default", old, new, findings);
    }
    for (key, new) in is.per_routing_key.iter().flatten() {
        if let Some(old) = was.per_routing_key.as_ref().and_then(|entries| entries.get(key)) {
            warn_if_stripped(&format!("{PER_ROUTING_KEY}[{}]", word(key)), old, new, findings);
        }
    }
}

fn warn_if_stripped(field: &str, old: &PodSpec, new: &PodSpec, findings: &mut Findings) {
    if old == new {
        return;
    }
    let before = settings(old);
    for (container, left) in settings(new) {
        if let Some(lost) = before.get(&container).filter(|lost| left.is_empty() && !lost.is_empty()) {
            let message = format!(
                "container {} keeps only its image, and loses {}. If a kustomize patch has replaced it, add Weir's \
                 component name-references",
                word(&container),
                some_of(lost)
            );
            findings.warn(field, message);
        }
    }
}

/// The fields that each container sets beside its name and its image, by its name.
fn settings(spec: &PodSpec) -> BTreeMap<String, Vec<String>> {
    let of = |container: &Value| {
        let fields = container.as_object()?.iter();
        let others =
            fields.filter(|(name, value)| !["name", "image"].contains(&name.as_str()) && !value.is_null());
        Some((container["name"].as_str()?.to_owned(), others.map(|(name, _)| word(name)).collect()))
    };
    containers(&spec.known_fields()).filter_map(of).collect()
}

/// By the names of their containers.
fn images(spec: &PodSpec) -> HashMap<String, String> {
    let text = |value: &Value| value.as_str().map(str::to_owned);
    containers(&spec.known_fields()).filter_map(|it| text(&it["name"]).zip(text(&it["image"]))).collect()
}

fn warn_of_edited_claims(
    was: &SuperStreamConsumerSpec,
    is: &SuperStreamConsumerSpec,
    findings: &mut Findings,
) {
    let [before, after] = [was, is].map(|spec| claims::templates(spec, &mut Findings::default()));
    for (name, template) in &after {
        if before
            .get(name)
            .is_some_and(|old| digest::of_json(&json!(old)) != digest::of_json(&json!(template)))
        {
            let message = format!(
                "the edit of {} reaches only claims that are made later: patch the existing ones",
                quote(name)
            );
            findings.warn(claims::FIELD, message);
        }
    }
}
