mod guards;
pub mod pods;
mod progress;

use crate::support::harness::Case;

pub fn cases() -> Vec<Case> {
    [progress::cases(), guards::cases(), pods::cases()].into_iter().flatten().collect()
}
