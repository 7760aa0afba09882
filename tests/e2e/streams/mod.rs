mod clusters;
pub(crate) mod common;
mod deletion;
mod health;
mod operator;
mod ownership;
mod references;
mod remedies;
mod retention;
mod spring;
mod takeover;
mod topology;
mod troubles;

use crate::support::harness::Case;

pub(crate) fn cases() -> Vec<Case> {
    let modules = [
        retention::cases(),
        takeover::cases(),
        topology::cases(),
        ownership::cases(),
        spring::cases(),
        references::cases(),
        operator::cases(),
        deletion::cases(),
        health::cases(),
        remedies::cases(),
        troubles::cases(),
        clusters::cases(),
    ];
    modules.into_iter().flatten().collect()
}
