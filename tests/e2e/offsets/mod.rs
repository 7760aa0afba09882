pub mod common;
mod faults;
mod plugin;
mod resets;
mod start;
mod suspension;

use crate::support::harness::Case;

pub fn cases() -> Vec<Case> {
    [start::cases(), suspension::cases(), resets::cases(), faults::cases(), plugin::cases()]
        .into_iter()
        .flatten()
        .collect()
}
