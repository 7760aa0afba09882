//! A SuperStreamConsumer in the cache.

use kube::{Resource, core::ObjectMeta};
use serde::Deserialize;
use serde_json::{Value, value::RawValue};
use weir_shared::{
    consumer::{self, Consumer, SuperStreamConsumer, SuperStreamConsumerStatus},
    fault::Fault,
    object::{Address, Subject, annotation, lean_metadata},
};

use crate::runtime::cache::Cached;

/// With its spec left as text, as parsing all of a bulky one could take hundreds of MiB.
#[derive(Clone, Debug, Deserialize, Resource)]
#[resource(inherit = SuperStreamConsumer)]
pub struct WatchedConsumer {
    #[serde(deserialize_with = "lean_metadata")]
    metadata: ObjectMeta,
    spec: Option<Box<RawValue>>,
    #[serde(default)]
    status: Value,
}

/// A SuperStreamConsumer, parsed once for each version of it.
pub struct KnownConsumer {
    pub address: Address,
    pub metadata: ObjectMeta,
    pub spec: Result<Consumer, Vec<Fault>>,
    pub spec_bytes: usize,
    pub is_suspended: bool,
    /// As it is stored, if it cannot be read.
    pub status: Result<SuperStreamConsumerStatus, Value>,
}

impl KnownConsumer {
    pub fn stream(&self) -> Option<&Address> {
        self.spec.as_ref().ok().map(|consumer| &consumer.stream)
    }

    pub fn annotation(&self, key: &str) -> Option<String> {
        annotation(&self.metadata, key).map(str::to_owned)
    }

    pub fn name_on_stream(&self) -> Option<(&Address, &str)> {
        self.spec.as_ref().ok().map(|consumer| (&consumer.stream, consumer.consumer_name.as_str()))
    }
}

impl Cached for KnownConsumer {
    type Watched = WatchedConsumer;
    const LABEL: Option<&'static str> = None;

    fn from_watched(mut object: Self::Watched) -> Option<Self> {
        if let Some(annotations) = &mut object.metadata.annotations {
            annotations.remove("kubectl.kubernetes.io/last-applied-configuration");
        }
        let spec_bytes = object.spec.as_ref().map_or(0, |raw| raw.get().len());
        // A spec that is nested too deeply becomes the parser's complaint, which the rules report as a fault.
        let spec = object.spec.map_or(Ok(Value::Null), |raw| consumer::read_spec(&raw));
        let spec = spec.unwrap_or_else(|error| error.to_string().into());
        let address = Address::of(&object.metadata);
        let subject = Subject {
            name: Some(&address.name),
            namespace: &address.namespace,
            spec: &spec,
            status: &object.status,
        };
        Some(Self {
            spec: Consumer::parse(subject),
            spec_bytes,
            is_suspended: consumer::is_suspended(subject),
            status: subject.read_status().map_err(|_| object.status.clone()),
            metadata: object.metadata,
            address,
        })
    }

    fn index_keys(&self, _: &Address) -> Vec<Address> {
        self.stream().cloned().into_iter().collect()
    }
}
