//! The CustomResourceDefinitions, generated from the types.

use serde_json::Value;

pub use crate::definition::{VERSION, version_of};
use crate::{consumer, definition::schema_of, kind::Kind, reset, stream};

pub const GROUP: &str = "weir.dev";
pub const API_VERSION: &str = "weir.dev/v1alpha1";

/// Where the API server publishes the installed schemas. Reading them takes no right.
pub fn openapi_path() -> String {
    format!("/openapi/v3/apis/{API_VERSION}")
}

/// The definition of `kind`, as it is installed.
pub fn definition(kind: Kind) -> Value {
    match kind {
        Kind::SuperStream => stream::definition(),
        Kind::SuperStreamConsumer => consumer::definition(),
        Kind::OffsetReset => reset::definition(),
    }
}

/// The OpenAPI schema of the whole object.
pub fn schema(kind: Kind) -> Value {
    schema_of(&mut definition(kind)).take()
}
