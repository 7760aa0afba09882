//! What keeps a release from moving every slot: a pause, or a canary that has yet to be promoted.

use std::collections::BTreeSet;

use jiff::Timestamp;
use weir_shared::consumer::{Canary, CanaryPods, Consumer};

use super::{phase::Phase, record::Record};
use crate::{
    progress::health::Health,
    requeue::after,
    slots::slot::{Layout, Slot},
};

#[derive(Debug, Default)]
pub(crate) struct Gate {
    pub is_paused: bool,
    /// Absent once it is promoted, and where there is nothing to try.
    pub canary: Option<Flock>,
}

/// The slots of a canary.
#[derive(Debug)]
pub(crate) struct Flock {
    /// The numbers of those that are chosen, unless they are held.
    pub numbers: BTreeSet<u32>,
    /// How many more may be chosen, among any.
    pub room: usize,
    /// Whether all have proved the newest spec.
    pub is_holding: bool,
    /// When the release goes on by itself, if they stay available.
    pub ends_at: Option<Timestamp>,
}

impl Gate {
    /// Also promotes the release, if its time has come or `promote` names it.
    pub(crate) fn review(
        record: &mut Record,
        consumer: &Consumer,
        layout: &Layout,
        promote: Option<&str>,
        now: Timestamp,
    ) -> Self {
        let is_open = record.is_open();
        let is_paused = is_open
            && consumer.strategy.is_paused
            && layout
                .slots
                .iter()
                .any(|slot| is_concerned(slot, record) || (slot.is_outdated() && !slot.runs(&slot.wanted)));
        let canary = consumer.canary.as_ref().filter(|_| is_open && !record.is_promoted());
        let Some((canary, (numbers, room))) = canary.and_then(|it| Some((it, choose(it, layout, record)?)))
        else {
            record.set_canary_since(None);
            return Self { is_paused, canary: None };
        };
        let slots = Vec::from_iter(layout.slots.iter().filter(|slot| numbers.contains(&slot.number)));
        let is_complete = room == 0 && !slots.is_empty();
        let is_holding = is_complete && slots.iter().all(|slot| slot.is_proven());
        // A new controller has yet to see progress. That is no failure, and must not begin the wait anew.
        let has_not_failed = |slot: &&Slot| {
            slot.is_proven()
                || (slot.is_current() && (slot.health.is_unknown() || slot.health == Health::NoProgress))
        };
        let since = record
            .canary_since()
            .or(is_holding.then_some(now))
            .filter(|_| is_complete && slots.iter().all(has_not_failed));
        // It may have failed and recovered while no controller looked.
        let steady_since = slots.iter().filter_map(|slot| slot.pod?.steady_since()).max();
        record.set_canary_since(since.and(since.max(steady_since)));

        let ends_at = record.canary_since().zip(canary.hold).map(|(since, hold)| after(since, hold));
        if promote == Some(record.id()) || (is_holding && ends_at.is_some_and(|moment| moment <= now)) {
            record.promote(now);
            return Self { is_paused, canary: None };
        }
        Self { is_paused, canary: Some(Flock { numbers, room, is_holding, ends_at }) }
    }

    pub(crate) fn phase(&self) -> Phase {
        match &self.canary {
            _ if self.is_paused => Phase::Paused,
            Some(flock) if flock.is_holding || self.lacks_canary() => Phase::CanaryHolding,
            _ => Phase::Rolling,
        }
    }

    /// Whether the canary names no slot that could have a pod.
    pub(crate) fn lacks_canary(&self) -> bool {
        self.canary.as_ref().is_some_and(|flock| flock.room == 0 && flock.numbers.is_empty())
    }

    /// What an earlier release left broken would use up `maxUnavailable`, and the canary could never move.
    pub(crate) fn is_obstructed_by(&self, slot: &Slot) -> bool {
        let is_broken = slot.health == Health::Down || slot.health.is_idle();
        is_broken && slot.can_return() && !self.is_paused && self.admits(slot) == Admission::Barred
    }

    /// On what terms the release may move `slot`. A pod that only needs renewing on its own spec always may.
    pub(crate) fn admits(&self, slot: &Slot) -> Admission {
        match &self.canary {
            _ if slot.runs(&slot.wanted) => Admission::Free,
            _ if self.is_paused => Admission::Barred,
            // It does no work and has no spec to return to. Left alone, it would use up `maxUnavailable` for good.
            _ if slot.health.is_idle() && slot.last_good.is_none() => Admission::Free,
            Some(flock) if slot.is_at_stake() && !flock.numbers.contains(&slot.number) => {
                if flock.room > 0 {
                    Admission::AsCanary
                } else {
                    Admission::Barred
                }
            }
            _ => Admission::Free,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Admission {
    Free,
    /// While the canary has room.
    AsCanary,
    Barred,
}

fn is_concerned(slot: &Slot, record: &Record) -> bool {
    slot.is_at_stake() || (!slot.wants_last_good && record.moved().contains(&slot.number))
}

/// The numbers and the room of a [`Flock`]. Nothing, if the release changes no pod that was worth keeping.
fn choose(canary: &Canary, layout: &Layout, record: &Record) -> Option<(BTreeSet<u32>, usize)> {
    let concerned = Vec::from_iter(layout.slots.iter().filter(|slot| is_concerned(slot, record)));
    if concerned.is_empty() {
        return None;
    }
    let count = match &canary.pods {
        CanaryPods::Count(count) => *count as usize,
        CanaryPods::Keys(keys) => {
            let is_named = |slot: &Slot| slot.wanted.routing_key.is_some_and(|key| keys.contains(key));
            let named =
                BTreeSet::from_iter(concerned.iter().filter(|slot| is_named(slot)).map(|slot| slot.number));
            let awaits_held =
                layout.held.iter().any(|held| is_named(&held.slot) && !held.slot.wants_last_good);
            if !named.is_empty() || awaits_held || !layout.slots.iter().any(is_named) {
                return Some((named, 0));
            }
            // The release leaves those pods as they are, so another must try it.
            1
        }
    };
    let is_moved = |slot: &Slot| record.moved().contains(&slot.number);
    let has_arrived =
        |slot: &&&Slot| is_moved(slot) || (slot.live_pod().is_some() && slot.runs(&slot.wanted));
    let arrived = BTreeSet::from_iter(concerned.iter().filter(has_arrived).map(|slot| slot.number));
    let resting =
        layout.held.iter().filter(|held| !held.slot.wants_last_good && is_moved(&held.slot)).count();
    let room = count.saturating_sub(resting).min(concerned.len()).saturating_sub(arrived.len());
    Some((arrived, room))
}
