//! Kubernetes' rules for labels and annotations.

use std::collections::BTreeMap;

use crate::{
    fault::{Findings, quote, word},
    naming::{is_label_value, is_qualified_name, is_reserved},
};

const MAX_ANNOTATION_BYTES: usize = 256 * 1024;
const FORM: &str = "use at most 63 letters, digits, '-', '_' and '.', with a letter or a digit at each end";

pub fn check_labels(field: &str, labels: &BTreeMap<String, String>, findings: &mut Findings) {
    for (key, value) in labels {
        check_key(field, key, is_qualified_name(key), findings);
        if !is_label_value(value) {
            let message = format_args!("{} is not a label value: {FORM}", quote(value));
            findings.deny(format_args!("{field}[{}]", word(key)), message);
        }
    }
}

pub fn check_annotations(field: &str, annotations: &BTreeMap<String, String>, findings: &mut Findings) {
    for key in annotations.keys() {
        check_key(field, key, is_qualified_name(&key.to_ascii_lowercase()), findings);
    }
    let size: usize = annotations.iter().map(|(key, value)| key.len() + value.len()).sum();
    if size > MAX_ANNOTATION_BYTES {
        findings.deny(
            field,
            format!("hold {size} bytes and Kubernetes takes {MAX_ANNOTATION_BYTES}: shorten them"),
        );
    }
}

/// Those that a user has Weir put on what it makes.
pub(crate) fn check_for_dependents(
    field: &str,
    labels: &BTreeMap<String, String>,
    annotations: &BTreeMap<String, String>,
    findings: &mut Findings,
) {
    check_labels(&format!("{field}.labels"), labels, findings);
    check_annotations(&format!("{field}.annotations"), annotations, findings);
    for (inner, keys) in [("labels", labels.keys()), ("annotations", annotations.keys())] {
        for key in keys.filter(|key| is_reserved(key)) {
            let field = format_args!("{field}.{inner}[{}]", word(key));
            findings.deny(field, format_args!("{} is one of Weir's own: choose another key", quote(key)));
        }
    }
}

/// A template's `creationTimestamp` is a field only so that its null can be pasted.
pub(crate) fn check_uncreated(field: &str, creation_timestamp: Option<&str>, findings: &mut Findings) {
    if let Some(time) = creation_timestamp {
        let message =
            format_args!("{} cannot be set, as Kubernetes dates each object: remove it", quote(time));
        findings.deny(format_args!("{field}.creationTimestamp"), message);
    }
}

fn check_key(field: &str, key: &str, is_valid: bool, findings: &mut Findings) {
    if !is_valid {
        let message = format_args!("{} is not a key: after an optional domain and '/', {FORM}", quote(key));
        findings.deny(format_args!("{field}[{}]", word(key)), message);
    }
}
