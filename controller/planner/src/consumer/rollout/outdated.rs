//! Why a pod is outdated. Its revision hash decides that it is; this only puts the difference into words.

use weir_shared::consumer::PodTemplate;

use crate::consumer::{input::Pod, writes::Change};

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
