//! A numbered place for one pod.

use std::collections::BTreeSet;

use weir_shared::consumer::PodTemplate;

use super::{input::Pod, writes::Stop};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Health {
    /// There is no pod, or it is not Ready.
    Down,
    /// Ready, but not yet for `minReadySeconds`.
    Young,
    /// Ready, but the broker shows no subscription of it.
    NotReading,
    /// Ready, but the broker cannot tell whether it reads.
    ReadingUnknown,
    // A rollout's trial finds the next four.
    /// On probation: it has not been Ready for long enough without a restart.
    Unsettled,
    /// It has neither caught up nor moved the stored offset.
    NoProgress,
    /// One of its partitions is stuck.
    Stuck,
    /// The stored offsets cannot tell.
    ProgressUnknown,
    Available,
}

impl Health {
    pub(crate) fn is_unknown(self) -> bool {
        matches!(self, Self::ReadingUnknown | Self::ProgressUnknown)
    }

    /// Whether it is Ready, and it is too early to tell whether it works.
    pub(crate) fn is_undecided(self) -> bool {
        self.is_unknown() || matches!(self, Self::Young | Self::Unsettled | Self::NoProgress)
    }

    /// Whether it is Ready, and known to do no work.
    pub(crate) fn is_idle(self) -> bool {
        matches!(self, Self::NotReading | Self::Stuck)
    }
}

/// The slots, before the health of any is judged.
#[derive(Default)]
pub(crate) struct Placement<'a> {
    pub slots: Vec<Slot<'a, ()>>,
    /// Pods that belong in no slot.
    pub surplus: Vec<Stop<'a>>,
}

/// It is placed without a health, and gets that once, from [`Slot::judged`].
#[derive(Debug)]
pub(crate) struct Slot<'a, H = Health> {
    pub number: u32,
    pub wanted: PodTemplate<'a>,
    /// What the last good spec would run here, where that is something else.
    pub last_good: Option<PodTemplate<'a>>,
    /// Whether `wanted` is the last good spec.
    pub wants_last_good: bool,
    /// In any state.
    pub pod: Option<&'a Pod>,
    /// A pod that is not this slot's, and holds its name or its partition.
    pub blocker: Option<&'a Pod>,
    pub health: H,
}

impl<'a> Slot<'a, ()> {
    /// An empty slot. `last_good` is what the last good spec would run here, if there is one.
    pub(crate) fn new(number: u32, wanted: PodTemplate<'a>, last_good: Option<PodTemplate<'a>>) -> Self {
        let wants_last_good = last_good.as_ref().is_some_and(|good| good.revision == wanted.revision);
        let last_good = if wants_last_good { None } else { last_good };
        Self { number, wanted, last_good, wants_last_good, pod: None, blocker: None, health: () }
    }

    pub(crate) fn judged(self, health: Health) -> Slot<'a> {
        let Self { number, wanted, last_good, wants_last_good, pod, blocker, health: () } = self;
        Slot { number, wanted, last_good, wants_last_good, pod, blocker, health }
    }
}

impl Slot<'_> {
    pub(crate) fn is_available(&self) -> bool {
        self.health == Health::Available
    }

    /// Whether the newest spec has shown here that it works.
    pub(crate) fn is_proven(&self) -> bool {
        self.is_current() && self.is_available()
    }
}

impl<'a, H> Slot<'a, H> {
    pub(crate) fn live_pod(&self) -> Option<&'a Pod> {
        self.pod.filter(|pod| pod.is_live())
    }

    pub(crate) fn is_ready(&self) -> bool {
        self.pod.is_some_and(Pod::is_ready)
    }

    pub(crate) fn is_current(&self) -> bool {
        self.live_pod().is_some_and(|pod| pod.revision == self.wanted.revision)
    }

    /// Whether its pod runs the newest spec, and the last good one would run something else here.
    pub(crate) fn has_left_last_good(&self) -> bool {
        self.is_current() && self.last_good.is_some()
    }

    /// Whether its pod runs another revision, and nobody has stopped it yet.
    pub(crate) fn is_outdated(&self) -> bool {
        self.pod.is_some_and(|pod| !pod.is_terminating() && pod.revision != self.wanted.revision)
    }

    /// Whether a move that `recorded` has of it stands.
    ///
    /// A move is recorded before its stop. If the old pod is still there, the stop never happened, and must be judged
    /// again. A pod of an unproven spec that only needs renewing stays the rollout's.
    pub(crate) fn is_moved(&self, recorded: &BTreeSet<u32>) -> bool {
        recorded.contains(&self.number)
            && (!self.is_outdated() || (!self.wants_last_good && self.runs(&self.wanted)))
    }

    /// Whether a rollout has work here. Under guards, so has a spec that arrived by OnDelete and is not yet proved.
    pub(crate) fn needs_rollout(&self, is_guarded: bool) -> bool {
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
}

/// `slots` are in the order of their numbers.
pub(crate) fn find<'s, 'a, H>(slots: &'s [Slot<'a, H>], number: u32) -> Option<&'s Slot<'a, H>> {
    slots.get(slots.binary_search_by_key(&number, |slot| slot.number).ok()?)
}
