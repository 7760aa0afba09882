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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::condition::Why;

    #[test]
    fn no_message_holds_a_character_that_a_terminal_acts_on() {
        let (reason, text) = (Reason::PodSpecRejected, "denied\r\u{202e}");
        let messages = [
            Why::new(reason, text).message,
            Event::normal(reason, text).message,
            Event::warning(reason, text).message,
        ];
        assert_eq!(messages, [r"denied\u000d\u202e"; 3]);
    }
}
