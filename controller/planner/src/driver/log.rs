//! The line that every kind logs for a condition which it has written.

use weir_shared::condition::Condition;

pub(crate) fn log_reported<'c>(conditions: impl IntoIterator<Item = &'c Condition>) {
    for Condition { type_, status, reason, message, .. } in conditions {
        tracing::info!(cause = message, "reported {type_}={status}/{reason}");
    }
}
