//! The state of a rollout: the rules that find it, and what each state allows.
//!
//! ```text
//!                     ┌─────────────────── ScalingIn ───────────────────┐
//!                     │                                                 ▼
//! Complete ─(an edit)─┼─► Queued ─► ClaimingTurn ────────────────────► Rolling ─► Complete
//!                     │                                                 ▲   └───► Failed
//!                     └──────────────── (in no group) ──────────────────┘
//! ```
//!
//! `Suspended`, `Held`, `Paused` and `CanaryHolding` interrupt `Rolling`. After `Failed` comes a rollout to the last
//! good spec. The state is not stored: each pass finds it from the checkpoint and the pods.

use std::fmt;

use weir_shared::fault::{counted, word};

use super::{
    gate::Gate,
    group::{QueuePosition, Turn},
};
use crate::consumer::{
    checkpoint::Record,
    context::Context,
    desired::Desired,
    observe::{Observed, partition::Duty},
    slot::Slot,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum State {
    Suspended,
    Complete,
    Held,
    ScalingIn { queued: Option<QueuePosition> },
    Queued(QueuePosition),
    ClaimingTurn,
    Paused,
    CanaryHolding,
    Failed,
    Rolling,
}

/// What the rules go by.
pub(super) struct Facts<'s> {
    pub cx: &'s Context<'s, 's>,
    pub desired: &'s Desired<'s>,
    pub observed: &'s Observed<'s>,
    pub record: &'s Record,
    pub gate: &'s Gate,
    pub is_overdue: bool,
}

/// The first that gives a state counts. If none does, the rollout is `Rolling`.
const RULES: [fn(&Facts, &Turn) -> Option<State>; 8] =
    [suspended, complete, held, scaling_in, waiting_for_turn, paused, canary_holding, failed];

/// Every slot is held, and what is stored of the rollout stays as it is.
fn suspended(facts: &Facts, _: &Turn) -> Option<State> {
    (facts.observed.duty == Duty::Suspended).then_some(State::Suspended)
}

/// Every slot has proved the newest spec, or the strategy is OnDelete.
fn complete(facts: &Facts, _: &Turn) -> Option<State> {
    (!facts.record.is_open()).then_some(State::Complete)
}

/// All that is left to move or to prove is held, so there is nothing to wait for but the end of the hold.
fn held(facts: &Facts, _: &Turn) -> Option<State> {
    facts.is_held().then_some(State::Held)
}

/// Surplus pods leave first, so that no pod is replaced only to be removed.
fn scaling_in(facts: &Facts, turn: &Turn) -> Option<State> {
    let queued = match turn {
        Turn::Waiting(position) => Some(position.clone()),
        Turn::Ours | Turn::Changing => None,
    };
    (!facts.observed.layout.surplus.is_empty()).then_some(State::ScalingIn { queued })
}

/// In an update group, one consumer at a time has Ready pods stopped. A turn counts once it has been read back.
fn waiting_for_turn(_: &Facts, turn: &Turn) -> Option<State> {
    match turn {
        Turn::Waiting(position) => Some(State::Queued(position.clone())),
        Turn::Changing => Some(State::ClaimingTurn),
        Turn::Ours => None,
    }
}

fn paused(facts: &Facts, _: &Turn) -> Option<State> {
    facts.gate.is_paused.then_some(State::Paused)
}

/// The canary is available and has yet to be promoted, or it can have no pod.
fn canary_holding(facts: &Facts, _: &Turn) -> Option<State> {
    let has_proved_itself = facts.gate.canary.as_ref().is_some_and(|canary| canary.is_holding);
    (has_proved_itself || facts.gate.lacks_canary()).then_some(State::CanaryHolding)
}

/// `onFailure: Rollback`, once the deadline has passed and some pod is known to do badly.
fn failed(facts: &Facts, _: &Turn) -> Option<State> {
    let Facts { cx, desired, observed, is_overdue, .. } = *facts;
    let has_way_back = cx.consumer.strategy.rolls_back && desired.last_good.is_some() && !desired.is_saved();
    (is_overdue && has_way_back && !facts.is_blind() && !observed.layout.is_all_proven())
        .then_some(State::Failed)
}

