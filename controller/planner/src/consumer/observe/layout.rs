//! The slots, with the held ones set aside.
//!
//! The later stages count only the others, so a held partition is not unread, and counts in no budget. It counts
//! against a rollout's limit only if its new pod had not proved itself.

use super::holds::{Hold, Holds};
use crate::consumer::{checkpoint::Record, context::Context, slot::Slot, writes::Stop};

#[derive(Debug)]
pub(crate) struct Layout<'a> {
    /// In the order of their numbers.
    pub slots: Vec<Slot<'a>>,
    /// Pods that belong in no slot.
    pub surplus: Vec<Stop<'a>>,
    /// The slots that are to have no pod.
    pub held: Vec<Held<'a>>,
    /// Pods that hand partitions over must not be replaced yet, as a successor would read one that is held.
    pub is_frozen: bool,
}

#[derive(Debug)]
pub(crate) struct Held<'a> {
    pub slot: Slot<'a>,
    pub hold: Hold,
    pub reach: Reach,
}

/// How far the rollout had got with a slot when its hold began.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reach {
    Unreached,
    /// It counts against the rollout's limit. Otherwise each hold would let a bad rollout reach one more pod.
    Unproven,
    Proven,
}

impl<'a> Layout<'a> {
    pub(super) fn new(
        cx: &Context,
        all: Vec<Slot<'a>>,
        surplus: Vec<Stop<'a>>,
        holds: &Holds,
        record: &Record,
    ) -> Self {
        let (mut slots, mut held) = (Vec::new(), Vec::new());
        for slot in all {
            match holds.of_slot(slot.number) {
                Some(hold) if hold.stop_cause().is_some() || slot.live_pod().is_none() => {
                    held.push(Held { reach: reach(&slot, record), slot, hold });
                }
                _ => slots.push(slot),
            }
        }
        let is_frozen = cx.assigner.hands_over() && !slots.is_empty() && !holds.partitions.is_empty();
        Self { slots, surplus, held, is_frozen }
    }

    pub(crate) fn is_all_proven(&self) -> bool {
        self.slots.iter().all(Slot::is_proven)
    }

    /// Whether the newest spec cannot be called good until a hold ends. A key may stay suspended for long, so it is
    /// waited for only if there is no other slot, or its pod was on trial.
    pub(crate) fn awaits_held(&self) -> bool {
        let is_untried = |held: &Held| {
            (held.hold != Hold::SuspendedKey || held.reach == Reach::Unproven)
                && held.slot.last_good.is_some()
                && self.slots.iter().all(|slot| slot.wanted.spec != held.slot.wanted.spec)
        };
        self.is_frozen || (self.slots.is_empty() && !self.held.is_empty()) || self.held.iter().any(is_untried)
    }

    /// The held slots that count against the rollout's limit.
    pub(crate) fn unproven_in_hold(&self) -> impl Iterator<Item = &Held<'a>> {
        self.held.iter().filter(|held| held.reach == Reach::Unproven)
    }

    /// The pods that a hold ends.
    pub(crate) fn held_stops(&self) -> Vec<Stop<'a>> {
        let stop = |held: &Held<'a>| {
            let pod = held.slot.pod.filter(|pod| !pod.is_terminating())?;
            Some(Stop { pod, cause: held.hold.stop_cause()? })
        };
        self.held.iter().filter_map(stop).collect()
    }
}

fn reach(slot: &Slot, record: &Record) -> Reach {
    match slot.live_pod() {
        _ if !slot.is_moved(&record.moved) && !slot.has_left_last_good() => Reach::Unreached,
        Some(_) if slot.is_proven() => Reach::Proven,
        None if record.proven_before_hold.contains(&slot.number) => Reach::Proven,
        _ => Reach::Unproven,
    }
}
