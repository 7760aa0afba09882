//! A slot for each partition that has a pod spec, numbered by the partition's position.

use std::collections::{BTreeSet, HashMap};

use weir_shared::{
    consumer::Revisions,
    fault::{some_of, word},
    stream::Topology,
};

use crate::consumer::{
    input::{Pod, Pods},
    slot::{Placement, Slot},
    writes::{Stop, StopCause},
};

pub(super) fn place<'a>(
    partitions: u32,
    newest: &Revisions<'a>,
    last_good: Option<&Revisions<'a>>,
    pods: Pods<'a>,
) -> Placement<'a> {
    let by_number: HashMap<u32, &Pod> = pods.all().map(|pod| (pod.number, pod)).collect();
    let by_partition: HashMap<&str, &Pod> = pods.all().map(|pod| (pod.reads.as_str(), pod)).collect();
    let mut slots = Vec::new();
    for number in 0..partitions {
        let index = number as usize;
        let Some(wanted) = newest.for_partition(index) else { continue };
        let (pod, blocker) = match by_number.get(&number).copied() {
            Some(named) if pods.is_own(named) && named.may_read(&wanted.reads) => (Some(named), None),
            Some(named) => (None, Some(named)),
            None => (None, by_partition.get(wanted.reads.as_str()).copied()),
        };
        let empty = Slot::new(number, wanted, last_good.and_then(|good| good.for_partition(index)));
        slots.push(Slot { pod, blocker, ..empty });
    }
    Placement { surplus: misplaced(&slots, pods), slots }
}

fn misplaced<'a>(slots: &[Slot<()>], pods: Pods<'a>) -> Vec<Stop<'a>> {
    let is_filled: HashMap<u32, bool> = slots.iter().map(|slot| (slot.number, slot.pod.is_some())).collect();
    let stop = |pod: &'a Pod| match is_filled.get(&pod.number) {
        Some(true) => None,
        Some(false) => Some(Stop { pod, cause: StopCause::WrongPartition }),
        None => Some(Stop { pod, cause: StopCause::Surplus }),
    };
    pods.own().filter(|pod| !pod.is_terminating()).filter_map(stop).collect()
}

pub(super) fn unread<'s>(topology: &Topology, slots: impl Iterator<Item = &'s Slot<'s>>) -> Option<String> {
    let served = BTreeSet::from_iter(slots.map(|slot| slot.number));
    let unserved =
        topology.positions().zip(topology.partitions()).filter(|(position, _)| !served.contains(position));
    let names = some_of(unserved.map(|(_, name)| word(&name)));
    let remedy = "set consumerPodSpec.default, or add its key";
    (!names.is_empty()).then(|| format!("{names} has no pod spec, so no pod: {remedy}"))
}
