//! Reads a status that version 2 or an earlier one wrote.

use std::collections::BTreeSet;

use weir_shared::stream::{Ownership, Stream, SuperStreamStatus};

/// What to record in a status that was confirmed before references were recorded.
pub(super) fn confirmed_through(
    stream: &Stream,
    status: &SuperStreamStatus,
    generation: Option<i64>,
) -> Option<String> {
    if status.partitions.is_empty() || status.confirmed_through.is_some() {
        return None;
    }
    let is_unedited = status.observed_generation == generation;
    Some(if is_unedited { stream.broker.to_string() } else { "its earlier reference".to_owned() })
}

/// Such a status says only whether Weir made every part.
pub(super) fn marked_partitions(status: &SuperStreamStatus) -> BTreeSet<u32> {
    match (&status.marked_partitions, status.ownership) {
        (Some(marked), _) => marked.0.clone(),
        (None, Some(Ownership::Made)) => (0..).take(status.partitions.len()).collect(),
        (None, _) => BTreeSet::new(),
    }
}

/// Whether it was confirmed before there were claims.
pub(super) fn predates_claims(status: &SuperStreamStatus) -> bool {
    !status.partitions.is_empty() && status.ownership.is_none()
}
