//! Tenants and faults that must neither stall the controller nor go unreported.

mod bulk;
mod connections;
mod orphans;
mod policies;
mod rights;
mod unreadable;

use crate::support::harness::Case;

pub(crate) fn cases() -> Vec<Case> {
    let modules = [
        connections::cases(),
        rights::cases(),
        policies::cases(),
        orphans::cases(),
        unreadable::cases(),
        bulk::cases(),
    ];
    modules.into_iter().flatten().collect()
}
