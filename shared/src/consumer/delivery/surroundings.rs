//! Whether the rest of the spec leaves room for the sidecar.

use serde_json::Value;

use super::settings::{Delivery, FIELD};
use crate::{
    consumer::{
        overrides,
        pod_rules::{containers, items, volumes},
        progress::Progress,
        spec::SuperStreamConsumerSpec,
        template::Template,
        template_rules::PER_ROUTING_KEY,
    },
    fault::{Fault, Findings, word},
    pod_spec::PodSpec,
    sidecar::{CONTAINER, CONTROL_VOLUME, LOGIN_VOLUME, MAX_DRAIN},
    units::Scalar,
};

const DEFAULT_GRACE_SECONDS: u64 = 30;

pub(crate) fn check(
    spec: &SuperStreamConsumerSpec,
    template: &Template,
    progress: Option<Progress>,
    findings: &mut Findings,
) {
    let Some(delivery) = spec.delivery.as_ref().and_then(|written| Delivery::read(written, findings)) else {
        return;
    };
    check_pod_specs(&delivery, template, findings);
    for name in [LOGIN_VOLUME, CONTROL_VOLUME].into_iter().filter(|name| template.claims.contains_key(*name))
    {
        findings
            .deny("spec.volumeClaimTemplates", format_args!("{name} is a volume of the sidecar: rename it"));
    }
    warn_of_exposed_handler(spec, delivery.port, findings);
    let seconds = delivery.timeout.as_secs();
    if let Some(stuck_after) = progress.map(|it| it.stuck_after.as_secs()).filter(|it| *it < seconds as i64)
        && spec.delivery.as_ref().is_some_and(|written| written.timeout_seconds.is_some())
    {
        findings.warn(
            format_args!("{FIELD}.timeoutSeconds"),
            format_args!(
                "a request may take {seconds} s, and its partition is Stuck after {stuck_after}: raise \
                 progress.stuckAfterSeconds"
            ),
        );
    }
}

fn check_pod_specs(delivery: &Delivery, template: &Template, findings: &mut Findings) {
    let default = template.default.iter().map(|spec| ("spec.consumerPodSpec.default".to_owned(), spec));
    let of_keys = template
        .per_routing_key
        .iter()
        .map(|(key, spec)| (format!("{PER_ROUTING_KEY}[{}]", word(key)), spec));
    let mut reported = Vec::new();
    for (place, spec) in default.chain(of_keys) {
        let found = review(delivery, spec);
        reported.extend(found.faults.iter().chain(&found.warnings).cloned());
        report(found, findings, |Fault { field, message }| (format!("{place}.{field}"), message));
    }
    for spec in template.merged_specs.values() {
        let mut found = review(delivery, spec);
        found.faults.retain(|fault| !reported.contains(fault));
        found.warnings.retain(|warning| !reported.contains(warning));
        reported.extend(found.faults.iter().chain(&found.warnings).cloned());
        report(found, findings, |fault| (overrides::FIELD.to_owned(), format!("once merged, spec.{fault}")));
    }
}

fn report(found: Findings, findings: &mut Findings, place: impl Fn(Fault) -> (String, String)) {
    for (field, message) in found.faults.into_iter().map(&place) {
        findings.deny(field, message);
    }
    for (field, message) in found.warnings.into_iter().map(&place) {
        findings.warn(field, message);
    }
}

/// The fields are named from the pod spec down.
fn review(delivery: &Delivery, spec: &PodSpec) -> Findings {
    let (spec, mut found) = (spec.known_fields(), Findings::default());
    if spec["hostNetwork"] == true {
        found.deny(
            "hostNetwork",
            "true would let delivery post to any program on the node that has the handler's port: remove it",
        );
    }
    for list in ["containers", "initContainers"] {
        if items(&spec[list]).iter().any(|container| container["name"] == CONTAINER) {
            found.deny(
                list,
                format_args!("{CONTAINER} is the name of delivery's sidecar: rename the container"),
            );
        }
    }
    for name in volumes(&spec).filter(|name| [LOGIN_VOLUME, CONTROL_VOLUME].contains(name)) {
        found.deny("volumes", format_args!("{name} is a volume of delivery's sidecar: rename it"));
    }
    let is_taken = |port: &Value| port["containerPort"] == delivery.metrics_port;
    if containers(&spec).any(|container| items(&container["ports"]).iter().any(is_taken)) {
        found.deny(
            "containers",
            format_args!(
                "port {} is where the sidecar serves its metrics: set delivery.metricsPort to another",
                delivery.metrics_port
            ),
        );
    }
    let grace = spec["terminationGracePeriodSeconds"].as_u64().unwrap_or(DEFAULT_GRACE_SECONDS);
    let wait = delivery.timeout.min(MAX_DRAIN).as_secs();
    if grace <= wait {
        found.warn(
            "terminationGracePeriodSeconds",
            format_args!(
                "a stop waits up to {wait} s for a request, and the pod is killed after {grace}, which repeats that \
                 message: write {} or more, or lower delivery.timeoutSeconds",
                wait + 5
            ),
        );
    }
    found
}

fn warn_of_exposed_handler(spec: &SuperStreamConsumerSpec, port: u16, findings: &mut Findings) {
    let served = spec.service.iter().flat_map(|service| service.ports.iter().flatten());
    let mut targets =
        served.filter_map(|it| it.target_port.clone().or(Some(Scalar::Number(it.port?.into()))));
    if targets.any(|target| target == Scalar::Number(port.into())) {
        findings.warn(
            "spec.service.ports",
            format_args!(
                "{port} is the handler's port, so anyone in the cluster could post it a message: serve the rest on \
                 another port"
            ),
        );
    }
}
