pub(crate) mod common;
mod faults;
mod plugin;
mod resets;
mod start;
mod suspension;

use crate::support::harness::Case;

pub(crate) fn cases() -> Vec<Case> {
    [start::cases(), suspension::cases(), resets::cases(), faults::cases(), plugin::cases()]
        .into_iter()
        .flatten()
        .collect()
}
