//! Turns what a poll has found into events, and into nudges that are due.

use std::sync::Arc;

use weir_shared::{
    event::Event,
    fault::{some_of, word},
    reason::Reason,
};

use super::{motion::Move, state::Monitor, target::Subject, track::Findings};

/// `found` is by the partition's position.
pub(super) fn findings(monitor: &mut Monitor, subject: &Arc<Subject>, found: &[(u32, Findings)]) {
    let name = |index: u32| word(&subject.topology.partition(index as usize).unwrap_or_default());
    let mut rewinds = Vec::new();
    for (index, findings) in found {
        if let Some(moved) = findings.moved_at_stop {
            let message = format!(
                "the stored offset of {}, which was stuck, moved {} as its reader stopped. Some clients store the \
                 message in flight as they close, so that message may never have been handled",
                name(*index),
                span(moved)
            );
            monitor.record(subject, Event::warning(Reason::OffsetMovedAtStop, message));
        }
        rewinds.extend(findings.rewound.map(|moved| format!("{} {}", name(*index), span(moved))));
        if findings.needs_nudge
            && let Some(follower) = monitor.follower(subject)
        {
            follower.nudges.insert(*index);
        }
    }
    if !rewinds.is_empty() {
        let message = format!(
            "the stored offset moved back with no OffsetReset, so messages are handled again: {}. Check where the \
             program starts, and whether another stores under its name",
            some_of(rewinds)
        );
        monitor.record(subject, Event::warning(Reason::OffsetRewound, message));
    }
}

fn span(Move { from, to, .. }: Move) -> String {
    format!("from {} to {to}", from.map_or("none".to_owned(), |from| from.to_string()))
}
