mod guards;
pub(crate) mod pods;
mod progress;

use crate::support::harness::Case;

pub(crate) fn cases() -> Vec<Case> {
    [progress::cases(), guards::cases(), pods::cases()].into_iter().flatten().collect()
}
