mod barriers;
pub(crate) mod common;
mod faults;
mod order;

use crate::support::harness::Case;

pub(crate) fn cases() -> Vec<Case> {
    [order::cases(), barriers::cases(), faults::cases()].into_iter().flatten().collect()
}
