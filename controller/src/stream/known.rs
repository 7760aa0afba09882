//! A SuperStream in the cache.

use std::sync::Arc;

use weir_shared::{
    object::{ObjectKey, Stored},
    stream::{AutoGrowth, Barrier, Retention, Stream, SuperStream, SuperStreamStatus, Topology},
};

use crate::runtime::cache::Cached;

/// A SuperStream, with what its consumers go by worked out once.
pub(crate) struct KnownStream {
    pub object: Stored<SuperStream>,
    /// Absent if it cannot be read.
    pub status: Option<SuperStreamStatus>,
    pub confirmed: Option<Arc<Topology>>,
    /// Absent if they cannot be read.
    pub barriers: Option<Arc<[Barrier]>>,
    pub growths: Arc<[AutoGrowth]>,
    /// What is in force, or is about to be.
    pub retention: Retention,
}

impl Cached for KnownStream {
    type Watched = Stored<SuperStream>;
    const LABEL: Option<&'static str> = None;

    fn from_watched(object: Self::Watched) -> Option<Self> {
        let confirmed = SuperStreamStatus::confirmed_in(&object.status).map(Arc::new);
        let barriers = SuperStreamStatus::barriers_in(&object.status).ok().map(Arc::from);
        let status: Option<SuperStreamStatus> = object.subject().read_status().ok();
        let growths = status.iter().flat_map(|status| &status.growths).copied().collect();
        let retention = match status.as_ref().and_then(|status| status.kept_retention.as_ref()) {
            Some(kept) => kept.limits(),
            None => Stream::parse(object.subject()).map(|stream| stream.retention).unwrap_or_default(),
        };
        Some(Self { confirmed, barriers, growths, retention, status, object })
    }

    fn index_keys(&self, _: &ObjectKey) -> Vec<ObjectKey> {
        self.confirmed.iter().map(|topology| place(topology)).collect()
    }
}

/// Where a super stream is on its broker, as a key of the cache.
pub(crate) fn place(topology: &Topology) -> ObjectKey {
    ObjectKey::new(&topology.vhost, &topology.name)
}
