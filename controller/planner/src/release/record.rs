//! What status stores of a release: when it began, which slots it has moved, and when it last made progress.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use weir_shared::{
    condition::stamp,
    consumer::{Assignment, Consumer, Strategy, UpdateProgress},
    digest,
    stream::Topology,
};

use crate::{requeue::after, slots::slot::Slot};

pub struct Record(UpdateProgress);

/// A hash of what the pods should be. It is stored, so it must never change between versions.
pub fn id(consumer: &Consumer, topology: &Topology) -> String {
    let partitions = match consumer.assignment {
        Assignment::PerPartition => String::new(),
        Assignment::Balanced { .. } => digest::of_texts(topology.partitions()),
    };
    digest::of_texts([&consumer.template.digest(), &topology.vhost, &topology.name, &partitions])
}

/// Whether two records differ in anything that a later decision rests on.
pub fn differs(old: Option<&UpdateProgress>, new: Option<&UpdateProgress>) -> bool {
    let essence = |record: &UpdateProgress| {
        let timing = (record.update_ended_at.is_some(), record.last_progress_at.is_some());
        (record.release.clone(), record.moved.clone(), timing)
    };
    old.map(essence) != new.map(essence)
}

impl Record {
    /// The stored record if it is of the release `id`, and otherwise a new one.
    pub fn resume(stored: Option<&UpdateProgress>, id: String, now: Timestamp) -> Self {
        match stored {
            Some(stored) if stored.release == id => Self(stored.clone()),
            _ => Self(UpdateProgress {
                release: id,
                update_started_at: Some(stamp(now)),
                ..Default::default()
            }),
        }
    }

    pub fn stored(&self) -> UpdateProgress {
        self.0.clone()
    }

    pub fn is_open(&self) -> bool {
        self.0.update_ended_at.is_none()
    }

    pub fn moved(&self) -> &BTreeSet<u32> {
        &self.0.moved.0
    }

    pub fn add_moves(&mut self, numbers: impl IntoIterator<Item = u32>) {
        self.0.moved.0.extend(numbers);
    }

    /// Brings the record in line with the slots, opening or ending the release as they require. A rolling
    /// release ends only once its spec `is_saved` as the last good one.
    pub fn review(&mut self, strategy: &Strategy, slots: &[Slot], is_saved: bool, now: Timestamp) {
        // A move is recorded before its stop. If the old pod is still there, the stop never happened, and
        // must be judged again.
        let standing = slots.iter().filter(|slot| self.moved().contains(&slot.number) && !slot.is_outdated());
        self.0.moved.0 = standing.map(|slot| slot.number).collect();

        if strategy.rolls() && !self.is_open() && slots.iter().any(Slot::is_outdated) {
            self.reopen(slots, now);
        }
        let proven = slots.iter().filter(|slot| slot.is_proven()).count();
        let is_whole = proven == slots.len() && (is_saved || slots.is_empty() || !strategy.rolls());
        let proven = i32::try_from(proven).ok();
        if is_whole {
            self.0.moved.0.clear();
            self.0.most_available = None;
            self.stop_deadline();
        } else if self.is_open() && self.0.most_available < proven {
            self.0.most_available = proven;
            self.stop_deadline();
            self.0.last_progress_at = Some(stamp(now));
        }
        if self.is_open() && (is_whole || !strategy.rolls()) {
            self.0.update_ended_at = Some(stamp(now));
        }
    }

    /// After OnDelete. The pods that reached the new spec meanwhile have proved nothing yet.
    fn reopen(&mut self, slots: &[Slot], now: Timestamp) {
        let arrived = slots.iter().filter(|slot| slot.is_current() && slot.last_good.is_some());
        self.add_moves(arrived.map(|slot| slot.number));
        self.0.update_started_at = Some(stamp(now));
        self.0.update_ended_at = None;
        self.0.most_available = None;
    }

    /// When the release is overdue, if its deadline is running.
    pub fn deadline(&self, strategy: &Strategy) -> Option<Timestamp> {
        self.0.last_progress_at.as_ref().map(|since| after(since.0, strategy.deadline))
    }

    pub fn is_overdue(&self, strategy: &Strategy, now: Timestamp) -> bool {
        let was_overdue =
            self.0.deadline_used_seconds.is_some_and(|used| used >= strategy.deadline.as_secs());
        self.is_open() && (was_overdue || self.deadline(strategy).is_some_and(|deadline| deadline <= now))
    }

    /// The deadline starts anew when it next runs.
    pub fn stop_deadline(&mut self) {
        self.0.last_progress_at = None;
        self.0.deadline_used_seconds = None;
    }

    /// The deadline keeps the time that it has used.
    pub fn pause_deadline(&mut self, now: Timestamp) {
        if let Some(since) = self.0.last_progress_at.take() {
            self.0.deadline_used_seconds = Some(now.duration_since(since.0).as_secs());
        }
    }

    pub fn run_deadline(&mut self, now: Timestamp) {
        if self.is_open() && self.0.last_progress_at.is_none() {
            let used = SignedDuration::from_secs(self.0.deadline_used_seconds.take().unwrap_or(0));
            self.0.last_progress_at = Some(stamp(now.checked_sub(used).unwrap_or(now)));
        }
    }
}
