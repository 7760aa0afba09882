//! As many slots as `replicas`, all alike.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use weir_shared::consumer::PodTemplate;

use super::{
    scale_in,
    slot::{Layout, Slot},
};
use crate::{
    objects::Pod,
    plan::{Question, Stop, StopCause},
    progress::health::PodHealth,
    snapshot::Pods,
};

/// A terminating pod gives up its slot at once, unless the release stopped it: an update waits until its
/// pod is gone.
pub(crate) fn lay_out<'a>(
    replicas: usize,
    wanted: &PodTemplate<'a>,
    last_good: Option<&PodTemplate<'a>>,
    pods: Pods<'a>,
    health: &PodHealth,
    moved: &BTreeSet<u32>,
    zones: Option<&HashMap<String, String>>,
) -> Result<Layout<'a>, Question<'a>> {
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

    let slot = |(number, pod)| Slot {
        pod,
        health: health.of(pod),
        ..Slot::new(number, wanted.clone(), last_good.cloned())
    };
    Ok(Layout { slots: occupants.into_iter().map(slot).collect(), surplus, ..Layout::default() })
}
