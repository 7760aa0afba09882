//! Which numbered slots there are, and which pod is in each. Only this differs between the assignments.

mod balanced;
pub mod holds;
pub mod outdated;
mod per_partition;
pub(crate) mod refill;
pub(crate) mod restart;
pub(crate) mod scale_in;
pub(crate) mod slot;

use std::collections::{BTreeSet, HashMap};

use slot::Layout;
use weir_shared::{
    consumer::{Assignment, Revisions, Template},
    stream::Topology,
};

use crate::{plan::Question, progress::health::PodHealth, snapshot::Pods};

/// What the pods should be.
#[derive(Clone, Copy)]
pub(crate) struct Wanted<'a> {
    pub assignment: Assignment,
    pub topology: &'a Topology,
    pub template: &'a Template,
    pub last_good: Option<&'a Template>,
}

/// `moved` has the numbers of the slots that the release has moved, and `zones` the zone of each node.
pub(crate) fn lay_out<'a>(
    Wanted { assignment, topology, template, last_good }: Wanted<'a>,
    pods: Pods<'a>,
    health: &PodHealth,
    moved: &BTreeSet<u32>,
    zones: Option<&HashMap<String, String>>,
) -> Result<Layout<'a>, Question<'a>> {
    let newest = Revisions::new(template, topology);
    let last_good = last_good.filter(|good| *good != template).map(|good| Revisions::new(good, topology));
    let Assignment::Balanced { replicas, .. } = assignment else {
        let partitions = topology.routing_keys.len();
        return Ok(per_partition::lay_out(partitions, &newest, last_good.as_ref(), pods, health));
    };
    let Some(wanted) = newest.for_balanced() else { return Ok(Layout::default()) };
    let last_good = last_good.and_then(|good| good.for_balanced());
    balanced::lay_out(replicas as usize, &wanted, last_good.as_ref(), pods, health, moved, zones)
}
