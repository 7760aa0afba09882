//! The rules for a SuperStreamConsumer on its own.

use std::collections::BTreeSet;

use super::{
    availability, canary, delivery, progress, restart_on, scaling, service,
    spec::{AssignmentKind, StartFrom, SuperStreamConsumerSpec},
    template_rules,
    validated::{Consumer, SUSPENDED_KEYS},
};
use crate::{
    fault::{Findings, quote},
    naming::{check_broker_name, check_key_list, check_namespace, check_object_name},
    object::{ObjectKey, Subject},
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
    let template = template_rules::read(spec, subject, findings);
    let assignment = scaling::assignment(spec, &template, findings);
    let strategy = availability::strategy(spec, findings);
    availability::warn_of_short_deadline(&strategy, assignment, findings);
    let canary = canary::canary(spec, findings).filter(|_| strategy.rolls());
    let restart_on = restart_on::sources(spec, findings);
    let budget = availability::budget(spec, assignment, findings);
    let service = service::ports(subject, spec, findings);
    let progress = progress::progress(spec, findings);
    delivery::check(spec, &template, progress, findings);
    delivery::check_fit(spec, subject.namespace, (stream.as_ref(), consumer_name.as_ref()), findings);
    let suspended_routing_keys = suspended_keys(spec, findings);
    Some(Consumer {
        stream: stream?,
        consumer_name: consumer_name?,
        suspend: spec.suspend.unwrap_or(false),
        suspended_routing_keys,
        start_from: spec.start_from.or(progress.is_none().then_some(StartFrom::Program)),
        assignment,
        template,
        restart_on,
        strategy,
        canary,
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

fn suspended_keys(spec: &SuperStreamConsumerSpec, findings: &mut Findings) -> BTreeSet<String> {
    let keys = spec.suspended_routing_keys.clone().unwrap_or_default();
    if spec.assignment == Some(AssignmentKind::Balanced) && !keys.is_empty() {
        findings.deny(
            SUSPENDED_KEYS,
            "is for PerPartition, as any Balanced pod may read any partition: set suspend instead",
        );
    }
    check_key_list(SUSPENDED_KEYS, &keys, findings);
    keys.into_iter().collect()
}

pub(super) fn stream(
    subject: Subject,
    spec: &SuperStreamConsumerSpec,
    findings: &mut Findings,
) -> Option<ObjectKey> {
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
    Some(ObjectKey::new(namespace?, name))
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
