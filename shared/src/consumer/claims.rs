//! The rules for volume claim templates.

use std::{collections::BTreeMap, sync::LazyLock};

use k8s_openapi::api::core::v1::PersistentVolumeClaimSpec;
use serde_json::Value;

use super::{
    spec::{AssignmentKind, SuperStreamConsumerSpec},
    template::ClaimTemplate,
};
use crate::{
    fault::{Findings, not_a_choice, quote},
    metadata::{check_for_dependents, check_uncreated},
    naming::is_dns_label,
    shape::Shape,
};

pub(super) const FIELD: &str = "spec.volumeClaimTemplates";
/// Each costs a call before every start of a pod.
const MAX_TEMPLATES: usize = 10;

static CLAIM_SPEC: LazyLock<Shape> = LazyLock::new(Shape::of::<PersistentVolumeClaimSpec>);

/// By their names.
pub(super) fn templates(
    spec: &SuperStreamConsumerSpec,
    findings: &mut Findings,
) -> BTreeMap<String, ClaimTemplate> {
    let (written, mut templates) = (spec.volume_claim_templates.clone().unwrap_or_default(), BTreeMap::new());
    if spec.assignment == Some(AssignmentKind::Balanced) && !written.is_empty() {
        findings.deny(
            FIELD,
            "is for PerPartition, as a Balanced pod has no partition of its own: use an ephemeral volume",
        );
    }
    if written.len() > MAX_TEMPLATES {
        findings.deny(FIELD, format!("lists {} templates: keep at most {MAX_TEMPLATES}", written.len()));
        return templates;
    }
    for (index, template) in written.into_iter().enumerate() {
        let (field, metadata) = (format!("{FIELD}[{index}]"), template.metadata.unwrap_or_default());
        for (name, found, expected) in
            [("apiVersion", template.api_version, "v1"), ("kind", template.kind, "PersistentVolumeClaim")]
        {
            if let Some(found) = found.filter(|found| found != expected) {
                findings.deny(format_args!("{field}.{name}"), not_a_choice(&quote(&found), &[expected]));
            }
        }
        check_uncreated(&format!("{field}.metadata"), metadata.creation_timestamp.as_deref(), findings);
        let (labels, annotations) =
            (metadata.labels.unwrap_or_default(), metadata.annotations.unwrap_or_default());
        check_for_dependents(&format!("{field}.metadata"), &labels, &annotations, findings);
        let spec = template.spec.unwrap_or_default();
        check_spec(&spec, &format!("{field}.spec"), findings);
        let name = match metadata.name {
            None => Err("is missing: write the name that containers mount it by".to_owned()),
            Some(name) if !is_dns_label(&name) => Err(format!(
                "{} cannot name a volume: use at most 63 lower-case letters, digits and '-'",
                quote(&name)
            )),
            Some(name) if templates.contains_key(&name) => {
                Err(format!("{} names two templates: rename one", quote(&name)))
            }
            Some(name) => Ok(name),
        };
        if let Some(name) = findings.accept(format_args!("{field}.metadata.name"), name) {
            templates.insert(name, ClaimTemplate { labels, annotations, spec });
        }
    }
    templates
}

fn check_spec(spec: &Value, field: &str, findings: &mut Findings) {
    let (spec, mismatches) = CLAIM_SPEC.conformed(spec, field);
    mismatches.findings.faults.iter().for_each(|fault| findings.deny(&fault.field, &fault.message));
    // An unknown field may just be newer than our types, so it is kept.
    mismatches.findings.warnings.iter().for_each(|unknown| findings.warn(&unknown.field, &unknown.message));
    if !mismatches.findings.faults.is_empty() {
        return;
    }
    let modes = spec["accessModes"].as_array().map_or(&[][..], Vec::as_slice);
    let choices = ["ReadWriteOnce", "ReadWriteOncePod", "ReadWriteMany", "ReadOnlyMany"];
    if modes.is_empty() {
        findings.deny(format_args!("{field}.accessModes"), "is missing: write [ReadWriteOnce]");
    }
    for mode in modes.iter().filter_map(Value::as_str).filter(|mode| !choices.contains(mode)) {
        let message = not_a_choice(&quote(mode), &choices);
        findings.deny(format_args!("{field}.accessModes"), message);
    }
    if spec["resources"]["requests"]["storage"].is_null() {
        findings.deny(
            format_args!("{field}.resources.requests.storage"),
            "is missing: write a size, such as 1Gi",
        );
    }
    if !spec["volumeName"].is_null() {
        findings.warn(
            format_args!("{field}.volumeName"),
            "binds only one partition's claim, and the other pods would never start: use a selector",
        );
    }
}
