mod budgets;
mod common;
mod owned;
mod scaling;

use crate::support::harness::Case;

pub(crate) fn cases() -> Vec<Case> {
    [scaling::cases(), budgets::cases(), owned::cases()].into_iter().flatten().collect()
}
