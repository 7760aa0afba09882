mod api;
mod clients;
pub(crate) mod common;
mod faults;
mod features;
mod process;

use crate::support::harness::Case;

pub(crate) fn cases() -> Vec<Case> {
    [faults::cases(), features::cases(), process::cases(), clients::cases(), api::cases()]
        .into_iter()
        .flatten()
        .collect()
}
