//! A pod spec, as the user wrote it.

use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, LazyLock, OnceLock},
};

use k8s_openapi::api::core::v1 as core;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use serde_json::{Value, value::RawValue};

use crate::{
    digest,
    fault::word,
    json_text::{self, Fields},
    shape::Shape,
};

pub(crate) static SHAPE: LazyLock<Shape> = LazyLock::new(Shape::of::<core::PodSpec>);

/// It is kept as JSON text, for two reasons. Fields that are newer than our types survive. And a parsed block takes
/// about 700 bytes however little it holds, so a spec of 800 KiB could grow to 100 MiB with every copy.
///
/// Two are equal if they give the same pods: the order of fields does not count, and a null field equals an absent one.
#[derive(Clone, Debug)]
pub struct PodSpec(Arc<Text>);

#[derive(Debug)]
struct Text {
    /// Without white space, and with the fields in the order of their names.
    json: Box<RawValue>,
    digest: OnceLock<String>,
}

impl PodSpec {
    pub fn read(raw: &RawValue) -> serde_json::Result<Self> {
        Ok(Self(Arc::new(Text { json: json_text::canonical(raw)?, digest: OnceLock::new() })))
    }

    pub fn json(&self) -> &RawValue {
        &self.0.json
    }

    /// It is part of each pod's revision hash.
    pub fn digest(&self) -> &str {
        self.0.digest.get_or_init(|| digest::of_json_text(self.json()))
    }

    /// A copy to look into, and to drop soon. In a large spec, it lacks what lies inside a field that Kubernetes does
    /// not have.
    pub fn known_fields(&self) -> Value {
        let json = self.json();
        let fields = if json_text::is_small(json) { Value::deserialize(json) } else { SHAPE.read(json) };
        // The text was parsed once already.
        fields.unwrap_or_default()
    }

    /// The path of the first field that differs, such as `spec.containers[0].image`.
    pub fn first_difference(&self, other: &Self) -> Option<String> {
        Some(format!("spec{}", difference(self.json(), other.json())?))
    }
}

fn difference(old: &RawValue, new: &RawValue) -> Option<String> {
    if old.get() == new.get() {
        return None;
    }
    if let (Some(old), Some(new)) = (json_text::fields(old), json_text::fields(new)) {
        let added = BTreeSet::from_iter(new.keys().filter(|name| !old.contains_key(*name)));
        return old.keys().chain(added).find_map(|name| {
            let rest = difference(field_or_null(&old, name), field_or_null(&new, name))?;
            Some(format!(".{}{rest}", word(name)))
        });
    }
    match (json_text::items(old), json_text::items(new)) {
        (Some(old), Some(new)) if old.len() == new.len() => {
            let mut pairs = old.into_iter().zip(new).enumerate();
            pairs.find_map(|(index, (old, new))| Some(format!("[{index}]{}", difference(old, new)?)))
        }
        _ => Some(String::new()),
    }
}

fn field_or_null<'a>(fields: &Fields<'a>, name: &str) -> &'a RawValue {
    fields.get(name).copied().unwrap_or(RawValue::NULL)
}

impl PartialEq for PodSpec {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
            || self.json().get() == other.json().get()
            || self.digest() == other.digest()
    }
}

impl Serialize for PodSpec {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for PodSpec {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::read(&Box::<RawValue>::deserialize(deserializer)?).map_err(Error::custom)
    }
}

/// Kubernetes' own schema for it would make the definition too large for a client-side apply.
impl JsonSchema for PodSpec {
    fn schema_name() -> Cow<'static, str> {
        "PodSpec".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})
    }
}

/// The pod specs of a consumer that were too bulky to be parsed with the rest of its spec. The parsed spec has an empty
/// block in the place of each.
pub type BulkyPodSpecs = BTreeMap<Place, PodSpec>;

/// Where a pod spec is, under `consumerPodSpec`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Default,
    PerRoutingKey(String),
    /// By the index of its override.
    Patch(usize),
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spec(text: &str) -> PodSpec {
        serde_json::from_str(text).unwrap()
    }

    #[test]
    fn order_spacing_and_nulls_make_no_difference() {
        let (written, plain) =
            (spec(r#"{"b": [{"d": null}],  "a": 1, "c": null}"#), spec(r#"{"a":1,"b":[{}]}"#));
        assert_eq!(written.json().get(), r#"{"a":1,"b":[{"d":null}],"c":null}"#);
        assert_eq!((&written, written.first_difference(&plain)), (&plain, None));

        let edited = spec(r#"{"a":1,"b":[{"d":2}]}"#);
        assert_ne!(written, edited);
        assert_eq!(plain.first_difference(&edited).unwrap(), "spec.b[0].d");
    }

    #[test]
    fn a_large_spec_is_not_parsed_inside_an_unknown_field() {
        let blocks = vec![r#"{"a":1}"#; 2000].join(",");
        let large = spec(&format!(r#"{{"hostname": "h", "future": [{blocks}], "empty": {{}}}}"#));
        let fields = large.known_fields();
        assert_eq!(fields["hostname"], "h");
        assert!(fields["future"].is_string() && fields["empty"].is_object());
        assert!(large.json().get().contains(&blocks));
    }
}
