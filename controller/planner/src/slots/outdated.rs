//! Why a pod is outdated. Its revision hash decides that it is; this only puts the difference into words.

use std::fmt;

use serde_json::Value;
use weir_shared::{
    consumer::{PodTemplate, unpack_pod_spec},
    fault::word,
    packed::is_packed,
};

use crate::objects::Pod;

/// None of these holds a value from a pod spec, as it may be a secret.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    Partitions,
    /// With the path of the first field that differs.
    PodSpec(String),
    Labels,
    Annotations,
    Claims,
    Contents,
    RolledBack,
    /// The pod runs a spec that was not kept, so there is nothing to compare.
    Unrecorded,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Partitions => f.write_str("the stream's partitions have changed"),
            Self::PodSpec(path) => write!(f, "{path} has changed"),
            Self::Labels => f.write_str("podMetadata.labels has changed"),
            Self::Annotations => f.write_str("podMetadata.annotations has changed"),
            Self::Claims => f.write_str("volumeClaimTemplates has changed"),
            Self::Contents => f.write_str("what restartOn lists has changed"),
            Self::RolledBack => f.write_str("the release is rolled back"),
            Self::Unrecorded => f.write_str("its revision is neither the newest nor the last good one"),
        }
    }
}

/// The first difference between what `pod` runs and what it should.
pub(crate) fn explain(pod: &Pod, wanted: &PodTemplate, last_good: Option<&PodTemplate>) -> Change {
    if !pod.may_read(&wanted.reads) {
        return Change::Partitions;
    }
    if pod.contents != wanted.contents {
        return Change::Contents;
    }
    let Some(running) = last_good.filter(|good| good.revision == pod.revision) else {
        return Change::Unrecorded;
    };
    if !running.claims.keys().eq(wanted.claims.keys()) {
        return Change::Claims;
    }
    match first_difference(&unpack_pod_spec(running.spec), &unpack_pod_spec(wanted.spec)) {
        Some(path) => Change::PodSpec(format!("spec{path}")),
        None if running.labels != wanted.labels => Change::Labels,
        None => Change::Annotations,
    }
}

/// A null field equals an absent one, as it does in the revision hash.
fn first_difference(old: &Value, new: &Value) -> Option<String> {
    match (old, new) {
        (Value::Object(old_fields), Value::Object(new_fields)) if !is_packed(old) && !is_packed(new) => {
            old_fields.keys().chain(new_fields.keys()).find_map(|name| {
                let rest = first_difference(&old[name], &new[name])?;
                Some(format!(".{}{rest}", word(name)))
            })
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            old.iter().zip(new).enumerate().find_map(|(index, (old, new))| {
                let rest = first_difference(old, new)?;
                Some(format!("[{index}]{rest}"))
            })
        }
        _ => (old != new).then(String::new),
    }
}
