mod certificates;
mod check;
mod common;
mod edits;
mod rules;
mod server;
pub(crate) mod webhook;

use crate::support::harness::Case;

pub(crate) fn cases() -> Vec<Case> {
    [rules::cases(), edits::cases(), check::cases(), server::cases(), certificates::cases()]
        .into_iter()
        .flatten()
        .collect()
}
