//! What the CustomResourceDefinitions of all kinds have in common.

use kube::CustomResourceExt;
use serde_json::{Value, json};

use crate::shape::Shape;

/// Weir's version: the workspace's, which every program and every packaged file has.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
/// What comes before the version in a schema's title.
const TITLE: &str = "Weir ";

/// The version of Weir that an installed schema came with. Those before 0.2.0 have none.
pub fn version_of(schema: &Value) -> Option<&str> {
    schema["title"].as_str()?.strip_prefix(TITLE)
}

pub(crate) fn generate<K: CustomResourceExt>() -> Value {
    let mut definition = json!(K::crd());
    // Deleting a definition deletes its resources, and with them pods and perhaps data.
    definition["metadata"]["annotations"] = json!({
        "argocd.argoproj.io/sync-options": "Prune=false,Delete=false",
        "helm.sh/resource-policy": "keep",
        "kustomize.toolkit.fluxcd.io/prune": "disabled",
    });
    // Reading a definition's labels takes a right that tenants lack, but its schema is published to all.
    schema_of(&mut definition)["title"] = json!(format!("{TITLE}{VERSION}"));
    let fields = &mut schema_of(&mut definition)["properties"];
    // Until the controller has seen an object, kstatus must read it as in progress.
    fields["status"]["default"] = json!({"observedGeneration": -1});
    fields["status"]["properties"]["observedGeneration"]["default"] = json!(-1);
    settle_nulls(fields);
    definition
}

/// The OpenAPI schema of the whole object.
pub(crate) fn schema_of(definition: &mut Value) -> &mut Value {
    &mut definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
}

pub(crate) fn compile_spec(mut definition: Value) -> Shape {
    Shape::from_schema(&schema_of(&mut definition)["properties"]["spec"], &Value::Null)
}

/// The API server removes a null from a field that may not hold one, before the webhook sees it.
fn settle_nulls(schema: &mut Value) {
    let Some(keywords) = schema.as_object_mut() else { return };
    // The null of `{team:billing}`, which lacks a space, must reach the webhook to be explained.
    if let Some(entry) = keywords.get_mut("additionalProperties").filter(|entry| entry["type"] == "string") {
        entry["nullable"] = json!(true);
    }
    // kubectl's client-side validation refuses a definition with a null among its choices.
    if let Some(choices) = keywords.get_mut("enum").and_then(Value::as_array_mut) {
        choices.retain(|choice| !choice.is_null());
        keywords.remove("nullable");
    }
    keywords.values_mut().for_each(settle_nulls);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_title_that_the_first_release_installed_is_no_version() {
        assert_eq!(version_of(&json!({"title": "SuperStream"})), None);
        assert_eq!(version_of(&json!({"title": "Weir 0.10.1"})), Some("0.10.1"));
    }
}
