pub(crate) mod common;
mod fresh_reads;
mod groups;
mod leader;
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
        fresh_reads::cases(),
        refusals::cases(),
        groups::cases(),
        leader::cases(),
    ];
    modules.into_iter().flatten().collect()
}
