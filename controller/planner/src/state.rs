//! What the controller remembers of a consumer between passes. Losing it costs a retry, never safety.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use weir_shared::consumer::SuperStreamConsumerStatus;

use crate::{
    digests::KnownDigests,
    objects::OwnedKind,
    progress::{autoscale::StabilizationWindow, heal::Restarts},
    requeue::after,
};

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
    /// The owned resources that the API server stored otherwise than they were written.
    pub(crate) mutated: BTreeMap<OwnedKind, Mutation>,
    /// Why the last scale-in had to do without the nodes' zones.
    pub(crate) zones_failure: Option<String>,
    /// The serial of the revision that was saved last. If a policy has spoilt it, it would spoil a copy too.
    pub(crate) saved_serial: Option<i64>,
    /// Set while a pass plans on after a dry run that got no verdict.
    pub(crate) has_no_dry_run: bool,
    pub stabilization: Option<StabilizationWindow>,
    pub(crate) restarts: Restarts,
    pub(crate) status_written_at: Option<Timestamp>,
    pub(crate) lag_written_at: Option<Timestamp>,
    pub(crate) claims_checked_at: Option<Timestamp>,
    /// Why the claims of each of these pods could not be made again, by the pod's number.
    pub(crate) refused_claims: BTreeMap<u32, String>,
    pub(crate) digests: KnownDigests,
}

impl ReconcileState {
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
pub struct Backoff<K> {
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
    pub fn note(&mut self, key: K, version: &str, at: Timestamp, refusal: Option<Refusal>) {
        let recent = self.last(&key, version).filter(|last| at.duration_since(last.at) < BACKOFF_RESET);
        let repeats = recent.map_or(0, |last| last.repeats.saturating_add(1));
        self.failed_at.remove(&key);
        self.attempts.insert(key, Attempt { version: version.to_owned(), at, repeats, refusal });
    }

    pub fn reset(&mut self, key: K) {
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
