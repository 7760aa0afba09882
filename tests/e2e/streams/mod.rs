pub mod common;
mod deletion;
mod ownership;
mod references;
mod retention;
mod topology;
mod troubles;

use crate::support::harness::Case;

pub fn cases() -> Vec<Case> {
    let modules = [
        retention::cases(),
        topology::cases(),
        ownership::cases(),
        references::cases(),
        deletion::cases(),
        troubles::cases(),
    ];
    modules.into_iter().flatten().collect()
}
