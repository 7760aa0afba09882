//! A pod that is to be stopped, and why.

use std::fmt;

use super::{hold::Hold, outdated::Change};
use crate::{objects::Pod, progress::heal::Ailment};

#[derive(Clone, Debug, PartialEq)]
pub struct Stop<'a> {
    pub pod: &'a Pod,
    pub cause: StopCause,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum StopCause {
    Outdated(Change),
    /// It comes back on the last good spec, as the release waits.
    Renewal(Change),
    Finished,
    Surplus,
    WrongPartition,
    Held(Hold),
    Restart(Ailment),
}

impl fmt::Display for StopCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Outdated(change) => write!(f, "it is outdated: {change}"),
            Self::Renewal(change) => write!(f, "it cannot wait for the release: {change}"),
            Self::Finished => f.write_str("it has exited"),
            Self::Surplus => f.write_str("there are more pods than there should be"),
            Self::WrongPartition => f.write_str("its partition has another position now"),
            Self::Held(hold) => hold.fmt(f),
            Self::Restart(ailment) => ailment.fmt(f),
        }
    }
}
