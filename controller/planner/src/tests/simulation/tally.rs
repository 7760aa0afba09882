//! How often each interesting thing happened, so that a history generator gone tame fails too.

use std::collections::BTreeMap;

const HAPPENINGS: [&str; 21] = [
    "adoption",
    "bad pod",
    "crash",
    "failed write",
    "failure reported",
    "grouped stop",
    "healthy stop",
    "last good start",
    "late write",
    "lost reply",
    "pass at its requeue time",
    "refusal",
    "restart",
    "scale down",
    "scale up",
    "scale from zero",
    "scale to zero",
    "sleep checked",
    "stale pass",
    "start from cached pods",
    "stuck reported",
];

#[derive(Default)]
pub struct Tally(BTreeMap<&'static str, usize>);

impl Tally {
    pub fn count(&mut self, happening: &'static str, did_happen: bool) {
        assert!(HAPPENINGS.contains(&happening), "{happening} has no floor");
        *self.0.entry(happening).or_default() += usize::from(did_happen);
    }

    pub fn assert_each_happened(&self, floor: usize) {
        println!("{:#?}", self.0);
        for happening in HAPPENINGS {
            let times = self.0.get(happening).copied().unwrap_or(0);
            assert!(times >= floor, "only {times} of {happening}");
        }
    }
}

impl std::iter::Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        let mut sum = Self::default();
        for (happening, times) in tallies.flat_map(|tally| tally.0) {
            *sum.0.entry(happening).or_default() += times;
        }
        sum
    }
}
