//! What the controller remembers of a consumer between passes. Losing it costs a retry, never safety.

use std::collections::{BTreeMap, HashMap};

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use weir_shared::consumer::SuperStreamConsumerStatus;

use super::{digests::KnownDigests, objects::OwnedKind};
use crate::driver::after;

const MAX_BACKOFF_SECONDS: i64 = 60;
/// A refusal is put right by a person, who should not then wait a minute.
const MAX_REFUSED_BACKOFF_SECONDS: i64 = 8;
/// A pod that lived this long was not part of a crash loop.
const BACKOFF_RESET: SignedDuration = SignedDuration::from_mins(5);
const MAX_RESTART_BACKOFF: SignedDuration = SignedDuration::from_hours(1);

#[derive(Clone, Debug, Default)]
pub(crate) struct Memory {
    /// By pod number.
    pub starts: Backoff<u32>,
    pub owned: Backoff<OwnedKind>,
    /// The owned resources that the API server stored otherwise than they were written.
    pub mutated: BTreeMap<OwnedKind, Mutation>,
    /// Why the last scale-in had to do without the nodes' zones.
    pub zones_failure: Option<String>,
    /// The serial of the revision that was saved last. If a policy has spoilt it, it would spoil a copy too.
    pub saved_serial: Option<i64>,
    pub stabilization: Option<StabilizationWindow>,
    pub restarts: Restarts,
    pub status_written_at: Option<Timestamp>,
    pub lag_written_at: Option<Timestamp>,
    pub claims_checked_at: Option<Timestamp>,
    /// Why the claims of each of these pods could not be made again, by the pod's number.
    pub refused_claims: BTreeMap<u32, String>,
    pub digests: KnownDigests,
}

impl Memory {
    pub(crate) fn note_status(
        &mut self,
        old: &SuperStreamConsumerStatus,
        new: &SuperStreamConsumerStatus,
        now: Timestamp,
    ) {
        self.status_written_at = Some(now);
        if (old.lag, &old.worst_partitions, &old.measured_at)
            != (new.lag, &new.worst_partitions, &new.measured_at)
        {
            self.lag_written_at = Some(now);
        }
    }

    pub(crate) fn note_claims(&mut self, number: u32, now: Timestamp, refusal: Option<Refusal>) {
        self.claims_checked_at = Some(now);
        match refusal {
            Some(Refusal::Rejected(message)) => self.refused_claims.insert(number, message),
            _ => self.refused_claims.remove(&number),
        };
    }

    pub(crate) fn note_owned(&mut self, kind: OwnedKind, now: Timestamp, refusal: Option<Refusal>) {
        match refusal {
            Some(_) => self.owned.note(kind, "", now, refusal),
            None => self.owned.reset(kind),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Mutation {
    pub written: Value,
    pub stored: Value,
}

/// The API server's verdict on an object, as opposed to a failure to reach one.
#[derive(Clone, Debug, PartialEq)]
pub enum Refusal {
    /// An object that this consumer does not own has the name.
    NameTaken,
    /// The volume claim of this name is not marked as this pod's.
    ClaimTaken(String),
    Rejected(String),
}

/// The latest attempt to create each of some objects.
#[derive(Clone, Debug)]
pub(crate) struct Backoff<K> {
    attempts: BTreeMap<K, Attempt>,
    /// Of the later attempts that got no verdict.
    failed_at: BTreeMap<K, Timestamp>,
}

impl<K> Default for Backoff<K> {
    fn default() -> Self {
        Self { attempts: BTreeMap::new(), failed_at: BTreeMap::new() }
    }
}

impl<K: Ord> Backoff<K> {
    /// `version` is what was tried. Trying something else starts afresh.
    pub(crate) fn note(&mut self, key: K, version: &str, at: Timestamp, refusal: Option<Refusal>) {
        let recent = self.last(&key, version).filter(|last| at.duration_since(last.at) < BACKOFF_RESET);
        let repeats = recent.map_or(0, |last| last.repeats.saturating_add(1));
        self.failed_at.remove(&key);
        self.attempts.insert(key, Attempt { version: version.to_owned(), at, repeats, refusal });
    }

    pub(crate) fn reset(&mut self, key: K) {
        self.attempts.remove(&key);
        self.failed_at.remove(&key);
    }

    pub(crate) fn note_failure(&mut self, key: K, at: Timestamp) {
        self.failed_at.insert(key, at);
    }

    /// When the last attempt was made, if it failed or was rejected.
    pub(crate) fn last_setback(&self, key: &K, version: &str) -> Option<Timestamp> {
        self.failed_at.get(key).copied().or_else(|| self.last(key, version)?.rejected_at())
    }

    pub(crate) fn forget_name_conflict(&mut self, key: K) {
        if self.attempts.get(&key).is_some_and(|attempt| attempt.refusal == Some(Refusal::NameTaken)) {
            self.reset(key);
        }
    }

    pub(crate) fn last_rejected_at(&self) -> Option<Timestamp> {
        self.attempts.values().filter_map(Attempt::rejected_at).max()
    }

    pub(crate) fn last(&self, key: &K, version: &str) -> Option<&Attempt> {
        self.attempts.get(key).filter(|attempt| attempt.version == version)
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
    pub(crate) fn rejected_at(&self) -> Option<Timestamp> {
        matches!(self.refusal, Some(Refusal::Rejected(_))).then_some(self.at)
    }

    /// A pod's first replacement is immediate. Later ones come 1, 2, 4... seconds after the one before.
    pub(crate) fn retry_at(&self) -> Timestamp {
        let doubled = 1_i64 << self.repeats.min(8);
        let seconds = match self.refusal {
            Some(_) => doubled.min(MAX_REFUSED_BACKOFF_SECONDS),
            None => (doubled / 2).min(MAX_BACKOFF_SECONDS),
        };
        after(self.at, SignedDuration::from_secs(seconds))
    }
}

/// A stretch of time in which fewer pods would have done.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct StabilizationWindow {
    pub since: Timestamp,
    /// The most pods that were needed in it.
    pub peak: u32,
    /// The pods there were. Another count starts another window.
    pub replicas: u32,
}

/// For each partition, when a pod was last restarted for it, and how often in a row.
#[derive(Clone, Debug, Default)]
pub(crate) struct Restarts(HashMap<String, (Timestamp, u32)>);

impl Restarts {
    pub(crate) fn note(&mut self, partition: &str, stuck_after: SignedDuration, now: Timestamp) {
        let recent = self
            .0
            .get(partition)
            .filter(|(at, count)| now.duration_since(*at) < restart_backoff(stuck_after, *count) * 2);
        self.0.insert(partition.to_owned(), (now, recent.map_or(1, |(_, count)| count.saturating_add(1))));
    }

    pub(crate) fn due_at(&self, partition: &str, stuck_after: SignedDuration) -> Option<Timestamp> {
        self.0.get(partition).map(|(at, count)| after(*at, restart_backoff(stuck_after, *count)))
    }
}

fn restart_backoff(stuck_after: SignedDuration, restarts: u32) -> SignedDuration {
    (stuck_after * (1 << restarts.min(12))).min(MAX_RESTART_BACKOFF.max(stuck_after))
}
