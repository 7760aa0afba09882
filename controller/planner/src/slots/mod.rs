//! Which numbered slots there are, and which pod is in each. Only this differs between the assignments.

mod balanced;
pub(crate) mod barrier;
pub(crate) mod claims;
pub(crate) mod coverage;
mod growth;
pub mod hold;
pub(crate) mod holds;
pub mod outdated;
pub(crate) mod passage;
mod per_partition;
pub(crate) mod refill;
pub(crate) mod restart;
pub(crate) mod scale_in;
pub(crate) mod sharing;
pub(crate) mod slot;
pub(crate) mod start;
pub(crate) mod stop;
pub(crate) mod succession;

use std::collections::{BTreeSet, HashMap};

use slot::{Layout, Slot};
use weir_shared::{
    consumer::{Assignment, Revisions, Template},
    stream::Topology,
};

use crate::{digests::KnownDigests, plan::Question, progress::health::PodHealth, snapshot::Pods};

/// What the pods should be.
#[derive(Clone, Copy)]
pub(crate) struct Wanted<'a, 'c> {
    pub assignment: Assignment,
    pub topology: &'a Topology,
    pub template: &'a Template,
    pub last_good: Option<&'a Template>,
    /// A digest of what `restartOn` lists.
    pub contents: &'c str,
    pub digests: &'c KnownDigests,
}

impl<'a> Wanted<'a, '_> {
    fn revisions(self, template: &'a Template) -> Revisions<'a> {
        Revisions::from_digests(template, &self.digests.of(template), self.topology)
            .with_contents(self.contents)
    }

    /// How many of `slots` have a pod that runs `template`.
    pub(crate) fn count_running(self, template: &'a Template, slots: &[Slot]) -> usize {
        let revisions = self.revisions(template);
        let of_all = revisions.for_balanced().filter(|_| self.assignment != Assignment::PerPartition);
        let runs = |slot: &&Slot| {
            let wanted = of_all.clone().or_else(|| revisions.for_partition(slot.number as usize));
            slot.live_pod().zip(wanted).is_some_and(|(pod, wanted)| pod.revision == wanted.revision)
        };
        slots.iter().filter(runs).count()
    }
}

/// `moved` has the numbers of the slots that the release has moved, and `zones` the zone of each node.
pub(crate) fn lay_out<'a>(
    wanted: Wanted<'a, '_>,
    pods: Pods<'a>,
    health: &PodHealth,
    moved: &BTreeSet<u32>,
    zones: Option<&HashMap<String, String>>,
) -> Result<Layout<'a>, Question<'a>> {
    let Wanted { assignment, topology, template, last_good, .. } = wanted;
    let (newest, last_good) = (wanted.revisions(template), last_good.map(|good| wanted.revisions(good)));
    let Assignment::Balanced { replicas, .. } = assignment else {
        let partitions = topology.routing_keys.len();
        return Ok(per_partition::lay_out(partitions, &newest, last_good.as_ref(), pods, health));
    };
    let Some(wanted) = newest.for_balanced() else { return Ok(Layout::default()) };
    let last_good = last_good.and_then(|good| good.for_balanced());
    balanced::lay_out(replicas as usize, &wanted, last_good.as_ref(), pods, health, moved, zones)
}
