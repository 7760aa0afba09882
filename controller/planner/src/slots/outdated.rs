//! Why a pod is outdated. Its revision hash decides that it is; this only puts the difference into words.

use std::fmt;

use weir_shared::consumer::PodTemplate;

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
    match running.spec.first_difference(wanted.spec) {
        Some(path) => Change::PodSpec(path),
        None if running.labels != wanted.labels => Change::Labels,
        None => Change::Annotations,
    }
}
