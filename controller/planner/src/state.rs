//! What the controller remembers of a consumer between passes. Losing it costs a retry, never safety.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use weir_shared::consumer::SuperStreamConsumerStatus;

use crate::{objects::OwnedKind, progress::autoscale::StabilizationWindow, requeue::after};

const MAX_BACKOFF_SECONDS: i64 = 60;
/// A refusal is put right by a person, who should not then wait a minute.
const MAX_REFUSED_BACKOFF_SECONDS: i64 = 8;
/// A pod that lived this long was not part of a crash loop.
const BACKOFF_RESET: SignedDuration = SignedDuration::from_mins(5);

#[derive(Clone, Debug, Default)]
pub struct ReconcileState {
    /// By pod number.
    pub starts: Backoff<u32>,
    pub owned: Backoff<OwnedKind>,
    pub stabilization: Option<StabilizationWindow>,
    pub(crate) status_written_at: Option<Timestamp>,
    pub(crate) lag_written_at: Option<Timestamp>,
}

impl ReconcileState {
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

    pub fn note_owned(&mut self, kind: OwnedKind, now: Timestamp, refusal: Option<Refusal>) {
        match refusal {
            Some(_) => self.owned.note(kind, "", now, refusal),
            None => self.owned.reset(kind),
        }
    }
}

/// The API server's verdict on an object, as opposed to a failure to reach one.
#[derive(Clone, Debug, PartialEq)]
pub enum Refusal {
    /// An object that this consumer does not own has the name.
    NameTaken,
    Rejected(String),
}

/// The latest attempt to create each of some objects.
#[derive(Clone, Debug)]
pub struct Backoff<K>(BTreeMap<K, Attempt>);

impl<K> Default for Backoff<K> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<K: Ord> Backoff<K> {
    /// `version` is what was tried. Trying something else starts afresh.
    pub fn note(&mut self, key: K, version: &str, at: Timestamp, refusal: Option<Refusal>) {
        let recent = self.last(&key, version).filter(|last| at.duration_since(last.at) < BACKOFF_RESET);
        let repeats = recent.map_or(0, |last| last.repeats.saturating_add(1));
        self.0.insert(key, Attempt { version: version.to_owned(), at, repeats, refusal });
    }

    pub fn reset(&mut self, key: K) {
        self.0.remove(&key);
    }

    pub(crate) fn forget_name_conflict(&mut self, key: K) {
        if self.0.get(&key).is_some_and(|attempt| attempt.refusal == Some(Refusal::NameTaken)) {
            self.reset(key);
        }
    }

    pub(crate) fn last(&self, key: &K, version: &str) -> Option<&Attempt> {
        self.0.get(key).filter(|attempt| attempt.version == version)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Attempt {
    version: String,
    at: Timestamp,
    repeats: u32,
    pub refusal: Option<Refusal>,
}

impl Attempt {
    /// A pod's first replacement is immediate. Later ones come 1, 2, 4... seconds after the one before.
    pub fn retry_at(&self) -> Timestamp {
        let doubled = 1_i64 << self.repeats.min(8);
        let seconds = match self.refusal {
            Some(_) => doubled.min(MAX_REFUSED_BACKOFF_SECONDS),
            None => (doubled / 2).min(MAX_BACKOFF_SECONDS),
        };
        after(self.at, SignedDuration::from_secs(seconds))
    }
}
