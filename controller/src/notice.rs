//! The former form of an event, kept for programs that use it. Weir uses [`weir_shared::event::Event`].

#![allow(deprecated, reason = "this module is the deprecated interface")]

pub use weir_shared::condition::transitions as turned;

#[deprecated(note = "use `weir_shared::event::Event`")]
#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    pub is_warning: bool,
    pub reason: String,
    pub message: String,
}

impl Notice {
    pub fn normal(reason: &str, message: impl Into<String>) -> Self {
        Self { is_warning: false, reason: reason.to_owned(), message: message.into() }
    }

    pub fn warning(reason: &str, message: impl Into<String>) -> Self {
        Self { is_warning: true, ..Self::normal(reason, message) }
    }
}
