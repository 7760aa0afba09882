mod answers;
mod batches;
mod cluster;
pub(crate) mod common;
mod conformance;
mod skipping;
mod spring;

use crate::support::harness::Case;

pub(crate) fn cases() -> Vec<Case> {
    [
        cluster::cases(),
        conformance::cases(),
        spring::cases(),
        answers::cases(),
        skipping::cases(),
        batches::cases(),
    ]
    .into_iter()
    .flatten()
    .collect()
}
