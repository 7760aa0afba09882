//! Making again what the broker had confirmed, and has since lost.

use weir_shared::{
    condition::{self, READY, Why},
    event::Event,
    fault::{some_of, word},
    reason::Reason,
    stream::SuperStreamStatus,
};

use super::write::Write;

/// What status must say first, if it says Ready and these writes make a confirmed part again.
pub fn warning(status: &SuperStreamStatus, writes: &[Write]) -> Option<Why<Reason>> {
    let is_repair = |write: &Write| match write {
        Write::DeclareStream { name, .. } | Write::Bind { stream: name, .. } => {
            status.partitions.contains(name)
        }
        _ => !status.partitions.is_empty(),
    };
    if !condition::is_true(&status.conditions, READY) || !writes.iter().any(is_repair) {
        return None;
    }
    let message = "a part of the super stream is missing from the broker; Weir is making it again";
    Some(Why::new(Reason::Repairing, message))
}

/// The news of lost messages, if one of the writes that were made declared a confirmed partition anew.
pub fn losses(status: &SuperStreamStatus, made: &[Write]) -> Option<Event> {
    let lost = some_of(made.iter().filter_map(|write| match write {
        Write::DeclareStream { name, .. } if status.partitions.contains(name) => Some(word(name)),
        _ => None,
    }));
    if lost.is_empty() {
        return None;
    }
    let message = format!(
        "{lost} had vanished from the broker and was made again, empty: its messages and stored offsets are gone"
    );
    Some(Event::warning(Reason::PartitionRecreated, message))
}
