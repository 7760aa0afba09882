//! A slot for each partition that has a pod spec, numbered by the partition's position.

use std::collections::HashMap;

use weir_shared::consumer::Revisions;

use super::slot::{Layout, Slot};
use crate::{
    objects::Pod,
    plan::{Stop, StopCause},
    progress::health::PodHealth,
    snapshot::Pods,
};

pub(crate) fn lay_out<'a>(
    partitions: usize,
    newest: &Revisions<'a>,
    last_good: Option<&Revisions<'a>>,
    pods: Pods<'a>,
    health: &PodHealth,
) -> Layout<'a> {
    let by_number: HashMap<u32, &Pod> = pods.all().map(|pod| (pod.number, pod)).collect();
    let by_partition: HashMap<&str, &Pod> = pods.all().map(|pod| (pod.reads.as_str(), pod)).collect();
    let mut slots = Vec::new();
    for (number, index) in (0..).zip(0..partitions) {
        let Some(wanted) = newest.for_partition(index) else { continue };
        let (pod, blocker) = match by_number.get(&number).copied() {
            Some(named) if pods.is_own(named) && named.may_read(&wanted.reads) => (Some(named), None),
            Some(named) => (None, Some(named)),
            None => (None, by_partition.get(wanted.reads.as_str()).copied()),
        };
        let empty = Slot::new(number, wanted, last_good.and_then(|good| good.for_partition(index)));
        slots.push(Slot { pod, health: health.of(pod), blocker, ..empty });
    }
    Layout { surplus: misplaced(&slots, pods), slots, ..Layout::default() }
}

fn misplaced<'a>(slots: &[Slot], pods: Pods<'a>) -> Vec<Stop<'a>> {
    let is_filled: HashMap<u32, bool> = slots.iter().map(|slot| (slot.number, slot.pod.is_some())).collect();
    let stop = |pod: &'a Pod| match is_filled.get(&pod.number) {
        Some(true) => None,
        Some(false) => Some(Stop { pod, cause: StopCause::WrongPartition }),
        None => Some(Stop { pod, cause: StopCause::Surplus }),
    };
    pods.own().filter(|pod| !pod.is_terminating()).filter_map(stop).collect()
}
