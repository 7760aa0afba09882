//! Every way in which PerPartition and Balanced differ. No other part of the planner looks at the assignment.
//!
//! Under PerPartition, Weir gives each partition the pod of its number. Under Balanced, every pod subscribes to every
//! partition, and the broker chooses the active reader.

mod balanced;
pub(crate) mod coverage;
mod per_partition;
mod scale_in;

use std::{
    collections::{BTreeSet, HashMap},
    ops::Range,
};

use weir_shared::{
    consumer::{Assignment, Autoscaling, Consumer, PodTemplate, Revisions, Template},
    digest,
    stream::Topology,
};

use super::{
    input::{Pod, Pods},
    question::Question,
    slot::{Placement, Slot},
};

#[derive(Clone, Copy)]
pub(crate) struct Assigner {
    assignment: Assignment,
    partitions: u32,
}

/// What the slots are placed from.
pub(crate) struct Placing<'a, 'p> {
    pub wanted: Revisions<'a>,
    pub last_good: Option<Revisions<'a>>,
    pub pods: Pods<'a>,
    /// The numbers of the slots that the rollout has moved.
    pub moved: &'p BTreeSet<u32>,
    /// Whether the wanted spec has yet to prove itself.
    pub is_untried: bool,
    /// The zone of each node.
    pub zones: Option<&'p HashMap<String, String>>,
}

impl Assigner {
    pub(crate) fn of(consumer: &Consumer, topology: &Topology) -> Self {
        Self { assignment: consumer.assignment, partitions: topology.positions().end }
    }

    pub(crate) fn place<'a>(self, placing: &Placing<'a, '_>) -> Result<Placement<'a>, Question<'a>> {
        let Placing { wanted, last_good, pods, moved, is_untried, zones } = placing;
        match self.assignment {
            Assignment::PerPartition => {
                Ok(per_partition::place(self.partitions, wanted, last_good.as_ref(), *pods))
            }
            Assignment::Balanced { replicas, .. } => {
                // With no slot, the rollout of a sleeping consumer would end without having been tried.
                let slots = replicas.max(u32::from(self.may_sleep() && *is_untried));
                balanced::place(slots as usize, wanted, last_good.as_ref(), *pods, moved, *zones)
            }
        }
    }

    /// What the pod of this number would be.
    pub(crate) fn pod_template<'a>(self, revisions: &Revisions<'a>, number: u32) -> Option<PodTemplate<'a>> {
        match self.assignment {
            Assignment::PerPartition => revisions.for_partition(number as usize),
            Assignment::Balanced { .. } => revisions.for_balanced(),
        }
    }

    /// Whether `template` gives any pod. One that an earlier consumer of this name has left behind may not.
    pub(crate) fn can_run(self, template: &Template) -> bool {
        match self.assignment {
            Assignment::PerPartition => true,
            Assignment::Balanced { .. } => template.default.is_some(),
        }
    }

    /// What a rollout's id holds of the partitions. A Balanced pod knows only those that there were when it started.
    pub(crate) fn digest_of_partitions(self, topology: &Topology) -> String {
        match self.assignment {
            Assignment::PerPartition => String::new(),
            Assignment::Balanced { .. } => digest::of_texts(topology.partitions()),
        }
    }

    /// The partitions that the pod of this number subscribes to.
    pub(crate) fn partitions_of(self, number: u32) -> Range<u32> {
        match self.assignment {
            Assignment::PerPartition => number..number.saturating_add(1),
            Assignment::Balanced { .. } => 0..self.partitions,
        }
    }

    /// The same for several pods together.
    pub(crate) fn partitions_of_all(self, numbers: impl IntoIterator<Item = u32>) -> BTreeSet<u32> {
        let mut ranges = Vec::from_iter(numbers.into_iter().map(|number| self.partitions_of(number)));
        ranges.dedup();
        ranges.into_iter().flatten().collect()
    }

    /// The number of the partition's own pod. Nothing, if the broker chooses among all.
    pub(crate) fn pod_of(self, position: u32) -> Option<u32> {
        match self.assignment {
            Assignment::PerPartition => Some(position),
            Assignment::Balanced { .. } => None,
        }
    }

    /// Whether pods subscribe to a partition side by side, so that the broker hands it over from one to the next.
    /// Otherwise a pod is gone before its successor is created.
    pub(crate) fn hands_over(self) -> bool {
        self.assignment != Assignment::PerPartition
    }

    /// Whether holding back a new partition's pod keeps each key's order.
    pub(crate) fn can_keep_key_order(self) -> bool {
        self.assignment == Assignment::PerPartition
    }

    /// Whether `pod` may be reading the partition at `position`, which is called `name`.
    pub(crate) fn may_read(self, pod: &Pod, position: u32, name: &str) -> bool {
        match self.assignment {
            Assignment::PerPartition if pod.reads.is_empty() => pod.number == position,
            Assignment::PerPartition => pod.reads == name,
            Assignment::Balanced { .. } => true,
        }
    }

    /// The number of pods in the spec, and the rules that change it. Nothing, without autoscaling.
    pub(crate) fn autoscaling(self) -> Option<(u32, Autoscaling)> {
        match self.assignment {
            Assignment::PerPartition => None,
            Assignment::Balanced { replicas, autoscaling } => Some((replicas, autoscaling?)),
        }
    }

    pub(crate) fn may_sleep(self) -> bool {
        self.autoscaling().is_some_and(|(_, autoscaling)| autoscaling.min_replicas == 0)
    }

    /// Why some partition would have no reader even if every pod were Ready. `held` has the slots that are held.
    pub(crate) fn unread<'s>(
        self,
        consumer: &Consumer,
        topology: &Topology,
        slots: &'s [Slot<'s>],
        held: impl Iterator<Item = &'s Slot<'s>>,
    ) -> Option<String> {
        match self.assignment {
            Assignment::PerPartition => per_partition::unread(topology, slots.iter().chain(held)),
            Assignment::Balanced { .. } => balanced::unread(&consumer.strategy, slots),
        }
    }
}

/// Where `consumer` would start a pod, unless another's pods on `taken` keep it from that.
pub(crate) fn partitions_wanted(
    consumer: &Consumer,
    topology: &Topology,
    taken: &BTreeSet<u32>,
) -> BTreeSet<u32> {
    let Consumer { suspend, assignment, ref suspended_routing_keys, ref template, .. } = *consumer;
    let wants = |position: u32, key: &String| match assignment {
        _ if suspend => false,
        Assignment::Balanced { replicas, autoscaling } => {
            taken.is_empty() && (replicas > 0 || autoscaling.is_some())
        }
        Assignment::PerPartition => {
            let has_spec = template.default.is_some() || template.per_routing_key.contains_key(key);
            has_spec && !taken.contains(&position) && !suspended_routing_keys.contains(key)
        }
    };
    let keys = topology.positions().zip(&topology.routing_keys);
    keys.filter(|(position, key)| wants(*position, key)).map(|(position, _)| position).collect()
}
