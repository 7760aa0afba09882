//! What the tables of examples have in common.

use jiff::{SignedDuration, Timestamp};

use crate::driver::WakeUp;

/// The moment this many seconds from now.
pub(crate) fn at(seconds: i64) -> Timestamp {
    Timestamp::UNIX_EPOCH + SignedDuration::from_secs(1_000_000 + seconds)
}

/// Adds a wake-up to an example's result, if there is one.
pub(crate) fn with(result: impl Into<String>, wake_up: WakeUp) -> String {
    match wake_up {
        WakeUp::Never => result.into(),
        WakeUp::At(moment) => {
            format!("{}; again in {} s", result.into(), moment.duration_since(at(0)).as_secs())
        }
    }
}

pub(crate) fn joined<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(" ")
}

/// Runs a table of a name, an input and the result in words.
#[track_caller]
pub(crate) fn check<T, const N: usize>(stage: impl Fn(T) -> String, examples: [(&str, T, &str); N]) {
    for (name, input, expected) in examples {
        assert_eq!(stage(input), expected, "{name}");
    }
}
