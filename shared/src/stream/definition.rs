//! The CustomResourceDefinition of a SuperStream.

use std::sync::LazyLock;

use serde_json::Value;

use super::spec::SuperStream;
use crate::{
    definition::{compile_spec, generate},
    shape::Shape,
};

pub(crate) fn definition() -> Value {
    generate::<SuperStream>()
}

pub(crate) fn spec_shape() -> &'static Shape {
    static SHAPE: LazyLock<Shape> = LazyLock::new(|| compile_spec(definition()));
    &SHAPE
}
