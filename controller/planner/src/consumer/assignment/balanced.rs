//! As many slots as `replicas`, all alike.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use weir_shared::consumer::{Revisions, Strategy};

use super::scale_in;
use crate::consumer::{
    input::{Pod, Pods},
    question::Question,
    slot::{Placement, Slot},
    writes::{Stop, StopCause},
};

/// A terminating pod gives up its slot at once, unless the rollout stopped it: that waits until its
/// pod is gone.
pub(super) fn place<'a>(
    replicas: usize,
    newest: &Revisions<'a>,
    last_good: Option<&Revisions<'a>>,
    pods: Pods<'a>,
    moved: &BTreeSet<u32>,
    zones: Option<&HashMap<String, String>>,
) -> Result<Placement<'a>, Question<'a>> {
    let Some(wanted) = newest.for_balanced() else { return Ok(Placement::default()) };
    let last_good = last_good.and_then(Revisions::for_balanced);
    let taken: HashSet<u32> = pods.all().map(|pod| pod.number).collect();
    let keeps_slot = |pod: &&Pod| {
        !pod.is_terminating() || (moved.contains(&pod.number) && pod.revision != wanted.revision)
    };
    let mut occupants: BTreeMap<u32, Option<&Pod>> =
        pods.own().filter(keeps_slot).map(|pod| (pod.number, Some(pod))).collect();
    occupants.extend(moved.iter().filter(|number| !taken.contains(number)).map(|number| (*number, None)));

    let mut surplus = Vec::new();
    for number in scale_in::choose(&occupants, replicas, &wanted.revision, zones)? {
        let pod = occupants.remove(&number).flatten().filter(|pod| !pod.is_terminating());
        surplus.extend(pod.map(|pod| Stop { pod, cause: StopCause::Surplus }));
    }
    let free = (0..).filter(|number| !taken.contains(number) && !occupants.contains_key(number));
    let vacant: Vec<u32> = free.take(replicas.saturating_sub(occupants.len())).collect();
    occupants.extend(vacant.into_iter().map(|number| (number, None)));

    let slot = |(number, pod)| Slot { pod, ..Slot::new(number, wanted.clone(), last_good.clone()) };
    Ok(Placement { slots: occupants.into_iter().map(slot).collect(), surplus })
}

pub(super) fn unread(strategy: &Strategy, slots: &[Slot]) -> Option<String> {
    let Some(first) = slots.first() else {
        return Some("replicas is 0, so nobody reads: raise it, or set suspend".to_owned());
    };
    let pods = Vec::from_iter(slots.iter().filter_map(Slot::live_pod));
    if pods.is_empty() || pods.iter().any(|pod| pod.may_read(&first.wanted.reads)) {
        return None;
    }
    let remedy = if strategy.rolls() { "Weir is renewing them" } else { "delete one to renew it" };
    Some(format!(
        "every pod started before the stream's partitions changed, and knows only the old ones: {remedy}"
    ))
}
