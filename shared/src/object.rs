//! Objects as the API server stores them, with spec and status left as JSON.

use std::{borrow::Cow, collections::BTreeMap, marker::PhantomData};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{OwnerReference, Time};
use kube::{Resource, core::ObjectMeta};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::DeserializeOwned, ser::SerializeMap};
use serde_json::{Value, value::RawValue};

use crate::pod_spec::{BulkyPodSpecs, Place, PodSpec};

/// An object of kind `K` that deserializes whatever its spec holds.
///
/// One object that fails to deserialize would stop the watch of all, and a typed round trip would drop
/// the fields that are newer than our types.
#[derive(Clone, Debug, Deserialize)]
#[serde(bound = "")]
pub struct Stored<K> {
    #[serde(default, deserialize_with = "lean_metadata")]
    pub metadata: ObjectMeta,
    #[serde(default, deserialize_with = "any_json")]
    pub spec: Value,
    #[serde(default)]
    pub status: Value,
    #[serde(skip)]
    kind: PhantomData<fn() -> K>,
}

/// Reads metadata without `managedFields`, which is large, is nested as deeply as the spec, and may hold any time.
pub fn lean_metadata<'de, D: Deserializer<'de>>(deserializer: D) -> Result<ObjectMeta, D::Error> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Lean {
        name: Option<String>,
        namespace: Option<String>,
        uid: Option<String>,
        resource_version: Option<String>,
        generation: Option<i64>,
        #[serde(default, deserialize_with = "any_time")]
        creation_timestamp: Option<Time>,
        #[serde(default, deserialize_with = "any_time")]
        deletion_timestamp: Option<Time>,
        deletion_grace_period_seconds: Option<i64>,
        labels: Option<BTreeMap<String, String>>,
        annotations: Option<BTreeMap<String, String>>,
        finalizers: Option<Vec<String>>,
        owner_references: Option<Vec<OwnerReference>>,
    }
    let lean = Lean::deserialize(deserializer)?;
    Ok(ObjectMeta {
        name: lean.name,
        namespace: lean.namespace,
        uid: lean.uid,
        resource_version: lean.resource_version,
        generation: lean.generation,
        creation_timestamp: lean.creation_timestamp,
        deletion_timestamp: lean.deletion_timestamp,
        deletion_grace_period_seconds: lean.deletion_grace_period_seconds,
        labels: lean.labels,
        annotations: lean.annotations,
        finalizers: lean.finalizers,
        owner_references: lean.owner_references,
        ..ObjectMeta::default()
    })
}

/// The API server accepts times that we cannot hold, such as the last second of the year 9999. Each is read as
/// the end of time.
pub fn any_time<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Time>, D::Error> {
    let text = Option::<String>::deserialize(deserializer)?;
    Ok(text.map(|text| Time(text.parse().unwrap_or(jiff::Timestamp::MAX))))
}

/// The API server stores JSON that is nested too deeply for us to parse. Such a spec becomes the
/// parser's complaint, which the rules then report as a fault of this one object.
fn any_json<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Value, D::Error> {
    let raw = Box::<RawValue>::deserialize(deserializer)?;
    Ok(serde_json::from_str(raw.get()).unwrap_or_else(|error| error.to_string().into()))
}

impl<K> Stored<K> {
    pub fn new(metadata: ObjectMeta, spec: Value) -> Self {
        Self { metadata, spec, status: Value::Null, kind: PhantomData }
    }

    pub fn subject(&self) -> Subject<'_> {
        Subject {
            name: self.metadata.name.as_deref(),
            namespace: self.metadata.namespace.as_deref().unwrap_or_default(),
            spec: &self.spec,
            status: &self.status,
            bulky_pod_specs: None,
        }
    }
}

impl<K: Resource<DynamicType = ()>> Serialize for Stored<K> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("apiVersion", &K::api_version(&()))?;
        map.serialize_entry("kind", &K::kind(&()))?;
        map.serialize_entry("metadata", &self.metadata)?;
        map.serialize_entry("spec", &self.spec)?;
        if !self.status.is_null() {
            map.serialize_entry("status", &self.status)?;
        }
        map.end()
    }
}

impl<K: Resource<DynamicType = ()>> Resource for Stored<K> {
    type DynamicType = ();
    type Scope = K::Scope;

    fn kind(dynamic: &()) -> Cow<'_, str> {
        K::kind(dynamic)
    }

    fn group(dynamic: &()) -> Cow<'_, str> {
        K::group(dynamic)
    }

    fn version(dynamic: &()) -> Cow<'_, str> {
        K::version(dynamic)
    }

    fn plural(dynamic: &()) -> Cow<'_, str> {
        K::plural(dynamic)
    }

    fn meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}

/// An annotation's value, without the spaces around it. A blank one is none.
pub fn annotation<'a>(metadata: &'a ObjectMeta, key: &str) -> Option<&'a str> {
    Some(metadata.annotations.as_ref()?.get(key)?.trim()).filter(|value| !value.is_empty())
}

/// The parts of an object that the rules read.
#[derive(Clone, Copy, Debug)]
pub struct Subject<'a> {
    /// Absent while the API server has yet to generate it.
    pub name: Option<&'a str>,
    pub namespace: &'a str,
    pub spec: &'a Value,
    pub status: &'a Value,
    /// Present for a spec that [`read_spec`](crate::consumer::read_spec) has read.
    pub bulky_pod_specs: Option<&'a BulkyPodSpecs>,
}

impl<'a> Subject<'a> {
    /// An object that has no status.
    pub fn new(namespace: &'a str, name: Option<&'a str>, spec: &'a Value) -> Self {
        Self { name, namespace, spec, status: &Value::Null, bulky_pod_specs: None }
    }

    pub(crate) fn bulky_pod_spec(&self, place: &Place) -> Option<PodSpec> {
        self.bulky_pod_specs?.get(place).cloned()
    }

    /// The status, or an empty one if there is none.
    pub fn read_status<T: DeserializeOwned + Default>(&self) -> serde_json::Result<T> {
        Option::<T>::deserialize(self.status).map(Option::unwrap_or_default)
    }
}

/// What names an object among those of its kind.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectKey {
    pub namespace: String,
    pub name: String,
}

impl ObjectKey {
    pub fn new(namespace: impl Into<String>, name: impl Into<String>) -> Self {
        Self { namespace: namespace.into(), name: name.into() }
    }

    pub fn of(metadata: &ObjectMeta) -> Self {
        Self::new(metadata.namespace.clone().unwrap_or_default(), metadata.name.clone().unwrap_or_default())
    }
}

impl std::fmt::Display for ObjectKey {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}
