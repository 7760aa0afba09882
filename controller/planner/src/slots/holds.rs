//! Holds: the reasons for which a partition has no pod on purpose.
//!
//! Every such reason belongs in this file. Holds are decided before the slots are laid out, and a held
//! partition gets no slot. The later stages count only slots, so a held partition is not unread, and counts in
//! no `maxUnavailable`, budget or deadline.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hold {
    /// `spec.suspend`.
    Suspended,
}

impl fmt::Display for Hold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Suspended => f.write_str("the consumer is suspended"),
        }
    }
}

/// The hold that leaves the consumer with no slot at all.
pub(crate) fn on_all_partitions(is_suspended: bool) -> Option<Hold> {
    is_suspended.then_some(Hold::Suspended)
}
