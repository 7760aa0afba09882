//! The manual's commands, as they are written, and the output that it shows.

mod moving;
mod page;
mod runbooks;
mod short_path;

use crate::support::harness::Case;

pub(crate) fn cases() -> Vec<Case> {
    [short_path::cases(), runbooks::cases(), moving::cases()].into_iter().flatten().collect()
}
