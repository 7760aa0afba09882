//! A numbered place for one pod.

use std::collections::{BTreeSet, HashMap};

use weir_shared::consumer::PodTemplate;

use super::{hold::Hold, stop::Stop};
use crate::{objects::Pod, progress::health::Health};

#[derive(Debug, Default)]
pub(crate) struct Layout<'a> {
    pub slots: Vec<Slot<'a>>,
    /// Pods that belong in no slot.
    pub surplus: Vec<Stop<'a>>,
    /// The slots that are to have no pod.
    pub held: Vec<Held<'a>>,
    /// Balanced pods must not roll yet, as a successor would read a partition that is held.
    pub is_frozen: bool,
    /// Whether some partition is held, and each only for a start that the default does not wait long for.
    pub is_hold_brief: bool,
}

#[derive(Debug)]
pub(crate) struct Held<'a> {
    pub slot: Slot<'a>,
    pub hold: Hold,
    pub reach: Reach,
}

/// How far the release had got with a slot when its hold began.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reach {
    Unreached,
    /// It counts against the release's limit. Otherwise each hold would let a bad release reach one more pod.
    Unproven,
    Proven,
}

impl Layout<'_> {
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

    /// The held slots that count against the release's limit.
    pub(crate) fn unproven_in_hold(&self) -> impl Iterator<Item = &Held<'_>> {
        self.held.iter().filter(|held| held.reach == Reach::Unproven)
    }

    /// The positions of the partitions that a slot is for, before any is held.
    pub(crate) fn slotted(&self, partitions: usize) -> BTreeSet<u32> {
        match self.slots.first().map(Slot::partition) {
            Some(None) => (0..).take(partitions).collect(),
            _ => self.slots.iter().map(|slot| slot.number).collect(),
        }
    }

    /// Empty for a Balanced consumer, whose partitions the broker assigns.
    pub(crate) fn pods_by_partition(&self) -> HashMap<&str, &Pod> {
        self.slots.iter().filter_map(|slot| slot.partition().zip(slot.pod)).collect()
    }
}

#[derive(Debug)]
pub(crate) struct Slot<'a> {
    pub number: u32,
    pub wanted: PodTemplate<'a>,
    /// What the last good spec would run here, where that is something else.
    pub last_good: Option<PodTemplate<'a>>,
    /// Whether `wanted` is the last good spec.
    pub wants_last_good: bool,
    /// In any state.
    pub pod: Option<&'a Pod>,
    pub health: Health,
    /// Whether messages wait for its pod. Only `waitForProgress` finds that out.
    pub has_backlog: bool,
    /// A pod that is not this slot's, and holds its name or its partition.
    pub blocker: Option<&'a Pod>,
    /// Whether its next pod waits for the broker's word, which is never for long.
    pub is_delayed: bool,
}

impl<'a> Slot<'a> {
    /// An empty slot. `last_good` is what the last good spec would run here, if there is one.
    pub(crate) fn new(number: u32, wanted: PodTemplate<'a>, last_good: Option<PodTemplate<'a>>) -> Self {
        let wants_last_good = last_good.as_ref().is_some_and(|good| good.revision == wanted.revision);
        let last_good = last_good.filter(|_| !wants_last_good);
        Self {
            number,
            wanted,
            last_good,
            wants_last_good,
            pod: None,
            health: Health::Down,
            has_backlog: false,
            blocker: None,
            is_delayed: false,
        }
    }

    pub(crate) fn live_pod(&self) -> Option<&'a Pod> {
        self.pod.filter(|pod| pod.is_live())
    }

    pub(crate) fn is_ready(&self) -> bool {
        self.pod.is_some_and(Pod::is_ready)
    }

    pub(crate) fn is_available(&self) -> bool {
        self.health == Health::Available
    }

    pub(crate) fn is_current(&self) -> bool {
        self.live_pod().is_some_and(|pod| pod.revision == self.wanted.revision)
    }

    /// Whether its pod runs the newest spec, and the last good one would run something else here.
    pub(crate) fn has_left_last_good(&self) -> bool {
        self.is_current() && self.last_good.is_some()
    }

    /// Whether the newest spec has shown here that it works.
    pub(crate) fn is_proven(&self) -> bool {
        self.is_current() && self.is_available()
    }

    /// Whether its pod runs another revision, and nobody has stopped it yet.
    pub(crate) fn is_outdated(&self) -> bool {
        self.pod.is_some_and(|pod| !pod.is_terminating() && pod.revision != self.wanted.revision)
    }

    /// Whether a move that `recorded` has of it stands.
    ///
    /// A move is recorded before its stop. If the old pod is still there, the stop never happened, and must be judged
    /// again. A pod of an unproven spec that only needs renewing stays the release's.
    pub(crate) fn is_moved(&self, recorded: &BTreeSet<u32>) -> bool {
        recorded.contains(&self.number)
            && (!self.is_outdated() || (!self.wants_last_good && self.runs(&self.wanted)))
    }

    /// Whether a release has work here. Under guards, so has a spec that arrived by OnDelete and is not yet proved.
    pub(crate) fn needs_release(&self, is_guarded: bool) -> bool {
        self.is_outdated() || (is_guarded && self.last_good.is_some())
    }

    /// Whether its pod has the spec of `template`, though perhaps for other partitions or contents.
    pub(crate) fn runs(&self, template: &PodTemplate) -> bool {
        self.pod.is_some_and(|pod| {
            pod.revision == template.revision
                || pod.revision == template.revision_for(&pod.reads, &pod.contents)
        })
    }

    /// Whether its pod was made before the stream grew, or before a change to what `restartOn` lists.
    pub(crate) fn is_stale(&self) -> bool {
        let differs = |pod: &Pod| pod.contents != self.wanted.contents || !pod.may_read(&self.wanted.reads);
        self.is_outdated() && self.pod.is_some_and(differs)
    }

    /// Whether its pod is just what the last good spec would run now.
    pub(crate) fn is_on_last_good(&self) -> bool {
        self.pod.zip(self.last_good.as_ref()).is_some_and(|(pod, good)| pod.revision == good.revision)
    }

    /// Whether its pod is outdated, and the last good spec would give it another.
    pub(crate) fn can_return(&self) -> bool {
        self.last_good.is_some() && self.is_outdated() && !self.is_on_last_good()
    }

    /// Whether the newest spec is untried here, and there is something to lose by it. Neither holds for a first start.
    pub(crate) fn is_at_stake(&self) -> bool {
        !self.wants_last_good && (self.last_good.is_some() || (self.is_ready() && !self.runs(&self.wanted)))
    }

    /// Absent for a Balanced slot.
    pub(crate) fn partition(&self) -> Option<&str> {
        self.wanted.routing_key.map(|_| self.wanted.reads.as_str())
    }
}
