//! The rules for what the pods run.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{
    claims, overrides,
    pod_spec::{self, unpack_pod_spec},
    spec::{AssignmentKind, SuperStreamConsumerSpec},
    template::Template,
};
use crate::{
    fault::{Findings, quote, word},
    metadata::{check_for_dependents, check_uncreated},
};

pub(super) const PER_ROUTING_KEY: &str = "spec.consumerPodSpec.perRoutingKey";

/// `written` is the spec that `spec` was drafted from.
pub(super) fn read(spec: &SuperStreamConsumerSpec, written: &Value, findings: &mut Findings) -> Template {
    let assignment = spec.assignment.unwrap_or_default();
    let specs = spec.consumer_pod_spec.clone().unwrap_or_default();
    let (per_routing_key, overrides) =
        (specs.per_routing_key.unwrap_or_default(), specs.overrides.unwrap_or_default());
    let claims = claims::templates(spec, findings);
    match &specs.default {
        Some(default) => {
            pod_spec::check(&default.0, "spec.consumerPodSpec.default", assignment, &claims, findings)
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
        pod_spec::check(&spec.0, &field, assignment, &claims, findings);
    }
    let metadata = spec.pod_metadata.clone().unwrap_or_default();
    check_uncreated("spec.podMetadata", metadata.creation_timestamp.as_deref(), findings);
    let (labels, annotations) =
        (metadata.labels.unwrap_or_default(), metadata.annotations.unwrap_or_default());
    check_for_dependents("spec.podMetadata", &labels, &annotations, findings);
    let mut template = Template {
        default: specs.default.map(|spec| spec.0),
        per_routing_key: per_routing_key.into_iter().map(|(key, spec)| (key, spec.0)).collect(),
        labels,
        annotations,
        claims,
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
        pod_spec::used_volumes(&unpack_pod_spec(spec)).for_each(|name| _ = unused.remove(name));
    }
    for name in unused {
        findings.warn(
            claims::FIELD,
            format_args!("{} is mounted by no container: add it to volumeMounts", quote(name)),
        );
    }
}
