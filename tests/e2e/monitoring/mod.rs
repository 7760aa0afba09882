pub(crate) mod common;
mod figures;
mod healing;
mod lag;
mod logs;
mod metrics;
pub(crate) mod offsets;
mod progress;
pub(crate) mod readers;
mod wrong_nodes;

use crate::support::harness::Case;

pub(crate) fn cases() -> Vec<Case> {
    [
        readers::cases(),
        figures::cases(),
        wrong_nodes::cases(),
        lag::cases(),
        metrics::cases(),
        offsets::cases(),
        progress::cases(),
        healing::cases(),
        logs::cases(),
    ]
    .into_iter()
    .flatten()
    .collect()
}
