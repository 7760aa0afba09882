//! Counts, percentages, sizes and ages, as people write them.

mod age;
mod amount;
mod size;

use std::{borrow::Cow, fmt, ops::RangeInclusive, time::Duration};

pub use age::Age;
pub use amount::Amount;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
pub use size::{parse_quantity, parse_size};

use crate::fault::quote;

/// A whole number or a text. Kubernetes' own type for this stops at 32 bits, which sizes exceed.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(untagged)]
pub enum Scalar {
    Number(i64),
    Text(String),
}

impl Scalar {
    fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Number(number) => number.to_string().into(),
            Self::Text(text) => text.into(),
        }
    }
}

impl From<&str> for Scalar {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => f.write_str(&quote(text)),
        }
    }
}

impl JsonSchema for Scalar {
    fn schema_name() -> Cow<'static, str> {
        "Scalar".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"x-kubernetes-int-or-string": true})
    }
}

/// `value`, if it lies in `range`.
pub fn within(value: i32, range: RangeInclusive<u32>) -> Result<u32, String> {
    let (least, most) = (range.start(), range.end());
    let accepted = u32::try_from(value).ok().filter(|value| range.contains(value));
    accepted.ok_or_else(|| format!("{value} is out of range: write a number from {least} to {most}"))
}

/// Digits and nothing else: no sign, no space.
fn whole_number(text: &str) -> Option<u64> {
    text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok()).flatten()
}

/// A flag's length of time, such as `500ms`, `5s` or `1m30s`; at most a day.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let duration = text.parse::<jiff::SignedDuration>().ok().filter(|it| it.as_hours() <= 24);
    let duration = duration.and_then(|duration| duration.try_into().ok());
    duration.ok_or_else(|| "write a number and a unit, such as 5s or 2m, of at most 24h".to_owned())
}
