//! Which partitions are held, and why.
//!
//! Every hold is decided in this file. A held slot is set aside as soon as the slots are laid out. The later stages
//! count only the others, so a held partition is not unread, and counts in no budget. It counts against a release's
//! limit only if its new pod had not proved itself.

use std::collections::{BTreeMap, BTreeSet};

use weir_shared::{
    consumer::{Assignment, Consumer, Numbers, ResetRecord},
    naming::reader_digest,
    stream::Topology,
};

use super::{
    barrier::Barriers,
    coverage::read_by,
    hold::Hold,
    sharing::Sharing,
    slot::{Held, Layout, Reach, Slot},
    start::{self, Starts},
    stop::{Stop, StopCause},
    succession::Succession,
};
use crate::{
    migrate,
    monitor::target::StartWait,
    objects::{Claimed, Pod, end_of_grace},
    requeue::Requeue,
    snapshot::{Snapshot, StreamFacts},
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
    pub starts: Starts,
    pub sharing: Sharing,
    pub succession: Succession,
    /// The partitions that have had a pod.
    pub started: BTreeSet<u32>,
    /// Where an OffsetReset may be storing, whichever hold counts there.
    pub under_reset: BTreeSet<u32>,
    pub requeue: Requeue,
}

/// `slotted` has the partitions that a slot is laid out for.
pub(crate) fn review(
    snapshot: &Snapshot,
    consumer: &Consumer,
    topology: &Topology,
    slotted: &BTreeSet<u32>,
) -> Holds {
    // An orphan that it has adopted may read under another name.
    let reader = reader_digest(&consumer.stream, &consumer.consumer_name);
    let own_pods = || snapshot.pods().own().filter(|pod| pod.may_read_as(&reader));
    let own = read_by(own_pods(), topology);
    let StreamFacts { barriers, growths, .. } = &snapshot.stream;
    let started = &migrate::started(&snapshot.status, consumer, topology, barriers, growths) | &own;
    let under_reset = reset_record(snapshot).map(|record| record.partitions.0).unwrap_or_default();
    let suspended =
        BTreeSet::from_iter(positions(topology, |key| consumer.suspended_routing_keys.contains(key)));
    let mut barriers = Barriers::review(snapshot, consumer, topology, &started, &(slotted - &suspended));
    let sharing = Sharing::review(snapshot, consumer, topology, &own, &started);
    let succession = Succession::review(snapshot, consumer, &started);

    // A later hold replaces an earlier one.
    let mut partitions = BTreeMap::from_iter(barriers.waiting.keys().map(|it| (*it, Hold::Barrier)));
    let shared = sharing.barred.keys().filter(|position| slotted.contains(position));
    partitions.extend(shared.map(|it| (*it, Hold::NameShared)));
    if succession.predecessor().is_some() {
        partitions.extend(slotted.iter().map(|it| (*it, Hold::StartNotChosen)));
    }
    partitions.extend(under_reset.iter().map(|it| (*it, Hold::Reset)));
    partitions.extend(suspended.iter().map(|it| (*it, Hold::SuspendedKey)));
    partitions.retain(|position, _| (*position as usize) < topology.routing_keys.len());

    let is_balanced = consumer.assignment != Assignment::PerPartition;
    let is_due =
        |position: &u32| if is_balanced { partitions.is_empty() } else { !partitions.contains_key(position) };
    let due = slotted.iter().copied().filter(is_due).collect();
    let stopping = match is_balanced && own_pods().any(Pod::is_terminating) {
        true => &own - &read_by(own_pods().filter(|pod| !pod.is_terminating()), topology),
        false => BTreeSet::new(),
    };
    let grace_ends = end_of_grace(own_pods(), snapshot.now);
    let starts = start::Inputs {
        snapshot,
        consumer,
        topology,
        own: &own,
        stopping: &stopping,
        is_in_grace: grace_ends.is_some(),
        started: &started,
        due: &due,
        under_reset: &under_reset,
        sharing: &sharing,
        succession: &succession,
    }
    .review();
    partitions.extend(starts.held.iter().map(|it| (*it, Hold::StartPosition)));
    barriers.put_off(|position| snapshot.is_suspended || partitions.contains_key(&position));
    let delay_ends = grace_ends.filter(|_| !starts.delayed.is_empty());
    let requeue = delay_ends.map_or(Requeue::Never, Requeue::At).min(barriers.requeue);
    Holds { partitions, barriers, starts, sharing, succession, started, under_reset, requeue }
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
        hold.copied().filter(|hold| hold.stops_pods() || slot.live_pod().is_none())
    }

    /// Whether its pod waits a moment for the broker's word.
    fn delays(&self, slot: &Slot) -> bool {
        match slot.partition() {
            Some(_) => {
                self.starts.delayed.contains(&slot.number) || self.sharing.unlisted.contains(&slot.number)
            }
            None => !self.starts.delayed.is_empty(),
        }
    }

    /// `moved` has the slots that the release has moved, and `proven` those that had proved it when their holds began.
    pub(crate) fn set_aside(&self, layout: &mut Layout, moved: &BTreeSet<u32>, proven: &BTreeSet<u32>) {
        for slot in std::mem::take(&mut layout.slots) {
            let Some(hold) = self.of_slot(&slot) else {
                layout.slots.push(Slot { is_delayed: self.delays(&slot), ..slot });
                continue;
            };
            let reach = match slot.live_pod() {
                _ if !slot.is_moved(moved) && !slot.has_left_last_good() => Reach::Unreached,
                Some(_) if slot.is_proven() => Reach::Proven,
                None if proven.contains(&slot.number) => Reach::Proven,
                _ => Reach::Unproven,
            };
            layout.held.push(Held { slot, hold, reach });
        }
        let is_balanced = layout.slots.first().is_some_and(|slot| slot.partition().is_none());
        layout.is_frozen = is_balanced && !self.partitions.is_empty();
        let is_brief =
            |position| self.starts.requests.get(position).is_some_and(|it| it.wait == StartWait::Limited);
        layout.is_hold_brief = !self.partitions.is_empty() && self.partitions.keys().all(is_brief);
    }

    pub(crate) fn stops<'a>(&self, layout: &Layout<'a>) -> Vec<Stop<'a>> {
        let stop = |held: &Held<'a>| {
            let pod = held.slot.pod.filter(|pod| !pod.is_terminating())?;
            held.hold.stops_pods().then_some(Stop { pod, cause: StopCause::Held(held.hold) })
        };
        layout.held.iter().filter_map(stop).collect()
    }
}
