//! Which numbered slots there are, and which pod is in each. Only this differs between the assignments.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use weir_shared::consumer::{PodTemplate, Revisions};

use super::{Answers, Cause, Observed, Pod, Question, Stop, scale_in};

#[derive(Debug)]
pub struct Slot<'a> {
    pub number: u32,
    pub wanted: PodTemplate<'a>,
    /// What the last good spec would run here, where that is something else.
    pub last_good: Option<PodTemplate<'a>>,
    /// In any state.
    pub pod: Option<&'a Pod>,
    /// A pod that is not this slot's, and holds its name or its partition.
    pub blocker: Option<&'a Pod>,
}

impl<'a> Slot<'a> {
    pub fn live_pod(&self) -> Option<&'a Pod> {
        self.pod.filter(|pod| pod.is_live())
    }

    pub fn is_ready(&self) -> bool {
        self.pod.is_some_and(Pod::is_ready)
    }

    pub fn is_current(&self) -> bool {
        self.live_pod().is_some_and(|pod| pod.revision == self.wanted.revision)
    }

    /// The pod, if it runs another revision and nobody has stopped it yet.
    pub fn outdated_pod(&self) -> Option<&'a Pod> {
        self.pod.filter(|pod| !pod.is_terminating() && pod.revision != self.wanted.revision)
    }

    pub fn partition(&self) -> Option<&str> {
        self.wanted.routing_key.map(|_| self.wanted.reads.as_str())
    }
}

#[derive(Debug, Default)]
pub struct Layout<'a> {
    pub slots: Vec<Slot<'a>>,
    /// Pods that belong in no slot.
    pub surplus: Vec<Stop<'a>>,
}

pub fn per_partition<'a>(
    observed: &'a Observed,
    partitions: usize,
    newest: &Revisions<'a>,
    last_good: Option<&Revisions<'a>>,
) -> Layout<'a> {
    let all = || observed.pods.iter().map(|pod| &**pod);
    let by_number: HashMap<u32, &Pod> = all().map(|pod| (pod.number, pod)).collect();
    let by_partition: HashMap<&str, &Pod> = all().map(|pod| (pod.reads.as_str(), pod)).collect();
    let slot = |(number, index): (u32, usize)| {
        let wanted = newest.for_partition(index)?;
        let named = by_number.get(&number).copied();
        let pod = named.filter(|pod| pod.owner_uid == observed.uid && pod.reads == wanted.reads);
        let blocker =
            named.or_else(|| by_partition.get(wanted.reads.as_str()).copied()).filter(|_| pod.is_none());
        let last_good =
            last_good.and_then(|it| it.for_partition(index)).filter(|it| it.revision != wanted.revision);
        Some(Slot { number, wanted, last_good, pod, blocker })
    };
    let slots: Vec<Slot> = (0..).zip(0..partitions).filter_map(slot).collect();
    let is_placed: HashMap<u32, bool> = slots.iter().map(|slot| (slot.number, slot.pod.is_some())).collect();
    let misplaced = |pod: &'a Pod| match is_placed.get(&pod.number) {
        Some(true) => None,
        Some(false) => Some(Stop { pod, cause: Cause::WrongPartition }),
        None => Some(Stop { pod, cause: Cause::Surplus }),
    };
    Layout {
        slots,
        surplus: observed.own_pods().filter(|pod| !pod.is_terminating()).filter_map(misplaced).collect(),
    }
}

/// A terminating pod gives up its slot at once, unless the release stopped it: an update waits until its
/// pod is gone.
pub fn balanced<'a>(
    observed: &'a Observed,
    answers: &Answers,
    replicas: usize,
    moved: &BTreeSet<u32>,
    wanted: &PodTemplate<'a>,
    last_good: Option<PodTemplate<'a>>,
) -> Result<Layout<'a>, Question<'a>> {
    let taken: HashSet<u32> = observed.pods.iter().map(|pod| pod.number).collect();
    let holds_slot = |pod: &&Pod| {
        !pod.is_terminating() || (moved.contains(&pod.number) && pod.revision != wanted.revision)
    };
    let mut held: BTreeMap<u32, Option<&Pod>> =
        observed.own_pods().filter(holds_slot).map(|pod| (pod.number, Some(pod))).collect();
    held.extend(moved.iter().filter(|number| !taken.contains(number)).map(|number| (*number, None)));

    let mut surplus = Vec::new();
    for number in scale_in::choose(&held, replicas, &wanted.revision, answers)? {
        let pod = held.remove(&number).flatten().filter(|pod| !pod.is_terminating());
        surplus.extend(pod.map(|pod| Stop { pod, cause: Cause::Surplus }));
    }
    let free = (0..).filter(|number| !taken.contains(number) && !held.contains_key(number));
    let vacant: Vec<u32> = free.take(replicas.saturating_sub(held.len())).collect();
    held.extend(vacant.into_iter().map(|number| (number, None)));

    let last_good = last_good.filter(|it| it.revision != wanted.revision);
    let slot = |(number, pod)| Slot {
        number,
        wanted: wanted.clone(),
        last_good: last_good.clone(),
        pod,
        blocker: None,
    };
    Ok(Layout { slots: held.into_iter().map(slot).collect(), surplus })
}