/// Which pods a rollout may stop. The rules in `replace.rs` choose among them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum MayStop {
    Nothing,
    UnreadyPods,
    AnyPod,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DeadlineEffect {
    Run,
    /// It keeps the time that it has used.
    Pause,
    /// It starts anew when it next runs.
    Stop,
}

impl State {
    pub(super) fn of(facts: &Facts, turn: &Turn) -> Self {
        RULES.iter().find_map(|rule| rule(facts, turn)).unwrap_or(Self::Rolling)
    }

    pub(super) fn may_stop(&self) -> MayStop {
        match self {
            Self::Suspended | Self::Complete | Self::Held | Self::ScalingIn { .. } | Self::Failed => {
                MayStop::Nothing
            }
            Self::Queued(_) | Self::ClaimingTurn => MayStop::UnreadyPods,
            // At a pause or a canary, the gate says which.
            Self::Paused | Self::CanaryHolding | Self::Rolling => MayStop::AnyPod,
        }
    }

    /// After `Failed`, the next pass lays the slots out on the last good spec.
    pub(crate) fn may_start_pods(&self) -> bool {
        *self != Self::Failed
    }

    pub(super) fn deadline(&self) -> DeadlineEffect {
        match self {
            Self::Suspended | Self::Queued(_) | Self::ScalingIn { queued: Some(_) } => DeadlineEffect::Stop,
            Self::Held | Self::ScalingIn { queued: None } | Self::Paused | Self::CanaryHolding => {
                DeadlineEffect::Pause
            }
            Self::Complete | Self::ClaimingTurn | Self::Failed | Self::Rolling => DeadlineEffect::Run,
        }
    }

    /// Whether it may stay so for hours, so that the pods which it has not reached must be renewed meanwhile.
    pub(super) fn waits_for_long(&self) -> bool {
        match self {
            Self::Paused | Self::CanaryHolding => true,
            Self::Suspended
            | Self::Complete
            | Self::Held
            | Self::ScalingIn { .. }
            | Self::Queued(_)
            | Self::ClaimingTurn
            | Self::Failed
            | Self::Rolling => false,
        }
    }

    pub(crate) fn queue_position(&self) -> Option<&QueuePosition> {
        match self {
            Self::Queued(position) | Self::ScalingIn { queued: Some(position) } => Some(position),
            _ => None,
        }
    }
}

/// For the log. `status/rollout.rs` has the reason and the message that status gives.
impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Suspended => f.write_str("suspended"),
            Self::Complete => f.write_str("complete"),
            Self::Held => f.write_str("waiting for a hold to end"),
            Self::ScalingIn { .. } => f.write_str("waiting for surplus pods to leave"),
            Self::Queued(QueuePosition { group, ahead, .. }) => {
                write!(f, "queued behind {} of update group {}", counted(*ahead, "consumer"), word(group))
            }
            Self::ClaimingTurn => f.write_str("claiming its update group's turn"),
            Self::Paused => f.write_str("paused"),
            Self::CanaryHolding => f.write_str("holding at its canary"),
            Self::Failed => f.write_str("past its deadline, and about to be rolled back"),
            Self::Rolling => f.write_str("rolling"),
        }
    }
}

impl Facts<'_> {
    pub(super) fn is_held(&self) -> bool {
        let Observed { layout, duty, .. } = self.observed;
        let has_no_slot = layout.slots.is_empty() && layout.surplus.is_empty();
        *duty == Duty::Suspended
            || layout.is_frozen
            || has_no_slot
            || (layout.awaits_held() && layout.is_all_proven())
    }

    /// Whether a guard needs the broker's word on some pod and lacks it, while no pod of the rollout is known to do badly.
    pub(super) fn is_blind(&self) -> bool {
        let slots = &self.observed.layout.slots;
        let does_badly = |slot: &Slot| {
            self.record.moved.contains(&slot.number) && !slot.is_available() && !slot.health.is_unknown()
        };
        (self.observed.proof.is_required || self.cx.consumer.strategy.rolls_back)
            && slots.iter().any(|slot| slot.health.is_unknown())
            && !slots.iter().any(does_badly)
    }

    /// Whether it is a rollback that cannot finish.
    pub(super) fn is_stranded(&self) -> bool {
        self.record.rollback.is_some() && self.is_overdue
    }
}
