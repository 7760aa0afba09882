//! Which partitions have no pod on purpose, and why. Every hold is decided in [`Holds::review`].

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fmt,
};

use barrier::Barriers;
use coverage::Coverage;
use sharing::Sharing;
use start::Starts;
use succession::Succession;
use weir_shared::{
    consumer::{Numbers, ResetRecord},
    stream::Topology,
};

use crate::{
    consumer::{
        assignment::Assigner,
        checkpoint::Checkpoint,
        context::Context,
        input::{Requested, Snapshot},
        writes::StopCause,
    },
    monitor::target::StartWait,
};

pub(crate) mod barrier;
mod coverage;
mod growth;
pub(crate) mod passage;
pub(crate) mod sharing;
pub(crate) mod start;
pub(crate) mod succession;

/// Of several on one partition, the first in this list counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Hold {
    /// `spec.suspend`.
    Suspended,
    /// `spec.suspendedRoutingKeys`.
    SuspendedKey,
    Reset,
    StartNotChosen,
    NameShared,
    StartPosition,
    /// The SuperStream's `growth`.
    Barrier,
}

impl Hold {
    /// Nothing, for one that only keeps a pod from starting.
    pub(crate) fn stop_cause(self) -> Option<StopCause> {
        match self {
            Self::Suspended => Some(StopCause::Suspended),
            Self::SuspendedKey => Some(StopCause::KeySuspended),
            Self::Reset => Some(StopCause::Reset),
            Self::StartNotChosen | Self::NameShared | Self::StartPosition | Self::Barrier => None,
        }
    }
}

impl fmt::Display for Hold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Suspended => StopCause::Suspended.fmt(f),
            Self::SuspendedKey => StopCause::KeySuspended.fmt(f),
            Self::Reset => StopCause::Reset.fmt(f),
            Self::StartNotChosen => f.write_str("it looks like another consumer's successor"),
            Self::NameShared => f.write_str("another reads under its consumer name"),
            Self::StartPosition => f.write_str("the start position is yet to be stored"),
            Self::Barrier => f.write_str("older messages of its keys are yet to be handled"),
        }
    }
}

#[derive(Debug)]
pub(crate) struct Holds {
    /// By position.
    pub partitions: BTreeMap<u32, Hold>,
    pub reset: Option<ResetRecord>,
    pub barriers: Barriers,
    pub starts: Starts,
    pub sharing: Sharing,
    pub succession: Succession,
    /// The partitions that have had a pod.
    pub started: BTreeSet<u32>,
    /// Of each slot that is held, by its number.
    slots: HashMap<u32, Hold>,
}

impl Holds {
    /// `slots` has the number of each slot.
    pub(crate) fn review(cx: &Context, slots: &[u32]) -> Self {
        let coverage = Coverage::of(cx);
        let slotted = cx.assigner.partitions_of_all(slots.iter().copied());
        let mut partitions = BTreeMap::new();
        if cx.snapshot.is_suspended {
            add(&mut partitions, Hold::Suspended, cx.topology.positions());
        }
        let suspended_keys =
            positions(cx.topology, |_, key| cx.consumer.suspended_routing_keys.contains(key));
        add(&mut partitions, Hold::SuspendedKey, suspended_keys);
        let to_be_read =
            slotted.iter().copied().filter(|position| !partitions.contains_key(position)).collect();

        let reset = reset_record(cx.snapshot, cx.checkpoint);
        let under_reset = reset.as_ref().map(|record| record.partitions.0.clone()).unwrap_or_default();
        add(
            &mut partitions,
            Hold::Reset,
            cx.topology.positions().filter(|position| under_reset.contains(position)),
        );

        let succession = Succession::review(cx, &coverage.ever);
        if succession.predecessor().is_some() {
            add(&mut partitions, Hold::StartNotChosen, slotted.iter().copied());
        }
        let sharing = Sharing::review(cx, &coverage.now, &coverage.ever);
        add(
            &mut partitions,
            Hold::NameShared,
            slotted.iter().copied().filter(|position| sharing.barred.contains_key(position)),
        );

        let barriers = Barriers::review(cx, &coverage, &to_be_read);
        add(&mut partitions, Hold::Barrier, barriers.waiting.keys().copied());

        // A start is asked for only where nothing else keeps a pod away, so it comes last.
        let held_slots = of_slots(cx, slots, &partitions);
        let due = cx
            .assigner
            .partitions_of_all(slots.iter().copied().filter(|number| !held_slots.contains_key(number)));
        let starts = start::Situation {
            cx,
            coverage: &coverage,
            due: &due,
            under_reset: &under_reset,
            sharing: &sharing,
            succession: &succession,
        }
        .review();
        add(&mut partitions, Hold::StartPosition, starts.held.iter().copied());

        let barriers = barriers.without_passages(|position| partitions.contains_key(&position));
        let slots = of_slots(cx, slots, &partitions);
        Self { partitions, reset, barriers, starts, sharing, succession, started: coverage.ever, slots }
    }

