//! What a release asks of its own pods, beyond what any pod needs to be available.

use jiff::{SignedDuration, Timestamp};
use weir_shared::consumer::{Consumer, Strategy};

use super::record::Record;
use crate::{
    objects::Pod,
    progress::{
        evidence::{Evidence, Verdict},
        health::{self, Health},
    },
    requeue::{Requeue, after},
    slots::slot::Slot,
};

/// Lowers the health of the slots that have yet to pass. There is `evidence` only under `waitForProgress`.
pub(crate) fn judge(
    slots: &mut [Slot],
    record: &Record,
    consumer: &Consumer,
    evidence: Option<&Evidence>,
    now: Timestamp,
) -> Requeue {
    let strategy = &consumer.strategy;
    let has_work = slots.iter().any(|slot| slot.needs_release(consumer.is_guarded()));
    if !strategy.rolls() || !(record.is_open() || has_work) {
        return Requeue::Never;
    }
    // The last good spec has proved itself, so a revert always lands. With new contents or partitions it has not.
    let retries_last_good = slots.iter().any(Slot::is_stale);
    let is_moved = |slot: &Slot| record.moved().contains(&slot.number);
    let is_on_trial =
        |slot: &Slot| slot.is_current() && (!slot.wants_last_good || (retries_last_good && is_moved(slot)));
    let is_successor = |slot: &Slot| {
        is_on_trial(slot) && (is_moved(slot) || slot.last_good.is_some() || record.is_all_at_once())
    };
    let probation =
        Probation::of(slots.iter().filter(|slot| is_successor(slot)).filter_map(|slot| slot.pod), strategy);

    let mut requeue = Requeue::Never;
    for slot in slots.iter_mut().filter(|slot| is_on_trial(slot)) {
        let (Some(evidence), Some(pod)) = (evidence, slot.pod) else { continue };
        match slot.health {
            // The broker takes up to five seconds to show a new connection's address.
            Health::NotReading | Health::ReadingUnknown if evidence.of(pod).has_risen => {
                let (health, young_requeue) = health::by_readiness(pod, strategy, now);
                (slot.health, requeue) = (health, requeue.min(young_requeue));
            }
            Health::Available if !slot.wants_last_good => {
                slot.health = evidence.missing_reader(pod, slot.partition()).unwrap_or(Health::Available);
            }
            _ => {}
        }
    }
    let mut is_ahead = |moment: Option<Timestamp>| {
        let ahead = moment.filter(|moment| now < *moment);
        requeue = requeue.min(ahead.map_or(Requeue::Never, Requeue::At));
        ahead.is_some()
    };
    for slot in slots.iter_mut().filter(|slot| slot.is_available()) {
        let Some(pod) = slot.pod else { continue };
        slot.has_backlog = evidence.is_some_and(|evidence| evidence.of(pod).has_backlog);
        slot.health = match evidence {
            _ if is_successor(slot) && is_ahead(probation.ends_at(pod)) => Health::Unsettled,
            Some(evidence) if is_on_trial(slot) => match evidence.at_worst(pod) {
                Verdict::Stuck => Health::Stuck,
                Verdict::Waiting => Health::NoProgress,
                Verdict::Unknown => Health::ProgressUnknown,
                Verdict::Handling if is_ahead(evidence.handover_ends(pod)) => Health::NoProgress,
                Verdict::Handling => Health::Available,
            },
            Some(evidence) if slot.is_outdated() => of_outdated(slot, pod, evidence),
            _ => Health::Available,
        };
    }
    requeue
}

fn of_outdated(slot: &Slot, pod: &Pod, evidence: &Evidence) -> Health {
    let runs_last_good = slot.runs(slot.last_good.as_ref().unwrap_or(&slot.wanted));
    match evidence.of(pod).verdict {
        // It is an earlier release's, so a fix or a revert must reach it first.
        Verdict::Stuck if !runs_last_good => Health::Stuck,
        // Its successor could not be judged.
        _ if slot.is_at_stake() && evidence.is_unmeasured(pod) => Health::ProgressUnknown,
        _ => Health::Available,
    }
}

/// The first pods of a release must stay Ready for a while. So must a later one, once it has restarted.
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
        self.passes_at(pod)
            .filter(|_| !self.length.is_zero() && (is_among_first || pod.restarted_at.is_some()))
    }
}
