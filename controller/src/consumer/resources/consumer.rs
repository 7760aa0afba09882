//! A SuperStreamConsumer in the cache.

use kube::{Resource, core::ObjectMeta};
use serde::Deserialize;
use serde_json::{Value, value::RawValue};
use weir_shared::{
    consumer::{self, Consumer, ParsedSpec, SuperStreamConsumer, SuperStreamConsumerStatus},
    fault::Fault,
    naming::reader_digest,
    object::{ObjectKey, Subject, annotation, lean_metadata},
};

use super::ownership::reader_key;
use crate::runtime::cache::Cached;

/// With its spec left as text, as parsing all of a bulky one could take hundreds of MiB.
#[derive(Clone, Debug, Deserialize, Resource)]
#[resource(inherit = SuperStreamConsumer)]
pub(crate) struct WatchedConsumer {
    #[serde(deserialize_with = "lean_metadata")]
    metadata: ObjectMeta,
    spec: Option<Box<RawValue>>,
    #[serde(default)]
    status: Value,
}

impl WatchedConsumer {
    fn spec_bytes(&self) -> usize {
        self.spec.as_ref().map_or(0, |raw| raw.get().len())
    }

    fn with(mut self, spec: Result<Consumer, Vec<Fault>>, is_suspended: bool) -> KnownConsumer {
        if let Some(annotations) = &mut self.metadata.annotations {
            annotations.remove("kubectl.kubernetes.io/last-applied-configuration");
        }
        let object_key = ObjectKey::of(&self.metadata);
        let subject =
            Subject { status: &self.status, ..Subject::new(&object_key.namespace, None, &Value::Null) };
        KnownConsumer {
            reader_key: spec
                .as_ref()
                .ok()
                .map(|it| reader_key(&reader_digest(&it.stream, &it.consumer_name))),
            spec,
            spec_bytes: self.spec_bytes(),
            is_suspended,
            status: subject.read_status().map_err(|_| self.status.clone()),
            metadata: self.metadata,
            key: object_key,
        }
    }
}

/// A SuperStreamConsumer, parsed once for each version of it.
pub(crate) struct KnownConsumer {
    pub key: ObjectKey,
    pub metadata: ObjectMeta,
    pub spec: Result<Consumer, Vec<Fault>>,
    pub spec_bytes: usize,
    /// Stands for its stream and its consumer name.
    pub reader_key: Option<ObjectKey>,
    pub is_suspended: bool,
    /// As it is stored, if it cannot be read.
    pub status: Result<SuperStreamConsumerStatus, Value>,
}

impl KnownConsumer {
    pub(crate) fn stream(&self) -> Option<&ObjectKey> {
        self.spec.as_ref().ok().map(|consumer| &consumer.stream)
    }

    /// The SuperStream that its newest spec writes dead letters to.
    pub(crate) fn letter_stream(&self) -> Option<ObjectKey> {
        Some(ObjectKey::new(&self.key.namespace, self.spec.as_ref().ok()?.dead_letter_stream()?))
    }

    pub(crate) fn annotation(&self, key: &str) -> Option<String> {
        annotation(&self.metadata, key).map(str::to_owned)
    }

    pub(crate) fn name_on_stream(&self) -> Option<(&ObjectKey, &str)> {
        self.spec.as_ref().ok().map(|consumer| (&consumer.stream, consumer.consumer_name.as_str()))
    }
}

impl Cached for KnownConsumer {
    type Watched = WatchedConsumer;
    const LABEL: Option<&'static str> = None;

    fn from_watched(object: Self::Watched) -> Option<Self> {
        // A spec that is nested too deeply becomes the parser's complaint, which the rules report as a fault.
        let spec = object.spec.as_ref().map_or(Ok(ParsedSpec::default()), |raw| consumer::read_spec(raw));
        let spec = spec
            .unwrap_or_else(|error| ParsedSpec { fields: error.to_string().into(), ..ParsedSpec::default() });
        let ObjectKey { namespace, name } = &ObjectKey::of(&object.metadata);
        let subject = Subject { status: &object.status, ..spec.subject(namespace, Some(name)) };
        let (spec, is_suspended) = (Consumer::parse(subject), consumer::is_suspended(subject));
        Some(object.with(spec, is_suspended))
    }

    /// Nearly every version differs only in its status. A new definition of the kind can drop fields of the spec, or
    /// bring them back, within one generation; so the length counts too.
    fn from_watched_after(object: Self::Watched, known: &Self) -> Option<Self> {
        let (old, new) = (&known.metadata, &object.metadata);
        match (&old.uid, old.generation, known.spec_bytes) == (&new.uid, new.generation, object.spec_bytes())
        {
            true => Some(object.with(known.spec.clone(), known.is_suspended)),
            false => Self::from_watched(object),
        }
    }

    fn index_keys(&self, _: &ObjectKey) -> Vec<ObjectKey> {
        self.stream().into_iter().chain(&self.reader_key).cloned().chain(self.letter_stream()).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn watched(uid: &str, generation: i64, image: &str, replicas: i32) -> WatchedConsumer {
        let pod = json!({"containers": [{"name": "app", "image": image}]});
        let object = json!({
            "metadata": {"name": "app", "namespace": "ns", "uid": uid, "generation": generation},
            "spec": {"superStreamReference": {"name": "orders"}, "consumerPodSpec": {"default": pod}},
            "status": {"replicas": replicas},
        });
        serde_json::from_str(&object.to_string()).unwrap()
    }

    #[test]
    fn a_spec_is_parsed_anew_unless_it_is_the_same() {
        let pod = |it: &KnownConsumer| it.spec.as_ref().unwrap().template.default.clone().unwrap();
        let known = KnownConsumer::from_watched(watched("a", 1, "app:1", 0)).unwrap();
        let reported = KnownConsumer::from_watched_after(watched("a", 1, "app:1", 3), &known).unwrap();
        assert!(std::ptr::eq(pod(&known).json(), pod(&reported).json()));
        assert_eq!(reported.status.unwrap().replicas, 3);

        for (uid, generation, image) in [("a", 2, "app:2"), ("b", 1, "app:2"), ("a", 1, "app:10")] {
            let other =
                KnownConsumer::from_watched_after(watched(uid, generation, image, 0), &known).unwrap();
            assert_eq!(pod(&other).known_fields()["containers"][0]["image"], image);
        }
    }
}