    pub(crate) fn has(&self, hold: Hold) -> bool {
        self.partitions.values().any(|found| *found == hold)
    }

    pub(crate) fn of_slot(&self, number: u32) -> Option<Hold> {
        self.slots.get(&number).copied()
    }

    /// Whether the next pod of the slot waits for the broker's word, which is never for long.
    pub(crate) fn delays(&self, cx: &Context, number: u32) -> bool {
        let is_among =
            |positions: &BTreeSet<u32>| positions.range(cx.assigner.partitions_of(number)).next().is_some();
        is_among(&self.starts.delayed) || is_among(&self.sharing.unlisted)
    }

    /// Whether some partition is held, and each only for a start that the default does not wait long for.
    pub(crate) fn are_brief(&self) -> bool {
        let is_brief = |position| {
            self.starts.requests.get(position).is_some_and(|request| request.wait == StartWait::Limited)
        };
        !self.partitions.is_empty() && self.partitions.keys().all(is_brief)
    }

    /// Where an OffsetReset may be storing, whichever hold counts there.
    pub(crate) fn under_reset(&self) -> BTreeSet<u32> {
        self.reset.as_ref().map(|record| record.partitions.0.clone()).unwrap_or_default()
    }

    /// For `status.heldPartitions`, which leaves a suspension to the condition `Suspended`.
    pub(crate) fn to_record(&self) -> BTreeSet<u32> {
        self.partitions
            .iter()
            .filter(|(_, hold)| **hold != Hold::Suspended)
            .map(|(position, _)| *position)
            .collect()
    }
}

/// A partition keeps the hold that it has.
fn add(partitions: &mut BTreeMap<u32, Hold>, hold: Hold, positions: impl Iterator<Item = u32>) {
    for position in positions {
        partitions.entry(position).or_insert(hold);
    }
}

/// A hold on any partition that a slot's pod would read is a hold on the slot.
fn of_slots(cx: &Context, slots: &[u32], partitions: &BTreeMap<u32, Hold>) -> HashMap<u32, Hold> {
    let mut held = HashMap::new();
    // A thousand slots may all read the same thousand partitions.
    for alike in slots.chunk_by(|a, b| cx.assigner.partitions_of(*a) == cx.assigner.partitions_of(*b)) {
        let Some(first) = alike.first() else { continue };
        if let Some(hold) = partitions.range(cx.assigner.partitions_of(*first)).map(|(_, hold)| *hold).min() {
            held.extend(alike.iter().map(|number| (*number, hold)));
        }
    }
    held
}

/// The OffsetReset to hold partitions for: the recorded one until it ends, and then the oldest that asks.
pub(crate) fn reset_record(snapshot: &Snapshot, checkpoint: &Checkpoint) -> Option<ResetRecord> {
    let recorded = checkpoint.decided.reset.as_ref();
    let same = recorded.and_then(|record| snapshot.resets.iter().find(|request| request.uid == record.uid));
    let request =
        same.or_else(|| snapshot.resets.iter().min_by_key(|request| (request.created_at, &request.name)))?;
    let kept = same.and(recorded);
    let (Ok(consumer), Ok(topology)) = (&snapshot.spec, &snapshot.topology) else { return kept.cloned() };
    let assigner = Assigner::of(consumer, topology);
    let is_requested = |position, key: &String| match &request.partitions {
        // A partition without a pod of its own stops being read only with all the others.
        Requested::Keys(keys) => keys.contains(key) || assigner.pod_of(position).is_none(),
        Requested::All => true,
        Requested::AsRecorded => false,
    };
    // What was held stays so, as the reset may be storing there.
    let mut partitions = kept.map(|record| record.partitions.0.clone()).unwrap_or_default();
    partitions.extend(positions(topology, is_requested));
    Some(ResetRecord {
        name: request.name.clone(),
        uid: request.uid.clone(),
        partitions: Numbers(partitions),
    })
}

fn positions(topology: &Topology, is_listed: impl Fn(u32, &String) -> bool) -> impl Iterator<Item = u32> {
    let keys = topology.positions().zip(&topology.routing_keys);
    keys.filter(move |(position, key)| is_listed(*position, key)).map(|(position, _)| position)
}
