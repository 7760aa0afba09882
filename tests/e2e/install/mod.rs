mod binaries;
pub(crate) mod common;
mod kinds;
mod lifecycle;
mod manifests;
mod platform;
mod renaming;
mod values;

use crate::support::harness::Case;

pub(crate) fn cases() -> Vec<Case> {
    [
        manifests::cases(),
        values::cases(),
        renaming::cases(),
        kinds::cases(),
        platform::cases(),
        binaries::cases(),
        lifecycle::cases(),
    ]
    .into_iter()
    .flatten()
    .collect()
}
