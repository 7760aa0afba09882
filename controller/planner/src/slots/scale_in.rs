//! Which slots of a Balanced consumer go when there are too many, and how fast.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::Timestamp;

use super::slot::Layout;
use crate::{
    objects::{Pod, end_of_grace},
    plan::{Question, Stop},
    requeue::Requeue,
    snapshot::Pods,
};

/// The numbers to remove so that `keep` remain. Crowding is counted anew after each removal, or a crowded
/// zone would lose all its pods.
pub(crate) fn choose<'a>(
    occupants: &BTreeMap<u32, Option<&'a Pod>>,
    keep: usize,
    revision: &str,
    zones: Option<&HashMap<String, String>>,
) -> Result<Vec<u32>, Question<'a>> {
    if occupants.len() <= keep {
        return Ok(Vec::new());
    }
    let mut left: BTreeMap<u32, Option<&Pod>> =
        occupants.iter().map(|(number, pod)| (*number, pod.filter(|pod| pod.is_live()))).collect();
    let Some(zones) = zones else {
        let nodes: BTreeSet<&str> = left.values().copied().filter_map(node_of).collect();
        return Err(Question::Zones(nodes.into_iter().collect()));
    };
    let zone_of = |node: Option<&str>| node.map(|node| zones.get(node));
    let (mut in_zone, mut on_node) = (HashMap::<_, usize>::new(), HashMap::<_, usize>::new());
    for node in left.values().copied().map(node_of) {
        *in_zone.entry(zone_of(node)).or_default() += 1;
        *on_node.entry(node).or_default() += 1;
    }
    let mut removed = Vec::new();
    while left.len() > keep {
        let rank = |(number, pod): &(u32, Option<&'a Pod>)| {
            let node = node_of(*pod);
            let is_ready = pod.is_some_and(Pod::is_ready);
            let is_outdated = pod.is_some_and(|pod| pod.revision != revision);
            let crowding = (in_zone.get(&zone_of(node)).copied(), on_node.get(&node).copied());
            (pod.is_none(), node.is_none(), !is_ready, is_outdated, crowding, *number)
        };
        let candidates = left.iter().map(|(number, pod)| (*number, *pod));
        let Some((number, pod)) = candidates.max_by_key(rank) else { break };
        in_zone.entry(zone_of(node_of(pod))).and_modify(|count| *count -= 1);
        on_node.entry(node_of(pod)).and_modify(|count| *count -= 1);
        left.remove(&number);
        removed.push(number);
    }
    Ok(removed)
}

fn node_of(pod: Option<&Pod>) -> Option<&str> {
    pod?.node.as_deref()
}

/// The surplus pods to stop now. Those that the broker shares partitions among leave one at a time: when a
/// second leaves in the middle of the first's handover, the broker can end up with no active reader.
pub(crate) fn pace<'a>(
    layout: &Layout<'a>,
    pods: Pods,
    may_read: bool,
    now: Timestamp,
) -> (Vec<Stop<'a>>, Requeue) {
    let hands_over = may_read && layout.slots.first().is_some_and(|slot| slot.partition().is_none());
    let (sharing, mut stops): (Vec<Stop>, Vec<Stop>) =
        layout.surplus.iter().cloned().partition(|stop| hands_over && stop.pod.is_ready());
    let Some(next) = sharing.into_iter().next() else { return (stops, Requeue::Never) };
    match end_of_grace(pods.own(), now) {
        Some(grace_ends) => (stops, Requeue::At(grace_ends)),
        None => {
            stops.push(next);
            (stops, Requeue::Never)
        }
    }
}
