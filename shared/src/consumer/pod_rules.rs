//! Whether a pod spec can be a pod. The API server has the last word, in a dry run before each update.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

use super::{spec::AssignmentKind, template::ClaimTemplate};
use crate::{
    fault::{Findings, is_within, not_a_choice, quote},
    naming::is_dns_label,
    pod_spec::{PodSpec, SHAPE},
};

pub(super) fn check(
    spec: &PodSpec,
    field: &str,
    assignment: AssignmentKind,
    claims: &BTreeMap<String, ClaimTemplate>,
    findings: &mut Findings,
) {
    let mut spec = spec.known_fields();
    let mismatches = if SHAPE.fits(&spec) { Default::default() } else { SHAPE.conform(&mut spec, field) };
    for fault in mismatches.findings.faults {
        findings.deny(fault.field, fault.message);
    }
    // An unknown field may just be newer than our types, so it is kept.
    for unknown in mismatches.findings.warnings {
        findings.warn(unknown.field, unknown.message);
    }
    warn_of_missing_volumes(&spec, field, claims, findings);
    let mut deny = |inner: &str, message: String| {
        let field = format!("{field}.{inner}");
        if !mismatches.removed.iter().any(|gone| is_within(&field, gone)) {
            findings.deny(field, message);
        }
    };
    check_containers(&spec, &mut deny);
    for name in volumes(&spec).filter(|name| claims.contains_key(*name)) {
        deny(
            "volumes",
            format!(
                "{} is the name of a volume claim template too, which adds that volume: remove one",
                quote(name)
            ),
        );
    }
    check_choice(&spec, "restartPolicy", &["Always", "OnFailure", "Never"], &mut deny);
    if !items(&spec["ephemeralContainers"]).is_empty() {
        deny("ephemeralContainers", "cannot be set on a new pod: remove them, and use kubectl debug".into());
    }
    match spec["terminationGracePeriodSeconds"].as_i64() {
        Some(seconds @ ..0) => {
            deny("terminationGracePeriodSeconds", format!("{seconds} is negative: write 1 or more"));
        }
        Some(0) if assignment == AssignmentKind::PerPartition => deny(
            "terminationGracePeriodSeconds",
            "0 frees the pod's name while its process still runs, so a partition could have two readers: \
             write 1 or more"
                .into(),
        ),
        _ => {}
    }
}

pub(super) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn check_containers(spec: &Value, deny: &mut impl FnMut(&str, String)) {
    if items(&spec["containers"]).is_empty() {
        deny("containers", "is missing: a pod needs at least one container, with a name and an image".into());
    }
    let mut names = HashSet::new();
    for list in ["containers", "initContainers"] {
        for (index, container) in items(&spec[list]).iter().enumerate() {
            let deny = &mut |inner: &str, message| deny(&format!("{list}[{index}].{inner}"), message);
            match container["name"].as_str() {
                None => deny("name", "is missing: name the container".into()),
                Some(name) if !is_dns_label(name) => deny(
                    "name",
                    format!(
                        "{} cannot name a container: use lower-case letters, digits and '-'",
                        quote(name)
                    ),
                ),
                Some(name) if !names.insert(name) => {
                    deny("name", format!("{} names two containers: rename one", quote(name)));
                }
                Some(_) => {}
            }
            check_container(container, deny);
        }
    }
}

fn check_container(container: &Value, deny: &mut impl FnMut(&str, String)) {
    match container["image"].as_str() {
        None | Some("") => deny("image", "is missing: name the image to run".into()),
        Some(image) if image.trim() != image => {
            deny("image", format!("{} has white space around it: remove that", quote(image)));
        }
        Some(_) => {}
    }
    for (index, port) in items(&container["ports"]).iter().enumerate() {
        if let Some(number) = port["containerPort"].as_i64().filter(|number| !(1..=65_535).contains(number)) {
            deny(
                &format!("ports[{index}].containerPort"),
                format!("{number} is out of range: write a number from 1 to 65535"),
            );
        }
    }
    check_choice(container, "imagePullPolicy", &["Always", "IfNotPresent", "Never"], deny);
    for (list, required) in
        [("env", "name"), ("ports", "containerPort"), ("volumeMounts", "name"), ("volumeMounts", "mountPath")]
    {
        for (index, _) in items(&container[list]).iter().enumerate().filter(|(_, it)| it[required].is_null())
        {
            deny(&format!("{list}[{index}].{required}"), "is missing: set it, or remove the item".into());
        }
    }
}

pub(super) fn volumes(spec: &Value) -> impl Iterator<Item = &str> {
    items(&spec["volumes"]).iter().filter_map(|volume| volume["name"].as_str())
}

pub(super) fn containers(spec: &Value) -> impl Iterator<Item = &Value> {
    items(&spec["containers"]).iter().chain(items(&spec["initContainers"]))
}

/// The names of the volumes that its containers mount, or use as devices.
pub(super) fn used_volumes(spec: &Value) -> impl Iterator<Item = &str> {
    let uses =
        containers(spec).flat_map(|it| items(&it["volumeMounts"]).iter().chain(items(&it["volumeDevices"])));
    uses.filter_map(|it| it["name"].as_str())
}

/// No fault, as another webhook may add the volume to the pod.
fn warn_of_missing_volumes(
    spec: &Value,
    field: &str,
    claims: &BTreeMap<String, ClaimTemplate>,
    findings: &mut Findings,
) {
    let volumes: HashSet<_> = volumes(spec).chain(claims.keys().map(String::as_str)).collect();
    for list in ["containers", "initContainers"] {
        for (index, container) in items(&spec[list]).iter().enumerate() {
            let mounted = items(&container["volumeMounts"]).iter().filter_map(|mount| mount["name"].as_str());
            for name in mounted.filter(|name| !volumes.contains(name)) {
                let message = format_args!(
                    "{} is not among the pod's volumes, so the pod will be refused: add it",
                    quote(name)
                );
                findings.warn(format_args!("{field}.{list}[{index}].volumeMounts"), message);
            }
        }
    }
}

fn check_choice(object: &Value, field: &str, choices: &[&str], deny: &mut impl FnMut(&str, String)) {
    if let Some(text) = object[field].as_str().filter(|text| !text.is_empty() && !choices.contains(text)) {
        deny(field, not_a_choice(&quote(text), choices));
    }
}

/// The containers that keep a HorizontalPodAutoscaler from computing a utilisation of `resource`.
/// Kubernetes takes a limit as the request where there is none.
pub(super) fn containers_without_request<'a>(spec: &'a Value, resource: &str) -> Vec<&'a str> {
    let lacks = |resources: &Value| {
        resources["requests"][resource].is_null() && resources["limits"][resource].is_null()
    };
    if !lacks(&spec["resources"]) {
        return Vec::new();
    }
    let sidecars = items(&spec["initContainers"]).iter().filter(|it| it["restartPolicy"] == "Always");
    let containers = items(&spec["containers"]).iter().chain(sidecars);
    containers.filter(|it| lacks(&it["resources"])).filter_map(|it| it["name"].as_str()).collect()
}
