//! The reasons for which a partition has no pod on purpose.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hold {
    /// `spec.suspend`.
    Suspended,
    /// `spec.suspendedRoutingKeys`.
    SuspendedKey,
    Reset,
    /// `spec.startFrom`. It keeps a first pod from starting, and stops none.
    StartPosition,
    /// The SuperStream's `growth: Ordered`. It too only keeps a first pod from starting.
    Barrier,
}

impl fmt::Display for Hold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Suspended => "the consumer is suspended",
            Self::SuspendedKey => "its routing key is suspended",
            Self::Reset => "an OffsetReset moves the stored offsets",
            Self::StartPosition => "the start position is yet to be stored",
            Self::Barrier => "older messages of its keys are yet to be handled",
        })
    }
}
