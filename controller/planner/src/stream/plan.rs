//! One step of a pass.

use jiff::Timestamp;
use weir_shared::{condition::Why, event::Event, stream::SuperStreamStatus};

use super::{
    snapshot::Snapshot,
    status::{self, Outcome},
    write::Write,
};
use crate::driver::Pace;

/// Its parts are carried out in the order of these fields.
#[derive(Debug, PartialEq)]
pub struct Plan {
    /// Written by compare-and-swap. If that fails, nothing further is done.
    pub(super) status: Option<Box<SuperStreamStatus>>,
    pub(super) events: Vec<Event>,
    pub(super) action: Action,
}

#[derive(Debug, PartialEq)]
pub(super) enum Action {
    /// With the same look.
    PlanAgain,
    SetFinalizer(bool),
    ReportUnreadable,
    Round(BrokerWrites),
    /// The broker holds the whole super stream.
    Confirm(Pace),
    /// It does not, and only something outside can change that.
    Retry,
    /// It does not, since this moment, for a cause that may pass by itself.
    WaitOut(Why, Timestamp),
    /// The resource has been let go.
    Rest,
}

#[derive(Debug, PartialEq)]
pub(super) enum BrokerWrites {
    Claim(Write),
    /// Uses up the first offsets of these streams.
    Reserve(Vec<String>),
    Build(Vec<Write>),
    SetPolicies(Vec<Write>),
    Delete(Vec<Write>),
}

impl Plan {
    pub(super) fn only(action: Action) -> Self {
        Self { status: None, events: Vec::new(), action }
    }

    /// Writes `outcome` into status, unless it is there.
    pub(super) fn reporting(
        snapshot: &Snapshot,
        stored: &SuperStreamStatus,
        outcome: &Outcome,
        now: Timestamp,
        action: Action,
    ) -> Self {
        let generation = snapshot.generation().unwrap_or(0);
        let (new, events) = status::compose(stored, outcome, snapshot.obstacle.as_ref(), generation, now);
        if new == *stored { Self::only(action) } else { Self { status: Some(Box::new(new)), events, action } }
    }

    pub(super) fn changes_nothing(&self) -> bool {
        self.status.is_none() && matches!(self.action, Action::Confirm(_) | Action::Retry)
    }
}
