//! An event, before it is recorded.

use crate::{condition::Condition, reason::Reason, text::printable};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Event {
    pub is_warning: bool,
    pub reason: Reason,
    pub message: String,
}

impl Event {
    pub fn normal(reason: Reason, message: impl Into<String>) -> Self {
        Self { is_warning: false, reason, message: printable(&message.into()) }
    }

    pub fn warning(reason: Reason, message: impl Into<String>) -> Self {
        Self { is_warning: true, reason, message: printable(&message.into()) }
    }

    /// The event that repeats what `condition` says.
    pub fn of(condition: &Condition, is_warning: bool) -> Option<Self> {
        Some(Self { is_warning, reason: Reason::of(condition)?, message: condition.message.clone() })
    }
}
