//! The rules for a SuperStreamConsumer on its own.

use super::{
    availability, pod_spec, progress, scaling, service,
    spec::{AssignmentKind, SuperStreamConsumerSpec},
    template::Template,
    validated::Consumer,
};
use crate::{
    fault::{Findings, quote, word},
    metadata::{check_annotations, check_labels},
    naming::{check_broker_name, check_namespace, check_object_name, is_reserved},
    object::{Address, Subject},
};

pub(super) const REFERENCE: &str = "spec.superStreamReference";

/// The consumer, which is only sound if `findings` gained no fault.
pub(super) fn read(
    subject: Subject,
    spec: &SuperStreamConsumerSpec,
    findings: &mut Findings,
) -> Option<Consumer> {
    check_name(subject, findings);
    let stream = stream(subject, spec, findings);
    let consumer_name = consumer_name(subject, spec, findings);
    let template = template(spec, findings);
    let assignment = scaling::assignment(spec, &template, findings);
    let strategy = availability::strategy(spec, findings);
    let budget = availability::budget(spec, assignment, findings);
    let service = service::ports(subject, spec, findings);
    let progress = progress::progress(spec, findings);
    Some(Consumer {
        stream: stream?,
        consumer_name: consumer_name?,
        suspend: spec.suspend.unwrap_or(false),
        assignment,
        template,
        strategy,
        budget,
        service,
        progress,
    })
}

fn check_name(subject: Subject, findings: &mut Findings) {
    if let Some(name) = subject.name.filter(|name| name.len() > 63) {
        let problem = "characters, and the label that marks its pods holds 63: shorten it";
        findings.deny("metadata.name", format!("{} has {} {problem}", quote(name), name.len()));
    }
}

pub(super) fn stream(
    subject: Subject,
    spec: &SuperStreamConsumerSpec,
    findings: &mut Findings,
) -> Option<Address> {
    let reference = spec.super_stream_reference.clone().unwrap_or_default();
    let namespace = match reference.namespace.filter(|namespace| !namespace.is_empty()) {
        Some(other) => {
            findings.accept(format!("{REFERENCE}.namespace"), check_namespace(&other)).map(|()| other)
        }
        None => Some(subject.namespace.to_owned()),
    };
    let name = reference.name.ok_or_else(|| "is missing: name the SuperStream to read".to_owned());
    let name = name.and_then(|name| check_object_name(&name).map(|()| name));
    let name = findings.accept(format_args!("{REFERENCE}.name"), name)?;
    Some(Address::new(namespace?, name))
}

pub(super) fn consumer_name(
    subject: Subject,
    spec: &SuperStreamConsumerSpec,
    findings: &mut Findings,
) -> Option<String> {
    match &spec.consumer_name {
        Some(name) => findings.accept("spec.consumerName", check_broker_name(name)).map(|()| name.clone()),
        None => Some(format!("{}.{}", subject.namespace, subject.name?)),
    }
}

fn template(spec: &SuperStreamConsumerSpec, findings: &mut Findings) -> Template {
    let assignment = spec.assignment.unwrap_or_default();
    let specs = spec.consumer_pod_spec.clone().unwrap_or_default();
    let per_routing_key = specs.per_routing_key.unwrap_or_default();
    match &specs.default {
        Some(default) => pod_spec::check(&default.0, "spec.consumerPodSpec.default", assignment, findings),
        None if per_routing_key.is_empty() => {
            findings.deny("spec.consumerPodSpec", "holds no pod spec: set default.containers");
        }
        None => {}
    }
    if assignment == AssignmentKind::Balanced && !per_routing_key.is_empty() {
        let message = "is for PerPartition, as Balanced pods are all alike: keep only default";
        findings.deny("spec.consumerPodSpec.perRoutingKey", message);
    }
    for (key, spec) in &per_routing_key {
        let field = format!("spec.consumerPodSpec.perRoutingKey[{}]", word(key));
        if key == "true" || key == "false" {
            findings.warn(
                &field,
                "YAML reads an unquoted y, n, yes, no, on or off as this; put the key in quotes",
            );
        }
        pod_spec::check(&spec.0, &field, assignment, findings);
    }
    let metadata = spec.pod_metadata.clone().unwrap_or_default();
    let (labels, annotations) =
        (metadata.labels.unwrap_or_default(), metadata.annotations.unwrap_or_default());
    check_labels("spec.podMetadata.labels", &labels, findings);
    check_annotations("spec.podMetadata.annotations", &annotations, findings);
    for (field, keys) in [("labels", labels.keys()), ("annotations", annotations.keys())] {
        for key in keys.filter(|key| is_reserved(key)) {
            let field = format_args!("spec.podMetadata.{field}[{}]", word(key));
            findings.deny(field, format_args!("{} is one of Weir's own: choose another key", quote(key)));
        }
    }
    Template {
        default: specs.default.map(|spec| spec.0),
        per_routing_key: per_routing_key.into_iter().map(|(key, spec)| (key, spec.0)).collect(),
        labels,
        annotations,
    }
}
