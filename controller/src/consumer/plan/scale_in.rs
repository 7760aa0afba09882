//! Which slots of a Balanced consumer go when there are too many.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{Answers, Observed, Pod, Question, Stop, readers::Readers, slots::Layout, step::Alarm};

/// The numbers to remove so that `keep` remain. Crowding is counted anew after each removal, or a crowded
/// zone would lose all its pods.
pub fn choose<'a>(
    held: &BTreeMap<u32, Option<&'a Pod>>,
    keep: usize,
    revision: &str,
    answers: &Answers,
) -> Result<Vec<u32>, Question<'a>> {
    if held.len() <= keep {
        return Ok(Vec::new());
    }
    let live = |pod: &Option<&'a Pod>| pod.filter(|pod| pod.is_live());
    let node_of = |pod: &Option<&'a Pod>| live(pod)?.node.as_deref();
    let Some(zones) = &answers.zones else {
        return Err(Question::Zones(
            held.values().filter_map(node_of).collect::<BTreeSet<_>>().into_iter().collect(),
        ));
    };
    let zone_of = |node: Option<&str>| node.map(|node| zones.get(node));
    let (mut in_zone, mut on_node) = (HashMap::<_, usize>::new(), HashMap::<_, usize>::new());
    for node in held.values().map(node_of) {
        *in_zone.entry(zone_of(node)).or_default() += 1;
        *on_node.entry(node).or_default() += 1;
    }
    let (mut left, mut removed) = (held.clone(), Vec::new());
    while left.len() > keep {
        let rank = |(number, pod): &(&u32, &Option<&'a Pod>)| {
            let (node, pod) = (node_of(pod), live(pod));
            let is_ready = pod.is_some_and(Pod::is_ready);
            let is_outdated = pod.is_some_and(|pod| pod.revision != revision);
            let crowding = (in_zone.get(&zone_of(node)).copied(), on_node.get(&node).copied());
            (pod.is_none(), node.is_none(), !is_ready, is_outdated, crowding, **number)
        };
        let Some((number, node)) = left.iter().max_by_key(rank).map(|(number, pod)| (*number, node_of(pod)))
        else {
            break;
        };
        in_zone.entry(zone_of(node)).and_modify(|count| *count -= 1);
        on_node.entry(node).and_modify(|count| *count -= 1);
        left.remove(&number);
        removed.push(number);
    }
    Ok(removed)
}

/// The surplus pods to stop now. Those that the broker shares partitions among leave one at a time: when a
/// second leaves in the middle of the first's handover, the broker can end up with no active reader.
pub fn pace<'a>(
    observed: &Observed,
    layout: &Layout<'a>,
    readers: &Readers,
    alarm: &mut Alarm,
) -> Vec<Stop<'a>> {
    let hands_over =
        layout.slots.first().is_some_and(|slot| slot.partition().is_none()) && readers.may_read();
    let (sharing, mut now): (Vec<Stop>, Vec<Stop>) =
        layout.surplus.iter().partition(|stop| hands_over && stop.pod.is_ready());
    let mut leaving = observed.own_pods().filter_map(|pod| pod.terminating_until);
    now.extend(sharing.into_iter().next().filter(|_| leaving.all(|grace_ends| alarm.has_come(grace_ends))));
    now
}
