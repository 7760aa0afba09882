//! An OffsetReset in the cache.

use jiff::Timestamp;
use kube::ResourceExt;
use weir_planner::reset::Object;
use weir_shared::{
    object::{ObjectKey, Stored},
    reset::{OffsetReset, OffsetResetStatus, Reset},
};

use crate::runtime::cache::Cached;

/// On a reset from its record until its end.
pub(crate) const FINALIZER: &str = "weir.dev/finish-storing";

pub(crate) fn read(stored: &Stored<OffsetReset>) -> Object {
    Object {
        name: stored.name_any(),
        uid: stored.uid().unwrap_or_default(),
        generation: stored.metadata.generation.unwrap_or(0),
        version: stored.resource_version().unwrap_or_default(),
        created_at: stored.creation_timestamp().map_or(Timestamp::UNIX_EPOCH, |time| time.0),
        is_deleted: stored.metadata.deletion_timestamp.is_some(),
        has_finalizer: stored.finalizers().iter().any(|it| it == FINALIZER),
        other_finalizers: stored.finalizers().iter().filter(|other| *other != FINALIZER).cloned().collect(),
        spec: Reset::parse(stored.subject()),
        status: stored.subject().read_status().ok(),
    }
}

impl Cached for Object {
    type Watched = Stored<OffsetReset>;
    const LABEL: Option<&'static str> = None;

    /// Those that have ended pile up, and need nothing more.
    fn from_watched(stored: Self::Watched) -> Option<Self> {
        let mut object = read(&stored);
        object.status = object.status.map(|status| OffsetResetStatus { partitions: Vec::new(), ..status });
        (!object.has_ended() || object.has_finalizer).then_some(object)
    }

    fn index_keys(&self, own: &ObjectKey) -> Vec<ObjectKey> {
        self.consumer().map(|consumer| ObjectKey::new(&own.namespace, consumer)).into_iter().collect()
    }
}
