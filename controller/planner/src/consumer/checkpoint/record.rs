//! What is decided of a rollout.

use std::collections::BTreeSet;

use jiff::Timestamp;
use weir_shared::{
    condition::stamp,
    consumer::{ProgressCheck, Rollback},
};

/// Each time is in whole seconds, as status gives it back.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Record {
    /// A hash of what the pods should be. A new one begins a rollout.
    pub id: String,
    /// A hash of the pod specs alone.
    pub template: String,
    pub started_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    /// The slots that it has given the newest spec. Each is recorded before its pod is stopped.
    pub moved: BTreeSet<u32>,
    /// Those of them that are held, and had proved the spec by then.
    pub proven_before_hold: BTreeSet<u32>,
    /// What it asks of new pods, if `waitForProgress` is unset.
    pub progress_check: Option<ProgressCheck>,
    /// Since it last ran.
    pub was_suspended: bool,
    /// Whether no pod may start on the last good spec. Old and new pods may be unable to run side by side.
    pub is_all_at_once: bool,
    pub canary_available_since: Option<Timestamp>,
    pub promoted_at: Option<Timestamp>,
    pub rollback: Option<Rollback>,
}

impl Record {
    pub(crate) fn is_open(&self) -> bool {
        self.ended_at.is_none()
    }

    /// It keeps its place, though no pod is left to show for it.
    pub(crate) fn suspended(self) -> Self {
        Self { was_suspended: true, canary_available_since: None, ..self }
    }

    /// The way back is a rollout of its own, with its own moves.
    pub(crate) fn rolled_back(self, cause: String, now: Timestamp) -> Self {
        Self {
            rollback: Some(Rollback { at: Some(stamp(now)), cause }),
            moved: BTreeSet::new(),
            proven_before_hold: BTreeSet::new(),
            canary_available_since: None,
            ..self
        }
    }
}
