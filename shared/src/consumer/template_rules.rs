//! The rules for what the pods run.

use std::collections::BTreeSet;

use super::{
    claims, overrides, pod_rules,
    spec::{AssignmentKind, SuperStreamConsumerSpec},
    template::Template,
};
use crate::{
    fault::{Findings, quote, word},
    metadata::{check_for_dependents, check_uncreated},
    object::Subject,
};

pub(super) const PER_ROUTING_KEY: &str = "spec.consumerPodSpec.perRoutingKey";

/// `written` is what `spec` was drafted from.
pub(super) fn read(spec: &SuperStreamConsumerSpec, written: Subject, findings: &mut Findings) -> Template {
    let assignment = spec.assignment.unwrap_or_default();
    let specs = spec.consumer_pod_spec.clone().unwrap_or_default();
    let (per_routing_key, overrides) =
        (specs.per_routing_key.unwrap_or_default(), specs.overrides.unwrap_or_default());
    let claims = claims::templates(spec, findings);
    match &specs.default {
        Some(default) => {
            pod_rules::check(default, "spec.consumerPodSpec.default", assignment, &claims, findings)
        }
        None if per_routing_key.is_empty() => {
            findings.deny("spec.consumerPodSpec", "holds no pod spec: set default.containers");
        }
        None => {}
    }
    for (field, is_empty) in
        [(PER_ROUTING_KEY, per_routing_key.is_empty()), (overrides::FIELD, overrides.is_empty())]
    {
        if assignment == AssignmentKind::Balanced && !is_empty {
            findings.deny(field, "is for PerPartition, as Balanced pods are all alike: keep only default");
        }
    }
    for (key, spec) in &per_routing_key {
        let field = format!("{PER_ROUTING_KEY}[{}]", word(key));
        if key == "true" || key == "false" {
            findings.warn(
                &field,
                "YAML reads an unquoted y, n, yes, no, on or off as this; put the key in quotes",
            );
        }
        pod_rules::check(spec, &field, assignment, &claims, findings);
    }
    let metadata = spec.pod_metadata.clone().unwrap_or_default();
    check_uncreated("spec.podMetadata", metadata.creation_timestamp.as_deref(), findings);
    let (labels, annotations) =
        (metadata.labels.unwrap_or_default(), metadata.annotations.unwrap_or_default());
    check_for_dependents("spec.podMetadata", &labels, &annotations, findings);
    let mut template = Template {
        default: specs.default,
        per_routing_key,
        labels,
        annotations,
        claims,
        delivery: spec.delivery.clone(),
        ..Template::default()
    };
    overrides::apply(&overrides, written, &mut template, findings);
    warn_of_unused_claims(&template, findings);
    template
}

fn warn_of_unused_claims(template: &Template, findings: &mut Findings) {
    let mut unused = BTreeSet::from_iter(template.claims.keys().map(String::as_str));
    for spec in
        template.default.iter().chain(template.per_routing_key.values()).chain(template.merged_specs.values())
    {
        if unused.is_empty() {
            return;
        }
        pod_rules::used_volumes(&spec.known_fields()).for_each(|name| _ = unused.remove(name));
    }
    for name in unused {
        findings.warn(
            claims::FIELD,
            format_args!("{} is mounted by no container: add it to volumeMounts", quote(name)),
        );
    }
}
