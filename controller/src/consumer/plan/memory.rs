//! What the controller remembers of a consumer between passes. Losing it costs a retry, never safety.

use std::collections::{BTreeMap, HashMap};

use jiff::{SignedDuration, Timestamp};
use weir_shared::consumer::SuperStreamConsumerStatus;

use super::{Calm, Companion, Start, step::Alarm};

const LONGEST_BACKOFF: i64 = 60;
/// A refusal is put right by a person, who should not then wait a minute.
const LONGEST_BACKOFF_WHEN_REFUSED: i64 = 8;
/// A pod that lived this long was not part of a crash loop.
const FORGIVEN_AFTER: SignedDuration = SignedDuration::from_mins(5);

#[derive(Debug, Default)]
pub struct Memory {
    pods: HashMap<u32, Attempt>,
    companions: BTreeMap<Companion, Attempt>,
    pub calm: Option<Calm>,
    pub(super) status_written_at: Option<Timestamp>,
    pub(super) lag_written_at: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Refusal {
    /// An object that this consumer does not own has the name.
    NameTaken,
    Rejected(String),
}

#[derive(Debug)]
pub(super) struct Attempt {
    /// What was tried. Trying something else starts afresh.
    version: String,
    at: Timestamp,
    repeats: u32,
    pub refusal: Option<Refusal>,
}

impl Attempt {
    fn after(previous: Option<&Self>, version: &str, at: Timestamp, refusal: Option<Refusal>) -> Self {
        let previous =
            previous.filter(|it| it.version == version && at.duration_since(it.at) < FORGIVEN_AFTER);
        Self { version: version.to_owned(), at, repeats: previous.map_or(0, |it| it.repeats + 1), refusal }
    }

    /// A pod's first replacement is immediate. Later ones come 1, 2, 4... seconds after the one before.
    pub fn may_repeat(&self, alarm: &mut Alarm) -> bool {
        let doubled = 1_i64 << self.repeats.min(8);
        let seconds = match self.refusal {
            Some(_) => doubled.min(LONGEST_BACKOFF_WHEN_REFUSED),
            None => (doubled / 2).min(LONGEST_BACKOFF),
        };
        alarm.has_passed(self.at, SignedDuration::from_secs(seconds))
    }
}

impl Memory {
    pub fn note_start(&mut self, start: &Start, now: Timestamp, refusal: Option<Refusal>) {
        let attempt = Attempt::after(self.pods.get(&start.number), &start.template.revision, now, refusal);
        self.pods.insert(start.number, attempt);
    }

    /// A pod that Weir stopped on purpose says nothing against its successor.
    pub fn forgive(&mut self, number: u32) {
        self.pods.remove(&number);
    }

    pub fn note_companion(&mut self, companion: Companion, now: Timestamp, refusal: Option<Refusal>) {
        let previous = self.companions.remove(&companion);
        if refusal.is_some() {
            self.companions.insert(companion, Attempt::after(previous.as_ref(), "", now, refusal));
        }
    }

    pub fn note_status(
        &mut self,
        old: &SuperStreamConsumerStatus,
        new: &SuperStreamConsumerStatus,
        now: Timestamp,
    ) {
        self.status_written_at = Some(now);
        if (old.lag, &old.worst_partitions) != (new.lag, &new.worst_partitions) {
            self.lag_written_at = Some(now);
        }
    }

    pub(super) fn last_start(&self, number: u32, revision: &str) -> Option<&Attempt> {
        self.pods.get(&number).filter(|attempt| attempt.version == revision)
    }

    pub(super) fn last_refusal(&self, companion: Companion) -> Option<&Attempt> {
        self.companions.get(&companion)
    }
}
