mod files;
mod installs;
mod schemas;

use crate::support::harness::Case;

pub(crate) fn cases() -> Vec<Case> {
    [schemas::cases(), files::cases(), installs::cases()].into_iter().flatten().collect()
}
