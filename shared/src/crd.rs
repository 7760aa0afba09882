//! The CustomResourceDefinitions, generated from the types.

use std::sync::LazyLock;

use kube::CustomResourceExt;
use serde_json::{Value, json};

use crate::{
    admission::Kind,
    consumer::{MOST_REPLICAS, SuperStreamConsumer},
    shape::Shape,
    stream::SuperStream,
};

pub const GROUP: &str = "weir.dev";
pub const API_VERSION: &str = "weir.dev/v1alpha1";

/// The definition of `kind`, as it is installed.
pub fn definition(kind: Kind) -> Value {
    let mut definition = match kind {
        Kind::SuperStream => json!(SuperStream::crd()),
        Kind::SuperStreamConsumer => json!(SuperStreamConsumer::crd()),
    };
    // Deleting a definition deletes its resources, and with them pods and perhaps data.
    definition["metadata"]["annotations"] = json!({
        "argocd.argoproj.io/sync-options": "Prune=false,Delete=false",
        "helm.sh/resource-policy": "keep",
        "kustomize.toolkit.fluxcd.io/prune": "disabled",
    });
    let fields = &mut definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"];
    // Until the controller has seen an object, kstatus must read it as in progress.
    fields["status"]["default"] = json!({"observedGeneration": -1});
    fields["status"]["properties"]["observedGeneration"]["default"] = json!(-1);
    settle_nulls(&mut fields["spec"]);
    if kind == Kind::SuperStreamConsumer {
        fields["spec"]["x-kubernetes-validations"] = scale_rules();
    }
    definition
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

/// Writes to the scale subresource never reach the webhook, but do pass these.
fn scale_rules() -> Value {
    json!([
        {
            "rule": "!has(self.replicas) || (has(self.assignment) && self.assignment == 'Balanced')",
            "fieldPath": ".replicas",
            "message": "a PerPartition consumer has one pod per partition: \
                        add partitions to its SuperStream, or set suspend to stop it",
        },
        {
            "rule": format!("!has(self.replicas) || (self.replicas >= 0 && self.replicas <= {MOST_REPLICAS})"),
            "fieldPath": ".replicas",
            "message": format!("write a count from 0 to {MOST_REPLICAS}"),
        },
    ])
}

/// The OpenAPI schema of the whole object.
pub fn schema(kind: Kind) -> Value {
    definition(kind)["spec"]["versions"][0]["schema"]["openAPIV3Schema"].take()
}

pub(crate) fn spec_shape(kind: Kind) -> &'static Shape {
    fn compile(kind: Kind) -> Shape {
        Shape::from_schema(&schema(kind)["properties"]["spec"], &Value::Null)
    }
    static STREAM: LazyLock<Shape> = LazyLock::new(|| compile(Kind::SuperStream));
    static CONSUMER: LazyLock<Shape> = LazyLock::new(|| compile(Kind::SuperStreamConsumer));
    match kind {
        Kind::SuperStream => &STREAM,
        Kind::SuperStreamConsumer => &CONSUMER,
    }
}
