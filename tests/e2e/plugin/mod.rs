mod access;
mod habits;

use crate::support::harness::Case;

pub(crate) fn cases() -> Vec<Case> {
    [access::cases(), habits::cases()].into_iter().flatten().collect()
}
