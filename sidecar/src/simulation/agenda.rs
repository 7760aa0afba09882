//! The clock, and what is yet to happen.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use weir_broker::stream::{Command, Notice};

use crate::outcome::Outcome;

/// A process and a connection each have a number that is never used again.
#[derive(Debug)]
pub(super) enum Happening {
    Wake { process: usize },
    Probed { process: usize },
    AnotherNodeAnswers { process: usize },
    Dialled { process: usize },
    Answered { process: usize, request: u64, outcome: Outcome },
    Redriven { process: usize, request: u64, outcome: Outcome },
    Written { process: usize, request: u64, outcome: Result<(), String> },
    ReachesBroker { connection: usize, command: Command },
    ReachesSidecar { connection: usize, notice: Notice },
    BrokerNoticesClose { connection: usize },
    SidecarNoticesClose { connection: usize },
}

pub(super) struct Agenda {
    began: Instant,
    pub now: Instant,
    /// What is due at the same time happens in the order in which it was added.
    due: BTreeMap<(Instant, u64), Happening>,
    added: u64,
}

impl Agenda {
    pub(super) fn new() -> Self {
        let now = Instant::now();
        Self { began: now, now, due: BTreeMap::new(), added: 0 }
    }

    pub(super) fn elapsed(&self) -> Duration {
        self.now - self.began
    }

    pub(super) fn at(&mut self, time: Instant, happening: Happening) {
        self.added += 1;
        self.due.insert((time, self.added), happening);
    }

    pub(super) fn after(&mut self, millis: u64, happening: Happening) {
        self.at(self.now + Duration::from_millis(millis), happening);
    }

    /// Moves the clock to the next happening, or else to `end`.
    pub(super) fn next_before(&mut self, end: Instant) -> Option<Happening> {
        let next = self.due.first_entry().filter(|entry| entry.key().0 <= end);
        self.now = next.as_ref().map_or(end, |entry| entry.key().0);
        next.map(|entry| entry.remove())
    }
}
