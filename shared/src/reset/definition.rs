//! The CustomResourceDefinition of an OffsetReset.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::spec::OffsetReset;
use crate::{
    definition::{compile_spec, generate, schema_of},
    shape::Shape,
};

pub(crate) fn definition() -> Value {
    let mut definition = generate::<OffsetReset>();
    // This holds while the webhook is absent too.
    schema_of(&mut definition)["properties"]["spec"]["x-kubernetes-validations"] = json!([{
        "rule": "self == oldSelf",
        "message": "cannot change, as a reset runs once: create a new OffsetReset",
    }]);
    definition
}

pub(crate) fn spec_shape() -> &'static Shape {
    static SHAPE: LazyLock<Shape> = LazyLock::new(|| compile_spec(definition()));
    &SHAPE
}
