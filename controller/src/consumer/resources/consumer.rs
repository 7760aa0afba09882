//! A SuperStreamConsumer in the cache.

use kube::core::ObjectMeta;
use weir_shared::{
    consumer::{self, Consumer, SuperStreamConsumer, SuperStreamConsumerStatus},
    fault::Fault,
    object::{Address, Stored},
};

use crate::runtime::cache::Cached;

/// A SuperStreamConsumer, parsed once for each version of it.
pub struct KnownConsumer {
    pub address: Address,
    pub metadata: ObjectMeta,
    pub spec: Result<Consumer, Vec<Fault>>,
    pub is_suspended: bool,
    pub status: SuperStreamConsumerStatus,
}

impl KnownConsumer {
    pub fn stream(&self) -> Option<&Address> {
        self.spec.as_ref().ok().map(|consumer| &consumer.stream)
    }
}

impl Cached for KnownConsumer {
    type Watched = Stored<SuperStreamConsumer>;
    const LABEL: Option<&'static str> = None;

    fn from_watched(mut object: Self::Watched) -> Option<Self> {
        if let Some(annotations) = &mut object.metadata.annotations {
            annotations.remove("kubectl.kubernetes.io/last-applied-configuration");
        }
        let subject = object.subject();
        Some(Self {
            address: Address::of(&object.metadata),
            spec: Consumer::parse(subject),
            is_suspended: consumer::is_suspended(subject),
            status: subject.status(),
            metadata: object.metadata,
        })
    }

    fn index_keys(&self, _: &Address) -> Vec<Address> {
        self.stream().cloned().into_iter().collect()
    }
}
