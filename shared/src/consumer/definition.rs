//! The CustomResourceDefinition of a SuperStreamConsumer.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::{scaling::MAX_REPLICAS, spec::SuperStreamConsumer};
use crate::{
    definition::{compile_spec, generate, schema_of},
    shape::Shape,
};

pub(crate) fn definition() -> Value {
    let mut definition = generate::<SuperStreamConsumer>();
    schema_of(&mut definition)["properties"]["spec"]["x-kubernetes-validations"] = scale_rules();
    definition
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
            "rule": format!("!has(self.replicas) || (self.replicas >= 0 && self.replicas <= {MAX_REPLICAS})"),
            "fieldPath": ".replicas",
            "message": format!("write a count from 0 to {MAX_REPLICAS}"),
        },
    ])
}

pub(crate) fn spec_shape() -> &'static Shape {
    static SHAPE: LazyLock<Shape> = LazyLock::new(|| compile_spec(definition()));
    &SHAPE
}
