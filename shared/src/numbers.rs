//! A set of numbers in a status.

use std::{borrow::Cow, collections::BTreeSet};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

/// The numbers of pods or the positions of partitions, stored as ranges so that a status stays small.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(from = "String", into = "String")]
pub struct Numbers(pub BTreeSet<u32>);

impl Numbers {
    /// Far above any number that Weir gives; it bounds what a status edited by hand can make us allocate.
    const MAX: u32 = 65_535;

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl From<String> for Numbers {
    fn from(text: String) -> Self {
        let ranges = text.split(',').filter_map(|range| {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            Some(first.parse().ok()?..=last.parse::<u32>().ok()?.min(Self::MAX))
        });
        Self(ranges.flatten().take(Self::MAX as usize).collect())
    }
}

impl From<Numbers> for String {
    fn from(numbers: Numbers) -> Self {
        let numbers = Vec::from_iter(numbers.0);
        let ranges = numbers.chunk_by(|a, b| b - a == 1).map(|run| match run {
            [first, .., last] => format!("{first}-{last}"),
            alone => alone.iter().map(u32::to_string).collect(),
        });
        ranges.collect::<Vec<_>>().join(",")
    }
}

impl JsonSchema for Numbers {
    fn schema_name() -> Cow<'static, str> {
        "Numbers".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string"})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_stored_as_ranges() {
        let numbers = Numbers((0..1000).chain([1002, 1004, 1005]).collect());
        assert_eq!(String::from(numbers.clone()), "0-999,1002,1004-1005");
        assert_eq!(Numbers::from("0-999,1002,1004-1005".to_owned()), numbers);
    }
}
