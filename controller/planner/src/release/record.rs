//! What status stores of a release: when it began, which slots it has moved, and when it last made progress.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use weir_shared::{
    condition::stamp,
    consumer::{Assignment, Consumer, ProgressCheck, Rollback, Strategy, UpdateProgress},
    digest,
    stream::Topology,
};

use crate::{
    plan::StopCause,
    requeue::after,
    slots::slot::{Layout, Reach, Slot},
};

#[derive(Clone)]
pub(crate) struct Record(UpdateProgress);

/// A hash of what the pods should be. It is stored, so it must never change between versions.
fn id(template: &str, consumer: &Consumer, topology: &Topology, contents: &str) -> String {
    let partitions = match consumer.assignment {
        Assignment::PerPartition => String::new(),
        Assignment::Balanced { .. } => digest::of_texts(topology.partitions()),
    };
    let contents = Some(contents).filter(|it| !it.is_empty());
    digest::of_texts([template, &topology.vhost, &topology.name, &partitions].into_iter().chain(contents))
}

/// Whether two records differ in anything that a later decision rests on.
pub(crate) fn differs(old: Option<&UpdateProgress>, new: Option<&UpdateProgress>) -> bool {
    let essence = |record: &UpdateProgress| {
        let stage = (record.update_ended_at.is_some(), record.suspended, record.rolled_back.is_some());
        let canary = (record.canary_available_since.clone(), record.promoted_at.is_some());
        let slots = (record.moved.clone(), record.proven_before_hold.clone(), record.progress_check.clone());
        (record.release.clone(), slots, stage, canary)
    };
    old.map(essence) != new.map(essence)
}

fn keeps_place(stored: &UpdateProgress, consumer: &Consumer) -> bool {
    stored.rolled_back.is_some()
        || (stored.update_ended_at.is_none() && (consumer.is_guarded() || stored.suspended))
}

impl Record {
    /// The stored record if it is of this release, and otherwise a new one. `template` is the digest of the consumer's,
    /// and `progress_check` is for a new one.
    pub(crate) fn resume(
        stored: Option<&UpdateProgress>,
        consumer: &Consumer,
        template: &str,
        topology: &Topology,
        contents: &str,
        progress_check: Option<ProgressCheck>,
        now: Timestamp,
    ) -> Self {
        let release = id(template, consumer, topology, contents);
        let begun = UpdateProgress {
            release,
            update_started_at: Some(stamp(now)),
            progress_check,
            ..Default::default()
        };
        let record = match stored {
            None => begun,
            Some(stored) if stored.release == begun.release => stored.clone(),
            // Growth or new contents must not give an unproven spec another pod, another deadline or another try.
            Some(stored) if stored.template == template && keeps_place(stored, consumer) => UpdateProgress {
                release: begun.release,
                update_started_at: begun.update_started_at,
                update_ended_at: None,
                most_available: Some(0),
                ..stored.clone()
            },
            Some(stored) => {
                let was_changed_in_suspension = stored.suspended && stored.template != template;
                let all_at_once = stored.all_at_once || (was_changed_in_suspension && !consumer.is_guarded());
                UpdateProgress { all_at_once, ..begun }
            }
        };
        Self(UpdateProgress { template: template.to_owned(), suspended: false, ..record })
    }

    /// Whether no pod may start on the last good spec. Old and new pods may be unable to run side by side.
    pub(crate) fn is_all_at_once(&self) -> bool {
        self.0.all_at_once
    }

    pub(crate) fn progress_check(&self) -> Option<&ProgressCheck> {
        self.0.progress_check.as_ref()
    }

    /// Nothing, once the release has ended.
    pub(crate) fn open_progress_check(&mut self) -> Option<&mut ProgressCheck> {
        let is_open = self.is_open();
        self.0.progress_check.as_mut().filter(|_| is_open)
    }

    pub(crate) fn started_at(&self) -> Option<Timestamp> {
        self.0.update_started_at.as_ref().map(|time| time.0)
    }

    pub(crate) fn id(&self) -> &str {
        &self.0.release
    }

    pub(crate) fn stored(&self) -> UpdateProgress {
        self.0.clone()
    }

    pub(crate) fn is_open(&self) -> bool {
        self.0.update_ended_at.is_none()
    }

    pub(crate) fn moved(&self) -> &BTreeSet<u32> {
        &self.0.moved.0
    }

    pub(crate) fn add_moves(&mut self, numbers: impl IntoIterator<Item = u32>) {
        self.0.moved.0.extend(numbers);
    }

    pub(crate) fn canary_since(&self) -> Option<Timestamp> {
        self.0.canary_available_since.as_ref().map(|since| since.0)
    }

    pub(crate) fn set_canary_since(&mut self, since: Option<Timestamp>) {
        self.0.canary_available_since = since.map(stamp);
    }

    pub(crate) fn is_promoted(&self) -> bool {
        self.0.promoted_at.is_some()
    }

    pub(crate) fn promote(&mut self, now: Timestamp) {
        (self.0.promoted_at, self.0.canary_available_since) = (Some(stamp(now)), None);
        self.stop_deadline();
    }

    pub(crate) fn rollback(&self) -> Option<&Rollback> {
        self.0.rolled_back.as_ref()
    }

