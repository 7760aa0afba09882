//! How often each kind of event has occurred, so that a script which has gone tame fails too.

use std::collections::BTreeMap;

/// Each must occur at least once in a hundred histories.
const EXPECTED: [&str; 23] = [
    "a crash",
    "a stop that was finished",
    "a handover",
    "an answer that was meant for a standby and began a reader",
    "an activation that was told twice",
    "a dropped connection",
    "a timeout",
    "a request that was abandoned",
    "a repeat",
    "a message that passed a failing one",
    "a full window",
    "a partition that was let go",
    "a partition made anew",
    "a message dropped by retention",
    "a node that was behind",
    "a look at a node that is cut off",
    "a chunk that could not be read",
    "a refused store",
    "a dead letter",
    "a letter that was refused",
    "a redrive",
    "an errand that had to wait",
    "a message that was passed before it was set aside",
];

#[derive(Debug, Default)]
pub(super) struct Tally(BTreeMap<&'static str, u64>);

impl Tally {
    pub(super) fn count(&mut self, event: &'static str) {
        assert!(EXPECTED.contains(&event), "{event}");
        *self.0.entry(event).or_default() += 1;
    }

    pub(super) fn add(&mut self, other: Self) {
        other.0.into_iter().for_each(|(event, count)| *self.0.entry(event).or_default() += count);
    }

    pub(super) fn assert_is_wild(&self, histories: u64) {
        for event in EXPECTED {
            assert!(self.0.get(event).unwrap_or(&0) >= &(histories / 100), "{event} is too rare: {self:#?}");
        }
    }
}
