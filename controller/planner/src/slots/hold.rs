//! The reasons for which a partition has no pod on purpose.

use std::fmt;

use weir_shared::{
    fault::{some_of, word},
    stream::Topology,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hold {
    /// `spec.suspend`.
    Suspended,
    /// `spec.suspendedRoutingKeys`.
    SuspendedKey,
    Reset,
    // The rest keep a pod from starting, and stop none.
    StartNotChosen,
    NameShared,
    StartPosition,
    /// The SuperStream's `growth`.
    Barrier,
}

impl Hold {
    pub(crate) fn stops_pods(self) -> bool {
        matches!(self, Self::Suspended | Self::SuspendedKey | Self::Reset)
    }
}

impl fmt::Display for Hold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Suspended => "the consumer is suspended",
            Self::SuspendedKey => "its routing key is suspended",
            Self::Reset => "an OffsetReset moves the stored offsets",
            Self::StartNotChosen => "it looks like another consumer's successor",
            Self::NameShared => "another reads under its consumer name",
            Self::StartPosition => "the start position is yet to be stored",
            Self::Barrier => "older messages of its keys are yet to be handled",
        })
    }
}

/// The partitions at these positions, as a message about a hold lists them.
pub(crate) fn names<'a>(topology: &Topology, positions: impl IntoIterator<Item = &'a u32>) -> String {
    some_of(positions.into_iter().filter_map(|it| topology.partition(*it as usize)).map(|name| word(&name)))
}
