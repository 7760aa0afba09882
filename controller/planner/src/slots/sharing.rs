//! One name, one reader: the partitions on which another consumer of this one's name keeps it from starting a pod.

use std::collections::{BTreeMap, BTreeSet};

use weir_shared::{
    consumer::{Assignment, Consumer},
    naming::reader_digest,
    object::ObjectKey,
    stream::Topology,
};

use super::coverage::{is_balanced, read_by};
use crate::{
    monitor::view::Subscriptions,
    objects::Pod,
    snapshot::{Namesake, Snapshot},
};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rival {
    Pod(ObjectKey),
    /// It has no pod there yet, and goes first.
    Consumer(ObjectKey),
    /// The broker lists a subscription under the name.
    Reader,
}

/// Each is by the partition's position.
#[derive(Debug, Default)]
pub(crate) struct Sharing {
    /// Where no pod may start.
    pub barred: BTreeMap<u32, Rival>,
    /// Where another's pod is, or may be at any moment, so that Weir must store nothing.
    pub contested: BTreeSet<u32>,
    /// Where a first pod waits for the list of subscriptions.
    pub unlisted: BTreeSet<u32>,
}

impl Sharing {
    /// `own` has the partitions that the consumer's pods read, and `started` those that one has ever read.
    pub(crate) fn review(
        snapshot: &Snapshot,
        consumer: &Consumer,
        topology: &Topology,
        own: &BTreeSet<u32>,
        started: &BTreeSet<u32>,
    ) -> Self {
        let mut found = Self::default();
        let we_are_balanced = consumer.assignment != Assignment::PerPartition;
        if !we_are_balanced {
            found.note_readers(snapshot, consumer, topology, started);
        }
        for senior in snapshot.stream.namesakes.iter().filter(|namesake| namesake.goes_first) {
            let wanted = wanted_by(senior, topology, own);
            let is_exempt = we_are_balanced && senior.spec.assignment != Assignment::PerPartition;
            found.note(wanted, (!is_exempt).then(|| Rival::Consumer(senior.key.clone())));
        }
        let (pods, reader) = (snapshot.pods(), reader_digest(&consumer.stream, &consumer.consumer_name));
        // The pods of an earlier consumer of this resource's name.
        let predecessors = pods.all().filter(|pod| !pods.is_own(pod) && pod.may_read_as(&reader));
        let mut others = Vec::from_iter(predecessors.map(|pod| (&snapshot.key.namespace, pod)));
        others.extend(snapshot.stream.namesakes_pods.iter().map(|(namespace, pod)| (namespace, &**pod)));
        others.sort_by_key(|(namespace, pod)| std::cmp::Reverse((&pod.reads, *namespace, &pod.name)));
        others.dedup_by_key(|(_, pod)| &pod.reads);
        for (namespace, pod) in others {
            let is_exempt = we_are_balanced && is_balanced(pod);
            let rival = (!is_exempt).then(|| Rival::Pod(ObjectKey::new(namespace, &pod.name)));
            found.note(partitions_of(pod, topology), rival);
        }
        if !we_are_balanced {
            found.barred.retain(|position, _| !own.contains(position));
        }
        found
    }

    /// A later rival takes the place of an earlier one.
    fn note(&mut self, positions: BTreeSet<u32>, rival: Option<Rival>) {
        if let Some(rival) = rival {
            self.barred.extend(positions.iter().map(|position| (*position, rival.clone())));
        }
        self.contested.extend(positions);
    }

    fn note_readers(
        &mut self,
        snapshot: &Snapshot,
        consumer: &Consumer,
        topology: &Topology,
        started: &BTreeSet<u32>,
    ) {
        let unstarted =
            (0..).take(topology.routing_keys.len()).filter(|position| !started.contains(position));
        match &snapshot.view.subscriptions {
            Subscriptions::Pending => self.unlisted.extend(unstarted),
            Subscriptions::Failed(_) | Subscriptions::Overdue => {}
            Subscriptions::Listed(by_stream) => {
                let is_read = |position: &u32| {
                    let rows = topology.partition(*position as usize).and_then(|name| by_stream.get(&name));
                    rows.into_iter().flatten().any(|row| row.name.as_ref() == Some(&consumer.consumer_name))
                };
                self.barred.extend(unstarted.filter(is_read).map(|position| (position, Rival::Reader)));
            }
        }
    }
}

/// A Balanced pod whose container restarts finds the partitions that have been added since.
fn partitions_of(pod: &Pod, topology: &Topology) -> BTreeSet<u32> {
    match is_balanced(pod) {
        true => (0..).take(topology.routing_keys.len()).collect(),
        false => read_by([pod], topology),
    }
}

/// Where it would start a pod, unless the pods on `own` keep it from that.
fn wanted_by(namesake: &Namesake, topology: &Topology, own: &BTreeSet<u32>) -> BTreeSet<u32> {
    let Consumer { suspend, assignment, ref suspended_routing_keys, ref template, .. } = namesake.spec;
    let wants = |position: u32, key: &String| match assignment {
        _ if suspend => false,
        Assignment::Balanced { replicas, autoscaling } => {
            own.is_empty() && (replicas > 0 || autoscaling.is_some())
        }
        Assignment::PerPartition => {
            !own.contains(&position)
                && !suspended_routing_keys.contains(key)
                && (template.default.is_some() || template.per_routing_key.contains_key(key))
        }
    };
    (0..)
        .zip(&topology.routing_keys)
        .filter(|(position, key)| wants(*position, key))
        .map(|(it, _)| it)
        .collect()
}
