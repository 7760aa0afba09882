//! What happens to someone who sets no optional field.

mod common;
mod names;
mod ordinary;
mod releases;
mod starts;
mod streams;

use crate::support::harness::Case;

pub(crate) fn cases() -> Vec<Case> {
    [starts::cases(), names::cases(), releases::cases(), streams::cases(), ordinary::cases()]
        .into_iter()
        .flatten()
        .collect()
}
