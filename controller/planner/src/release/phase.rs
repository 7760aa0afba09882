//! What a release is doing now.
//!
//! ```text
//!                     ┌─────────────────── ScalingIn ───────────────────┐
//!                     │                                                 ▼
//! Complete ─(an edit)─┼─► Queued ─► ClaimingTurn ────────────────────► Rolling ─► Complete
//!                     │                                                 ▲
//!                     └──────────────── (in no group) ──────────────────┘
//! ```
//!
//! `Held`, `Paused` and `CanaryHolding` interrupt `Rolling`. A rollback is a release to the last good spec.
//! The phase is found once in each pass, from the stored record and the pods, and the later stages go by it.

use std::fmt;

use weir_shared::fault::{counted, word};

pub use super::group::QueuePosition;
use super::group::Turn;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Every slot has proved the newest spec, or the strategy is OnDelete.
    Complete,
    /// Surplus pods leave first, and no slot is moved meanwhile.
    ScalingIn { queued: Option<QueuePosition> },
    /// Another consumer holds the update group's turn. Only slots that are down are moved.
    Queued(QueuePosition),
    /// The turn is free, but not yet stored as this consumer's. Only slots that are down are moved.
    ClaimingTurn,
    /// What is left to move or to prove is held. No slot is moved, no deadline runs, and the group's turn is free.
    Held,
    /// No slot is moved to the newest spec, and no deadline runs.
    Paused,
    /// The same, while the canary is available or has no pod.
    CanaryHolding,
    /// Slots are moved as fast as `maxUnavailable` allows.
    Rolling,
}

impl Phase {
    /// `at_gate` is the phase if nothing but a pause or a canary can hold the release.
    pub(super) fn of(is_open: bool, is_held: bool, has_surplus: bool, turn: Turn, at_gate: Self) -> Self {
        match turn {
            _ if !is_open => Self::Complete,
            _ if is_held => Self::Held,
            Turn::Waiting(position) if has_surplus => Self::ScalingIn { queued: Some(position) },
            _ if has_surplus => Self::ScalingIn { queued: None },
            Turn::Waiting(position) => Self::Queued(position),
            Turn::Changing => Self::ClaimingTurn,
            Turn::Ours => at_gate,
        }
    }

    /// Absent if no pod at all may be stopped for the release.
    pub(super) fn may_stop_ready_pods(&self) -> Option<bool> {
        match self {
            Self::Complete | Self::Held | Self::ScalingIn { .. } => None,
            Self::Queued(_) | Self::ClaimingTurn => Some(false),
            Self::Paused | Self::CanaryHolding | Self::Rolling => Some(true),
        }
    }

    pub(crate) fn queue_position(&self) -> Option<&QueuePosition> {
        match self {
            Self::Queued(position) => Some(position),
            Self::ScalingIn { queued } => queued.as_ref(),
            Self::Complete
            | Self::Held
            | Self::ClaimingTurn
            | Self::Paused
            | Self::CanaryHolding
            | Self::Rolling => None,
        }
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Complete => f.write_str("complete"),
            Self::ScalingIn { .. } => f.write_str("waiting for surplus pods to leave"),
            Self::Queued(QueuePosition { group, ahead, .. }) => {
                write!(f, "queued behind {} of update group {}", counted(*ahead, "consumer"), word(group))
            }
            Self::ClaimingTurn => f.write_str("claiming its update group's turn"),
            Self::Held => f.write_str("waiting for a hold to end"),
            Self::Paused => f.write_str("paused"),
            Self::CanaryHolding => f.write_str("holding at its canary"),
            Self::Rolling => f.write_str("rolling"),
        }
    }
}
