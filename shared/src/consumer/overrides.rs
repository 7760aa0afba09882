//! Merges each override onto the pod specs of its partitions.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::value::to_raw_value;

use super::{
    bulk::{self, MAX_TEMPLATE_BYTES},
    merge::{check_patch, merge},
    pod_rules,
    spec::{AssignmentKind, OverrideSpec},
    template::Template,
};
use crate::{
    fault::{Fault, Findings, quote, word},
    naming::{MAX_LISTED_KEYS, check_key_list},
    object::Subject,
    pod_spec::{Place, PodSpec},
};

pub(super) const FIELD: &str = "spec.consumerPodSpec.overrides";
/// For the digest that a ControllerRevision holds beside each key.
const BYTES_FOR_A_KEY: usize = 20;

/// One patch on one pod spec.
struct Job<'a> {
    field: String,
    patch: PodSpec,
    base: PodSpec,
    base_name: String,
    keys: Vec<&'a String>,
}

/// Fills in the merged specs of `template`.
pub(super) fn apply(
    overrides: &[OverrideSpec],
    subject: Subject,
    template: &mut Template,
    findings: &mut Findings,
) {
    if overrides.is_empty() {
        return;
    }
    check_keys(overrides, findings);
    if findings.denies(FIELD) {
        return;
    }
    let jobs = Vec::from_iter(
        overrides.iter().enumerate().flat_map(|(index, it)| jobs(index, it, subject, template, findings)),
    );
    // A fault of a pod spec would only be repeated for each of its overrides.
    if findings.denies("spec.consumerPodSpec") {
        return;
    }
    let mut bytes = bulk::template_bytes(subject);
    for job in jobs {
        bytes += bulk::stored_bytes(job.base.json().get())
            + bulk::stored_bytes(job.patch.json().get())
            + BYTES_FOR_A_KEY * job.keys.len();
        if bytes > MAX_TEMPLATE_BYTES {
            let remedy = "put keys that share a patch into one override, or move data into a ConfigMap";
            return findings.deny(
                FIELD,
                format!("make pod specs of more than {MAX_TEMPLATE_BYTES} bytes in all: {remedy}"),
            );
        }
        let merged =
            to_raw_value(&merge(job.base.json(), job.patch.json())).and_then(|merged| PodSpec::read(&merged));
        let Some(merged) = findings.accept(&job.field, merged.map_err(|error| error.to_string())) else {
            return;
        };
        check_merged(&job, &merged, template, findings);
        let digest = merged.digest().to_owned();
        template.overridden.extend(job.keys.into_iter().map(|key| (key.clone(), digest.clone())));
        template.merged_specs.insert(digest, merged);
    }
}

/// As it was written, since a draft has lost its nulls.
fn patch(subject: Subject, index: usize) -> Result<PodSpec, String> {
    let written = &subject.spec["consumerPodSpec"]["overrides"][index]["patch"];
    match subject.bulky_pod_spec(&Place::Patch(index)) {
        Some(bulky) => Ok(bulky),
        None if written.is_object() => PodSpec::deserialize(written).map_err(|error| error.to_string()),
        None => Err("is missing: write the fields of the pod spec that differ".to_owned()),
    }
}

fn check_keys(overrides: &[OverrideSpec], findings: &mut Findings) {
    let count: usize = overrides.iter().filter_map(|it| it.routing_keys.as_ref()).map(Vec::len).sum();
    if count > MAX_LISTED_KEYS {
        return findings
            .deny(FIELD, format!("list {count} keys, and a super stream has at most {MAX_LISTED_KEYS}"));
    }
    let mut first_in = HashMap::new();
    for (index, written) in overrides.iter().enumerate() {
        let (field, keys) =
            (format!("{FIELD}[{index}].routingKeys"), written.routing_keys.as_deref().unwrap_or_default());
        if keys.is_empty() {
            findings.deny(&field, "is missing: list the keys whose pods the patch is for");
        }
        check_key_list(&field, keys, findings);
        for key in keys {
            let first = *first_in.entry(key).or_insert(index);
            if first != index {
                findings.deny(&field, format!("{} is in overrides[{first}] too: keep it in one", quote(key)));
            }
        }
    }
}

fn jobs<'a>(
    index: usize,
    written: &'a OverrideSpec,
    subject: Subject,
    template: &Template,
    findings: &mut Findings,
) -> Vec<Job<'a>> {
    let field = format!("{FIELD}[{index}].patch");
    let Some(patch) = findings.accept(&field, patch(subject, index)) else { return Vec::new() };
    check_patch(patch.json(), &field, findings);
    let job = |base: &PodSpec, base_name, keys| Job {
        field: field.clone(),
        patch: patch.clone(),
        base: base.clone(),
        base_name,
        keys,
    };

    let (mut jobs, mut on_default) = (Vec::new(), Vec::new());
    for key in written.routing_keys.iter().flatten() {
        match template.per_routing_key.get(key) {
            Some(own) => jobs.push(job(own, format!("perRoutingKey[{}]", word(key)), vec![key])),
            None => on_default.push(key),
        }
    }
    match (on_default.first(), &template.default) {
        (None, _) => {}
        (Some(_), Some(default)) => jobs.push(job(default, "default".to_owned(), on_default)),
        (Some(key), None) => findings.deny(
            format_args!("{FIELD}[{index}].routingKeys"),
            format_args!("{} has no pod spec to merge onto: set consumerPodSpec.default", quote(key)),
        ),
    }
    jobs
}

/// The fields that the rules name are those of the merged spec, which is in no file. So each is reported at the patch.
fn check_merged(job: &Job, merged: &PodSpec, template: &Template, findings: &mut Findings) {
    let check = |spec: &PodSpec| {
        let mut found = Findings::default();
        pod_rules::check(spec, "spec", AssignmentKind::PerPartition, &template.claims, &mut found);
        found
    };
    let (found, base) = (check(merged), &job.base_name);
    for Fault { field, message } in &found.faults {
        let is_added = field.ends_with(".image") && message.starts_with("is missing");
        let hint = if is_added { ", or name a container that it has" } else { "" };
        findings.deny(&job.field, format_args!("once merged onto {base}, {field}: {message}{hint}"));
    }
    let known = if found.warnings.is_empty() { Vec::new() } else { check(&job.base).warnings };
    for Fault { field, message } in
        found.warnings.iter().filter(|it| known.iter().all(|old| old.message != it.message))
    {
        findings.warn(&job.field, format_args!("once merged onto {base}, {field}: {message}"));
    }
}
