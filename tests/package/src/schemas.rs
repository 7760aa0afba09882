//! JSON schemas for editors. They hold what the CRDs leave open: the pod spec, a claim's spec, and the sidecar's resources.
//!
//! They judge names and types alone, and must underline nothing that admission accepts without a warning.

use k8s_openapi::{
    api::core::v1::{PersistentVolumeClaimSpec, PodSpec, ResourceRequirements},
    apimachinery::pkg::apis::meta::v1::ObjectMeta,
};
use schemars::{SchemaGenerator, generate::SchemaSettings};
use serde_json::{Map, Value, json};
use weir_lab::api::merged;
use weir_shared::{
    admission::Kind,
    crd::{self, API_VERSION},
};

const DRAFT: &str = "http://json-schema.org/draft-07/schema#";

/// Each file's name, and its schema.
pub fn all() -> Vec<(String, Value)> {
    let of_one = |kind: Kind| {
        let mut types = generator();
        let schema = of_kind(kind, &mut types);
        (format!("{}.schema.json", kind.name().to_lowercase()), with_definitions(schema, types))
    };
    Kind::ALL.into_iter().map(of_one).chain([("weir.schema.json".to_owned(), of_any_kind())]).collect()
}

/// For a file of several documents. It lets the kinds of other groups pass, such as a Secret beside its consumer.
fn of_any_kind() -> Value {
    let mut types = generator();
    let ours = json!({"pattern": format!("^{}/", crd::GROUP.replace('.', "\\."))});
    let when = |fields: Value, schema: Value| {
        let names = Vec::from_iter(fields.as_object().into_iter().flat_map(Map::keys).cloned());
        json!({"if": {"properties": fields, "required": names}, "then": schema})
    };
    let known = json!({"properties": {"kind": {"enum": Kind::ALL.map(Kind::name)}}, "required": ["kind"]});
    let mut cases = vec![when(json!({"apiVersion": ours}), known)];
    for kind in Kind::ALL {
        cases.push(when(
            json!({"apiVersion": ours, "kind": {"const": kind.name()}}),
            of_kind(kind, &mut types),
        ));
    }
    with_definitions(json!({"allOf": cases}), types)
}

fn generator() -> SchemaGenerator {
    SchemaSettings::draft07().into_generator()
}

fn of_kind(kind: Kind, types: &mut SchemaGenerator) -> Value {
    let mut schema = crd::schema(kind);
    schema["properties"]["metadata"] = types.subschema_for::<ObjectMeta>().to_value();
    if kind == Kind::SuperStreamConsumer {
        let pod = types.subschema_for::<PodSpec>().to_value();
        let claim = types.subschema_for::<PersistentVolumeClaimSpec>().to_value();
        let resources = types.subschema_for::<ResourceRequirements>().to_value();
        let spec = &mut schema["properties"]["spec"]["properties"];
        let pods = &mut spec["consumerPodSpec"]["properties"];
        pods["default"]["$ref"] = pod["$ref"].clone();
        pods["perRoutingKey"]["additionalProperties"]["$ref"] = pod["$ref"].clone();
        pods["overrides"]["items"]["properties"]["patch"]["$ref"] = pod["$ref"].clone();
        spec["volumeClaimTemplates"]["items"]["properties"]["spec"]["$ref"] = claim["$ref"].clone();
        spec["delivery"]["properties"]["resources"]["$ref"] = resources["$ref"].clone();
    }
    let identity = json!({
        "type": "object",
        "required": ["apiVersion", "kind", "metadata", "spec"],
        "properties": {"apiVersion": {"const": API_VERSION}, "kind": {"const": kind.name()}},
    });
    merged(from_open_api(&schema), &identity)
}

fn with_definitions(mut schema: Value, types: SchemaGenerator) -> Value {
    let convert = |(name, definition): (&String, &Value)| {
        let mut converted = from_open_api(definition);
        if name.ends_with(".Quantity") {
            // As in `cpu: 0.5`.
            converted["type"] = json!(["string", "number", "null"]);
        }
        (name.clone(), converted)
    };
    schema["$schema"] = json!(DRAFT);
    schema["definitions"] = Value::from_iter(types.definitions().iter().map(convert));
    schema
}

/// Closes each object, so that an unknown field shows. Any field may be null or left out, as in a patch.
fn from_open_api(schema: &Value) -> Value {
    let mut converted = json!({});
    for keyword in ["description", "$ref"] {
        if let Some(value) = schema.get(keyword) {
            converted[keyword] = value.clone();
        }
    }
    if schema["x-kubernetes-int-or-string"] == true {
        converted["type"] = json!(["string", "integer", "null"]);
    } else if let Some(type_) = schema["type"].as_str() {
        converted["type"] = json!([type_, "null"]);
    }
    if let Some(choices) = schema["enum"].as_array() {
        converted["enum"] = choices.iter().cloned().chain([Value::Null]).collect();
    }
    for keyword in ["items", "additionalProperties"] {
        if let Some(nested) = schema.get(keyword) {
            converted[keyword] = from_open_api(nested);
        }
    }
    if let Some(fields) = schema["properties"].as_object() {
        converted["properties"] = fields.iter().map(|(name, field)| (name, from_open_api(field))).collect();
        converted["additionalProperties"] = json!(false);
    }
    converted
}
