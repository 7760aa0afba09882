pub(crate) mod common;
mod groups;
mod leader;
mod marks;
mod messages;
mod pasted;
mod pods;
mod refusals;
mod releases;

use crate::support::harness::Case;

pub(crate) fn cases() -> Vec<Case> {
    let modules = [
        messages::cases(),
        pods::cases(),
        pasted::cases(),
        releases::cases(),
        marks::cases(),
        refusals::cases(),
        groups::cases(),
        leader::cases(),
    ];
    modules.into_iter().flatten().collect()
}
