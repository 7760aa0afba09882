//! Counts, percentages, sizes and ages, as people write them.

mod age;
mod amount;
mod scalar;
mod size;

use std::{ops::RangeInclusive, time::Duration};

pub use age::Age;
pub use amount::Amount;
pub use scalar::Scalar;
pub use size::{parse_quantity, parse_size};

/// `value`, if it lies in `range`.
pub fn within(value: i32, range: RangeInclusive<u32>) -> Result<u32, String> {
    let (least, most) = (range.start(), range.end());
    let accepted = u32::try_from(value).ok().filter(|value| range.contains(value));
    accepted.ok_or_else(|| format!("{value} is out of range: write a number from {least} to {most}"))
}

/// A flag's length of time, such as `500ms`, `5s` or `1m30s`; at most a day.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let duration = text.parse::<jiff::SignedDuration>().ok().filter(|it| it.as_hours() <= 24);
    let duration = duration.and_then(|duration| duration.try_into().ok());
    duration.ok_or_else(|| "write a number and a unit, such as 5s or 2m, of at most 24h".to_owned())
}
