//! Which partitions are held, and why.
//!
//! Every hold is decided in this file. A held slot is set aside as soon as the slots are laid out. The later stages
//! count only the others, so a held partition is not unread, and counts in no `maxUnavailable`, budget or deadline.

use std::collections::{BTreeMap, BTreeSet};

use weir_shared::{
    consumer::{Assignment, Consumer, Numbers, ResetRecord},
    stream::Topology,
};

use super::{
    barrier::Barriers,
    hold::Hold,
    slot::{Held, Layout, Slot},
    start::Starts,
};
use crate::{
    objects::Claimed,
    plan::{Stop, StopCause},
    snapshot::Snapshot,
};

/// The OffsetReset to hold partitions for: the recorded one until it ends, and then the oldest that asks.
pub(crate) fn reset_record(snapshot: &Snapshot) -> Option<ResetRecord> {
    let recorded = snapshot.status.offset_reset.as_ref();
    let same = recorded.and_then(|record| snapshot.resets.iter().find(|claim| claim.uid == record.uid));
    let claim =
        same.or_else(|| snapshot.resets.iter().min_by_key(|claim| (claim.created_at, &claim.name)))?;
    let kept = recorded.filter(|_| same.is_some());
    let (Ok(consumer), Ok(topology)) = (&snapshot.spec, &snapshot.topology) else { return kept.cloned() };
    let is_claimed = |key: &String| match &claim.partitions {
        Claimed::Keys(keys) if consumer.assignment == Assignment::PerPartition => keys.contains(key),
        Claimed::Keys(_) | Claimed::All => true,
        Claimed::AsRecorded => false,
    };
    // What was held stays so, as the reset may be storing there.
    let mut partitions = kept.map(|record| record.partitions.0.clone()).unwrap_or_default();
    partitions.extend(positions(topology, is_claimed));
    Some(ResetRecord { name: claim.name.clone(), uid: claim.uid.clone(), partitions: Numbers(partitions) })
}

fn positions(topology: &Topology, is_listed: impl Fn(&String) -> bool) -> impl Iterator<Item = u32> {
    (0..).zip(&topology.routing_keys).filter(move |(_, key)| is_listed(key)).map(|(position, _)| position)
}

#[derive(Debug, Default)]
pub(crate) struct Holds {
    /// By the partition's position.
    pub partitions: BTreeMap<u32, Hold>,
    pub barriers: Barriers,
    /// Where an OffsetReset may be storing, whichever hold counts there.
    pub under_reset: BTreeSet<u32>,
    /// As status had them.
    recorded: BTreeSet<u32>,
}

pub(crate) fn review(snapshot: &Snapshot, consumer: &Consumer, topology: &Topology) -> (Starts, Holds) {
    let under_reset = reset_record(snapshot).map(|record| record.partitions.0).unwrap_or_default();
    let starts = Starts::review(snapshot, consumer, topology, &under_reset);
    let suspended = positions(topology, |key| consumer.suspended_routing_keys.contains(key));
    let mut barriers = Barriers::review(snapshot, consumer, topology);
    // A later hold replaces an earlier one.
    let mut partitions = BTreeMap::from_iter(barriers.waiting.keys().map(|it| (*it, Hold::Barrier)));
    partitions.extend(starts.waiting.iter().map(|it| (*it, Hold::StartPosition)));
    partitions.extend(under_reset.iter().map(|it| (*it, Hold::Reset)));
    partitions.extend(suspended.map(|it| (it, Hold::SuspendedKey)));
    partitions.retain(|position, _| (*position as usize) < topology.routing_keys.len());
    barriers.put_off(|position| snapshot.is_suspended || partitions.contains_key(&position));
    let recorded = snapshot.status.held_partitions.0.clone();
    (starts, Holds { partitions, barriers, under_reset, recorded })
}

impl Holds {
    pub(crate) fn has(&self, hold: Hold) -> bool {
        self.partitions.values().any(|it| *it == hold)
    }

    pub(crate) fn of_partition(&self, position: usize) -> Option<Hold> {
        self.partitions.get(&position.try_into().ok()?).copied()
    }

    /// A Balanced pod reads every partition, so any hold is a hold on it.
    fn of_slot(&self, slot: &Slot) -> Option<Hold> {
        let hold = match slot.partition() {
            Some(_) => self.partitions.get(&slot.number),
            None => self.partitions.values().min(),
        };
        hold.copied().filter(|hold| *hold != Hold::StartPosition || slot.live_pod().is_none())
    }

    fn was_held(&self, slot: &Slot) -> bool {
        if slot.partition().is_some() {
            self.recorded.contains(&slot.number)
        } else {
            !self.recorded.is_empty()
        }
    }

    pub(crate) fn set_aside(&self, layout: &mut Layout) {
        for slot in std::mem::take(&mut layout.slots) {
            let Some(hold) = self.of_slot(&slot) else {
                layout.were_held.extend(self.was_held(&slot).then_some(slot.number));
                layout.slots.push(slot);
                continue;
            };
            let is_recorded = slot.partition().is_some() && self.was_held(&slot);
            layout.held.push(Held { keeps_move: is_recorded || slot.is_proven(), slot, hold });
        }
        let is_balanced = layout.slots.first().is_some_and(|slot| slot.partition().is_none());
        layout.is_frozen = is_balanced && self.has(Hold::StartPosition);
    }

    pub(crate) fn stops<'a>(&self, layout: &Layout<'a>) -> Vec<Stop<'a>> {
        let stop = |held: &Held<'a>| {
            let pod = held.slot.pod.filter(|pod| !pod.is_terminating())?;
            let is_due = match held.hold {
                Hold::Suspended | Hold::SuspendedKey | Hold::Reset => true,
                Hold::StartPosition | Hold::Barrier => false,
            };
            is_due.then_some(Stop { pod, cause: StopCause::Held(held.hold) })
        };
        layout.held.iter().filter_map(stop).collect()
    }
}
