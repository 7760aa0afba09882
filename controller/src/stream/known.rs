//! A SuperStream in the cache.

use std::sync::Arc;

use weir_shared::{
    object::{Address, Stored},
    stream::{Barrier, Retention, Stream, SuperStream, SuperStreamStatus, Topology},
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
    pub retention: Retention,
}

impl Cached for KnownStream {
    type Watched = Stored<SuperStream>;
    const LABEL: Option<&'static str> = None;

    fn from_watched(object: Self::Watched) -> Option<Self> {
        let confirmed = SuperStreamStatus::confirmed_in(&object.status).map(Arc::new);
        let retention = Stream::parse(object.subject()).map(|stream| stream.retention).unwrap_or_default();
        let barriers = SuperStreamStatus::barriers_in(&object.status).ok().map(Arc::from);
        Some(Self { confirmed, barriers, retention, status: object.subject().read_status().ok(), object })
    }

    fn index_keys(&self, _: &Address) -> Vec<Address> {
        self.confirmed.iter().map(|topology| place(topology)).collect()
    }
}

/// Where a super stream is on its broker, as a key of the cache.
pub(crate) fn place(topology: &Topology) -> Address {
    Address::new(&topology.vhost, &topology.name)
}