    /// The way back is a release of its own, with its own moves and deadline.
    pub(crate) fn roll_back(&mut self, cause: String, now: Timestamp) {
        self.0.rolled_back = Some(Rollback { at: Some(stamp(now)), cause });
        (self.0.moved, self.0.proven_before_hold) = Default::default();
        (self.0.most_available, self.0.canary_available_since) = (None, None);
        self.stop_deadline();
    }

    /// For when the last good spec is gone.
    pub(crate) fn forget_rollback(&mut self) {
        self.0.rolled_back = None;
    }

    /// Brings the record in line with the slots, opening or ending the release as they require. A rolling release ends
    /// only once its spec `is_saved` as the last good one, or if it has never had a slot and no guard.
    pub(crate) fn review(
        &mut self,
        strategy: &Strategy,
        layout: &Layout,
        is_saved: bool,
        is_guarded: bool,
        now: Timestamp,
    ) {
        let slots = &layout.slots;
        let has_begun = self.is_open() && self.0.most_available.is_some();
        self.review_moves(layout);
        if strategy.rolls() && !self.is_open() && slots.iter().any(|slot| slot.needs_release(is_guarded)) {
            self.reopen(slots, now);
        }
        let proven = slots.iter().filter(|slot| slot.is_proven()).count();
        let has_nothing_to_try = !is_guarded && !has_begun && slots.is_empty() && layout.held.is_empty();
        let is_whole = proven == slots.len() && (is_saved || has_nothing_to_try || !strategy.rolls());
        let proven = i32::try_from(proven + self.0.proven_before_hold.0.len()).ok();
        if is_whole {
            (self.0.moved, self.0.proven_before_hold) = Default::default();
            self.0.most_available = None;
            self.stop_deadline();
        } else if self.is_open() && self.0.most_available < proven {
            self.0.most_available = proven;
            self.stop_deadline();
            self.0.last_progress_at = Some(stamp(now));
        }
        if self.is_open() && (is_whole || !strategy.rolls()) {
            self.0.update_ended_at = Some(stamp(now));
            self.0.all_at_once = false;
        }
    }

    fn review_moves(&mut self, layout: &Layout) {
        let standing = layout.slots.iter().filter(|slot| slot.is_moved(self.moved())).map(|slot| slot.number);
        // A surplus pod gets its slot back if the consumer is scaled out again before it is stopped.
        let surplus = layout.surplus.iter().filter(|stop| stop.cause == StopCause::Surplus);
        let leaving = surplus.map(|stop| stop.pod.number).filter(|number| self.moved().contains(number));
        let is_open = self.is_open();
        let held = |reach| {
            layout.held.iter().filter(move |held| is_open && held.reach == reach).map(|held| held.slot.number)
        };
        self.0.moved.0 =
            standing.chain(leaving).chain(held(Reach::Proven)).chain(held(Reach::Unproven)).collect();
        self.0.proven_before_hold.0 = held(Reach::Proven).collect();
    }

    /// After OnDelete. The pods that reached the new spec meanwhile have proved nothing yet.
    fn reopen(&mut self, slots: &[Slot], now: Timestamp) {
        self.add_moves(slots.iter().filter(|slot| slot.has_left_last_good()).map(|slot| slot.number));
        self.0.update_started_at = Some(stamp(now));
        self.0.update_ended_at = None;
        self.0.most_available = None;
    }

    /// When the release is overdue, if its deadline is running.
    pub(crate) fn deadline(&self, strategy: &Strategy) -> Option<Timestamp> {
        self.0.last_progress_at.as_ref().map(|since| after(since.0, strategy.deadline))
    }

    /// The same, or when it would be if a deadline that is paused ran from `now`.
    pub(crate) fn deadline_if_resumed(&self, strategy: &Strategy, now: Timestamp) -> Option<Timestamp> {
        let left = |used| strategy.deadline.saturating_sub(SignedDuration::from_secs(used));
        self.deadline(strategy).or(self.0.deadline_used_seconds.map(|used| after(now, left(used))))
    }

    pub(crate) fn is_overdue(&self, strategy: &Strategy, now: Timestamp) -> bool {
        let was_overdue =
            self.0.deadline_used_seconds.is_some_and(|used| used >= strategy.deadline.as_secs());
        self.is_open() && (was_overdue || self.deadline(strategy).is_some_and(|deadline| deadline <= now))
    }

    /// The deadline starts anew when it next runs.
    pub(crate) fn stop_deadline(&mut self) {
        self.0.last_progress_at = None;
        self.0.deadline_used_seconds = None;
    }

    /// The deadline keeps the time that it has used.
    pub(crate) fn pause_deadline(&mut self, now: Timestamp) {
        if let Some(since) = self.0.last_progress_at.take() {
            self.0.deadline_used_seconds = Some(now.duration_since(since.0).as_secs());
        }
    }

    pub(crate) fn run_deadline(&mut self, now: Timestamp) {
        let is_paused = self.0.deadline_used_seconds.is_some();
        if (self.is_open() || is_paused) && self.0.last_progress_at.is_none() {
            let used = SignedDuration::from_secs(self.0.deadline_used_seconds.take().unwrap_or(0));
            self.0.last_progress_at = Some(stamp(now.checked_sub(used).unwrap_or(now)));
        }
    }
}
