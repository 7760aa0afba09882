pub(crate) mod common;
mod healing;
mod lag;
mod logs;
mod metrics;
pub(crate) mod offsets;
mod progress;
pub(crate) mod readers;

use crate::support::harness::Case;

pub(crate) fn cases() -> Vec<Case> {
    [
        readers::cases(),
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
