//! Fields that the broker writes in more than one way.

use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

/// Some versions write an empty table as `[]`.
pub fn table<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Map<String, Value>, D::Error> {
    Ok(serde_json::from_value(Value::deserialize(deserializer)?).unwrap_or_default())
}

/// An absent name may be null, empty, or `[]`.
pub fn name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    Ok(Value::deserialize(deserializer)?.as_str().filter(|name| !name.is_empty()).map(str::to_owned))
}

/// An absent list may be null or empty text.
pub(crate) fn names<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    Ok(serde_json::from_value(Value::deserialize(deserializer)?).unwrap_or_default())
}
