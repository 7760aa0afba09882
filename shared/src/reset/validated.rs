//! An OffsetReset as the controller goes by it.

use jiff::Timestamp;

/// An OffsetReset whose spec passed every rule.
#[derive(Clone, Debug, PartialEq)]
pub struct Reset {
    pub consumer: String,
    /// Absent for all.
    pub routing_keys: Option<Vec<String>>,
    pub target: Target,
    pub expected_from: Option<u64>,
    pub is_dry_run: bool,
    pub expires_at: Option<Timestamp>,
}

/// The next message to handle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    Offset(u64),
    Skip(u32),
    Time(Timestamp),
    First,
    End,
}
