mod certificates;
mod check;
mod common;
mod edits;
mod rules;
mod server;
pub mod webhook;
mod workflow;

use crate::support::harness::Case;

pub fn cases() -> Vec<Case> {
    [
        rules::cases(),
        edits::cases(),
        check::cases(),
        workflow::cases(),
        server::cases(),
        certificates::cases(),
    ]
    .into_iter()
    .flatten()
    .collect()
}
