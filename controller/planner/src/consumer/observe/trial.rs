//! What a rollout asks of the pods, beyond what any pod needs to be available.

use jiff::{SignedDuration, Timestamp};
use weir_shared::consumer::Strategy;

use super::{
    evidence::{Evidence, Showing},
    readers::{Readers, Subscribed},
};
use crate::{
    consumer::{
        checkpoint::Record,
        context::Context,
        input::Pod,
        slot::{Health, Slot},
    },
    driver::after,
    monitor::view::Subscriptions,
};

pub(super) struct Trial<'s> {
    cx: &'s Context<'s, 's>,
    readers: &'s Readers<'s>,
    /// Present only under `waitForProgress`.
    evidence: Option<&'s Evidence>,
    entrants: Entrants<'s>,
    probation: Probation,
}

/// Which slots are on trial.
struct Entrants<'s> {
    record: &'s Record,
    /// The last good spec has proved itself, so a revert always lands. With new contents or partitions it has not.
    retries_last_good: bool,
}

impl Entrants<'_> {
    fn is_moved(&self, slot: &Slot<()>) -> bool {
        self.record.moved.contains(&slot.number)
    }

    fn is_on_trial(&self, slot: &Slot<()>) -> bool {
        slot.is_current() && (!slot.wants_last_good || (self.retries_last_good && self.is_moved(slot)))
    }

    /// A consumer's first pods replace none, and are on no probation.
    fn is_successor(&self, slot: &Slot<()>) -> bool {
        self.is_on_trial(slot)
            && (self.is_moved(slot) || slot.last_good.is_some() || self.record.is_all_at_once)
    }
}

impl<'s> Trial<'s> {
    /// Nothing, unless a rollout is under way or about to be.
    pub(super) fn of(
        cx: &'s Context<'s, 's>,
        record: &'s Record,
        slots: &[Slot<()>],
        readers: &'s Readers<'s>,
        evidence: Option<&'s Evidence>,
    ) -> Option<Self> {
        let strategy = &cx.consumer.strategy;
        let has_work =
            record.is_open() || slots.iter().any(|slot| slot.needs_rollout(cx.consumer.is_guarded()));
        if !strategy.rolls() || !has_work {
            return None;
        }
        let entrants = Entrants { record, retries_last_good: slots.iter().any(Slot::is_stale) };
        // With no last good spec to compare with, a pod that has passed may be one that the rollout did not change.
        let can_vouch = |slot: &&Slot<()>| entrants.is_successor(slot) && !record.is_all_at_once;
        let probation = Probation::of(slots.iter().filter(can_vouch).filter_map(|slot| slot.pod), strategy);
        Some(Self { cx, readers, evidence, entrants, probation })
    }

    pub(super) fn has_moved_offset(&self, slot: &Slot<()>, pod: &Pod) -> bool {
        self.entrants.is_on_trial(slot) && self.evidence.is_some_and(|evidence| evidence.of(pod).has_risen)
    }

    /// The health of a pod that would be available if there were no rollout, unless it is so in this one too.
    pub(super) fn objection(&self, slot: &Slot<()>, pod: &Pod) -> Option<Health> {
        if self.entrants.is_on_trial(slot) {
            self.lack_of_reader(slot, pod)
                .or_else(|| self.probation(slot, pod))
                .or_else(|| self.lack_of_progress(pod))
        } else if slot.is_outdated() {
            of_outdated(slot, pod, self.evidence?)
        } else {
            None
        }
    }

    /// On a quiet stream, nothing else would show that a new pod has not subscribed.
    fn lack_of_reader(&self, slot: &Slot<()>, pod: &Pod) -> Option<Health> {
        let evidence = self.evidence?;
        if slot.wants_last_good || !evidence.must_show_reader(pod) {
            return None;
        }
        match self.readers.subscribed(pod, self.cx.assigner.partitions_of(pod.number)) {
            Subscribed::No => Some(Health::NotReading),
            Subscribed::Unknown if self.cx.snapshot.view.subscriptions == Subscriptions::Pending => {
                Some(Health::ReadingUnknown)
            }
            Subscribed::Unknown | Subscribed::IfStillThere(_) | Subscribed::Yes => None,
        }
    }

    fn probation(&self, slot: &Slot<()>, pod: &Pod) -> Option<Health> {
        let ends_at = self.probation.ends_at(pod)?;
        (self.entrants.is_successor(slot) && self.cx.clock.is_before(ends_at)).then_some(Health::Unsettled)
    }

    fn lack_of_progress(&self, pod: &Pod) -> Option<Health> {
        let evidence = self.evidence?;
        match evidence.at_worst(pod) {
            Showing::Stuck => Some(Health::Stuck),
            Showing::Waiting => Some(Health::NoProgress),
            Showing::Unknown => Some(Health::ProgressUnknown),
            Showing::Handling => {
                self.cx.clock.is_before(evidence.handover_ends(pod)?).then_some(Health::NoProgress)
            }
        }
    }
}

fn of_outdated(slot: &Slot<()>, pod: &Pod, evidence: &Evidence) -> Option<Health> {
    let runs_last_good = slot.runs(slot.last_good.as_ref().unwrap_or(&slot.wanted));
    match evidence.of(pod).showing {
        // It is an earlier rollout's, so a fix or a revert must reach it first.
        Showing::Stuck if !runs_last_good => Some(Health::Stuck),
        // Its successor could not be judged.
        _ if slot.is_at_stake() && evidence.is_unmeasured(pod) => Some(Health::ProgressUnknown),
        _ => None,
    }
}

/// The first pods of a rollout must stay Ready for a while. So must a later one, once it has restarted.
pub(crate) struct Probation {
    length: SignedDuration,
    /// When the first of the pods passed, or will.
    first_passes_at: Option<Timestamp>,
}

impl Probation {
    pub(crate) fn of<'p>(pods: impl Iterator<Item = &'p Pod>, strategy: &Strategy) -> Self {
        let probation = Self { length: strategy.probation, first_passes_at: None };
        Self { first_passes_at: pods.filter_map(|pod| probation.passes_at(pod)).min(), ..probation }
    }

    /// Kubernetes rounds the time down to a second.
    fn passes_at(&self, pod: &Pod) -> Option<Timestamp> {
        Some(after(pod.steady_since()?, self.length + SignedDuration::from_secs(1)))
    }

    pub(crate) fn ends_at(&self, pod: &Pod) -> Option<Timestamp> {
        let is_among_first = self.first_passes_at.is_none_or(|moment| pod.created_at < moment);
        let applies = !self.length.is_zero() && (is_among_first || pod.restarted_at.is_some());
        if applies { self.passes_at(pod) } else { None }
    }
}
