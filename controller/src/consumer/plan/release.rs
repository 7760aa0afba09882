//! The record of a release: when it began, which slots it has moved, and whether it still makes progress.

use std::collections::BTreeSet;

use jiff::Timestamp;
use weir_shared::{
    condition::stamp,
    consumer::{Assignment, Consumer, Strategy, UpdateProgress},
    digest,
    naming::pod_name,
    stream::Topology,
};

use super::{Observed, health::Health, slots::Slot, step::Alarm};

const MOST_NAMED: usize = 10;

pub struct Release {
    record: UpdateProgress,
    now: Timestamp,
}

impl Release {
    /// The recorded release, or a new one if what the pods should be has changed.
    pub fn of(observed: &Observed, consumer: &Consumer, topology: &Topology) -> Self {
        let partitions = match consumer.assignment {
            Assignment::PerPartition => String::new(),
            Assignment::Balanced { .. } => digest::of_texts(topology.partitions()),
        };
        let id =
            digest::of_texts([&consumer.template.digest(), &topology.vhost, &topology.name, &partitions]);
        let record = observed.status.update_progress.clone().filter(|record| record.release == id);
        let now = Some(stamp(observed.now));
        let begun = UpdateProgress { release: id, update_started_at: now, ..UpdateProgress::default() };
        Self { record: record.unwrap_or(begun), now: observed.now }
    }

    pub fn is_open(&self) -> bool {
        self.record.update_ended_at.is_none()
    }

    pub fn moved(&self) -> &BTreeSet<u32> {
        &self.record.moved.0
    }

    pub fn has_moved(&self, slot: &Slot) -> bool {
        self.moved().contains(&slot.number)
    }

    pub fn record_move(&mut self, slot: &Slot) {
        self.record.moved.0.insert(slot.number);
    }

    /// Brings the record in line with the slots, opening or ending the release as they require.
    pub fn review(&mut self, strategy: &Strategy, slots: &[(&Slot, Health)]) {
        // A move is recorded before its stop. If the old pod is still there, the stop never happened, and
        // must be judged again.
        let stands = |slot: &&Slot| self.has_moved(slot) && slot.outdated_pod().is_none();
        self.record.moved.0 =
            slots.iter().map(|(slot, _)| *slot).filter(stands).map(|slot| slot.number).collect();

        if strategy.rolls() && !self.is_open() && slots.iter().any(|(slot, _)| slot.outdated_pod().is_some())
        {
            self.reopen(slots);
        }
        let proven =
            slots.iter().filter(|(slot, health)| slot.is_current() && *health == Health::Available).count();
        let is_whole = proven == slots.len();
        if is_whole {
            self.record.moved.0.clear();
            (self.record.most_available, self.record.last_progress_at) = (None, None);
        } else if self.is_open() && self.record.most_available < proven.try_into().ok() {
            self.record.most_available = proven.try_into().ok();
            self.record.last_progress_at = Some(stamp(self.now));
        }
        if self.is_open() && (is_whole || !strategy.rolls()) {
            self.record.update_ended_at = Some(stamp(self.now));
        }
    }

    /// After OnDelete. The pods that reached the new spec meanwhile have proved nothing yet.
    fn reopen(&mut self, slots: &[(&Slot, Health)]) {
        let arrived = slots.iter().filter(|(slot, _)| slot.is_current() && slot.last_good.is_some());
        self.record.moved.0.extend(arrived.map(|(slot, _)| slot.number));
        self.record.update_started_at = Some(stamp(self.now));
        (self.record.update_ended_at, self.record.most_available) = (None, None);
    }

    pub fn pause_deadline(&mut self, paused: bool) {
        if paused {
            self.record.last_progress_at = None;
        } else if self.is_open() {
            self.record.last_progress_at.get_or_insert(stamp(self.now));
        }
    }

    pub fn is_overdue(&self, strategy: &Strategy, alarm: &mut Alarm) -> bool {
        self.record
            .last_progress_at
            .as_ref()
            .is_some_and(|since| alarm.has_passed(since.0, strategy.deadline))
    }

    /// Whether a deadline is running, and has yet to pass.
    pub fn has_time_left(&self, strategy: &Strategy, alarm: &mut Alarm) -> bool {
        self.record.last_progress_at.is_some() && !self.is_overdue(strategy, alarm)
    }

    pub fn into_record(mut self, consumer: &str, slots: &[(&Slot, Health)]) -> UpdateProgress {
        let is_in_flight = |(slot, health): &&(&Slot, Health)| {
            self.is_open() && self.has_moved(slot) && !(slot.is_current() && *health == Health::Available)
        };
        let names = slots.iter().filter(is_in_flight).map(|(slot, _)| pod_name(consumer, slot.number));
        self.record.currently_updating = names.take(MOST_NAMED).collect();
        self.record
    }
}

/// Whether two records differ in anything that a later decision rests on.
pub fn differ(old: Option<&UpdateProgress>, new: Option<&UpdateProgress>) -> bool {
    let essence = |record: &UpdateProgress| {
        let timing = (record.update_ended_at.is_some(), record.last_progress_at.is_some());
        (record.release.clone(), record.moved.clone(), timing)
    };
    old.map(essence) != new.map(essence)
}
