//! What keeps a rollout from moving every slot: a pause, or a canary that has yet to be promoted.

use std::collections::BTreeSet;

use jiff::Timestamp;
use weir_shared::{
    condition::whole_seconds,
    consumer::{Canary, CanaryPods},
};

use crate::{
    consumer::{
        checkpoint::Record,
        context::Context,
        observe::layout::Layout,
        slot::{Health, Slot},
    },
    driver::after,
};

#[derive(Debug)]
pub(crate) struct Gate {
    /// By the spec, or until it is known where its pods are to write dead letters.
    pub is_paused: bool,
    /// Absent once it is promoted, and where there is nothing to try.
    pub canary: Option<CanarySlots>,
    /// Whether the canary's time has come in this pass, or the consumer's annotation names the rollout.
    pub is_promoted_now: bool,
}

#[derive(Debug)]
pub(crate) struct CanarySlots {
    /// The numbers of those that are chosen, unless they are held.
    pub numbers: BTreeSet<u32>,
    /// How many more may be chosen, among any.
    pub room: usize,
    /// Whether all have proved the newest spec.
    pub is_holding: bool,
    pub available_since: Option<Timestamp>,
    /// When the rollout goes on by itself, if they stay available.
    pub ends_at: Option<Timestamp>,
}

impl Gate {
    pub(super) fn review(cx: &Context, record: &Record, layout: &Layout) -> Self {
        let changes_spec =
            |slot: &Slot| is_concerned(slot, record) || (slot.is_outdated() && !slot.runs(&slot.wanted));
        let cannot_start = layout.slots.iter().any(|slot| !cx.letters.allow(&slot.wanted));
        let is_asked = cx.consumer.strategy.is_paused && layout.slots.iter().any(changes_spec);
        let is_paused = record.is_open() && (is_asked || cannot_start);
        let Some(canary) = canary_slots(cx, record, layout) else {
            return Self { is_paused, canary: None, is_promoted_now: false };
        };
        let is_named = cx.snapshot.promote.as_ref() == Some(&record.id);
        let is_promoted_now =
            is_named || canary.ends_at.is_some_and(|end| !cx.clock.is_before(end) && canary.is_holding);
        Self { is_paused, canary: (!is_promoted_now).then_some(canary), is_promoted_now }
    }

    /// Whether the canary names no slot that could have a pod.
    pub(crate) fn lacks_canary(&self) -> bool {
        self.canary.as_ref().is_some_and(|canary| canary.room == 0 && canary.numbers.is_empty())
    }

    /// What an earlier rollout left broken would use up `maxUnavailable`, and the canary could never move.
    pub(crate) fn is_obstructed_by(&self, slot: &Slot) -> bool {
        let is_broken = slot.health == Health::Down || slot.health.is_idle();
        is_broken && slot.can_return() && !self.is_paused && self.admits(slot) == Admission::Barred
    }

    /// On what terms the rollout may move `slot`. A pod that only needs renewing on its own spec always may.
    pub(crate) fn admits(&self, slot: &Slot) -> Admission {
        match &self.canary {
            _ if slot.runs(&slot.wanted) => Admission::Free,
            _ if self.is_paused => Admission::Barred,
            // It does no work and has no spec to return to. Left alone, it would use up `maxUnavailable` for good.
            _ if slot.health.is_idle() && slot.last_good.is_none() => Admission::Free,
            Some(canary) if slot.is_at_stake() && !canary.numbers.contains(&slot.number) => {
                if canary.room > 0 { Admission::AsCanary } else { Admission::Barred }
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
    slot.is_at_stake() || (!slot.wants_last_good && record.moved.contains(&slot.number))
}

fn canary_slots(cx: &Context, record: &Record, layout: &Layout) -> Option<CanarySlots> {
    if !record.is_open() || record.promoted_at.is_some() {
        return None;
    }
    let canary = cx.consumer.canary.as_ref()?;
    let (numbers, room) = choose(canary, layout, record)?;
    let slots = Vec::from_iter(layout.slots.iter().filter(|slot| numbers.contains(&slot.number)));
    let is_complete = room == 0 && !slots.is_empty();
    let is_holding = is_complete && slots.iter().all(|slot| slot.is_proven());

    // A new controller has yet to see progress. That is no failure, and must not begin the wait anew.
    let has_not_failed = |slot: &&Slot| {
        slot.is_proven()
            || (slot.is_current() && (slot.health.is_unknown() || slot.health == Health::NoProgress))
    };
    let since = match record.canary_available_since {
        _ if !is_complete || !slots.iter().all(has_not_failed) => None,
        None => is_holding.then(|| cx.now()),
        recorded => recorded,
    };
    // It may have failed and recovered while no controller looked.
    let steady_since = slots.iter().filter_map(|slot| slot.pod?.steady_since());
    let available_since = since.map(|since| whole_seconds(steady_since.fold(since, Ord::max)));
    let ends_at = available_since.zip(canary.hold).map(|(since, hold)| after(since, hold));
    Some(CanarySlots { numbers, room, is_holding, available_since, ends_at })
}

/// The numbers and the room of the canary's slots. Nothing, if the rollout changes no pod that was worth keeping.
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
            // The rollout leaves those pods as they are, so another must try it.
            1
        }
    };
    let is_moved = |slot: &Slot| record.moved.contains(&slot.number);
    let has_arrived =
        |slot: &&&Slot| is_moved(slot) || (slot.live_pod().is_some() && slot.runs(&slot.wanted));
    let arrived = BTreeSet::from_iter(concerned.iter().filter(has_arrived).map(|slot| slot.number));
    let resting =
        layout.held.iter().filter(|held| !held.slot.wants_last_good && is_moved(&held.slot)).count();
    let room = count.saturating_sub(resting).min(concerned.len()).saturating_sub(arrived.len());
    Some((arrived, room))
}
