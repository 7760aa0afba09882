//! Which slots of a Balanced consumer go when there are too many.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::consumer::{input::Pod, question::Question};

/// The numbers to remove so that `keep` remain. Crowding is counted anew after each removal, or a crowded
/// zone would lose all its pods.
pub(super) fn choose<'a>(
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
