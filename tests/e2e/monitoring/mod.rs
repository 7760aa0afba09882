mod common;
mod lag;
mod logs;
mod metrics;
pub mod readers;

use crate::support::harness::Case;

pub fn cases() -> Vec<Case> {
    [readers::cases(), lag::cases(), metrics::cases(), logs::cases()].into_iter().flatten().collect()
}
