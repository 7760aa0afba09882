//! A SuperStream at one moment.

use weir_shared::{
    condition::Why,
    fault::summarise,
    object::{ObjectKey, Stored, annotation},
    reason::Reason,
    stream::{self, DeletionPolicy, Stream, SuperStream, SuperStreamStatus},
};

use crate::driver::Observation;

/// Only `delete` has one, so under `retain` nothing can hold up a namespace's deletion.
pub const FINALIZER: &str = "weir.dev/delete-super-stream";

pub struct Snapshot {
    pub key: ObjectKey,
    pub object: Stored<SuperStream>,
    is_cached: bool,
    pub(super) spec: Result<Stream, Why>,
    /// Absent if it cannot be read.
    pub(super) status: Option<SuperStreamStatus>,
    /// What keeps the controller itself from doing its work, such as a watch that is down.
    pub(super) obstacle: Option<Why>,
}

impl Snapshot {
    pub fn new(object: Stored<SuperStream>, is_cached: bool, obstacle: Option<Why>) -> Self {
        let spec = Stream::parse(object.subject()).map_err(|faults| {
            let message =
                format!("nothing changes on the broker until the spec is corrected: {}", summarise(&faults));
            Why::new(Reason::InvalidSpec, message)
        });
        let status = object.subject().read_status().ok();
        Self { key: ObjectKey::of(&object.metadata), object, is_cached, spec, status, obstacle }
    }

    pub(super) fn generation(&self) -> Option<i64> {
        self.object.metadata.generation
    }

    pub(super) fn is_deleted(&self) -> bool {
        self.object.metadata.deletion_timestamp.is_some()
    }

    pub(super) fn has_finalizer(&self) -> bool {
        self.object.metadata.finalizers.iter().flatten().any(|finalizer| finalizer == FINALIZER)
    }

    /// It counts even if the rest of the spec is invalid.
    pub(super) fn deletion_policy(&self) -> DeletionPolicy {
        stream::deletion_policy(self.object.subject())
    }

    pub(super) fn annotation(&self, key: &str) -> Option<&str> {
        annotation(&self.object.metadata, key)
    }
}

impl Observation for Snapshot {
    const READING: &'static str = "read the SuperStream";

    fn uid(&self) -> &str {
        self.object.metadata.uid.as_deref().unwrap_or_default()
    }

    fn is_cached(&self) -> bool {
        self.is_cached
    }
}
