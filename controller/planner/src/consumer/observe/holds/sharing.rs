//! One name, one reader: the partitions on which another consumer of this one's name keeps it from starting a pod.

use std::collections::{BTreeMap, BTreeSet};

use weir_shared::{naming::reader_digest, object::ObjectKey};

use crate::{
    consumer::{
        assignment::{self, Assigner, coverage},
        context::Context,
    },
    monitor::view::Subscriptions,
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
    pub(super) fn review(cx: &Context, own: &BTreeSet<u32>, started: &BTreeSet<u32>) -> Self {
        let Context { snapshot, consumer, topology, .. } = *cx;
        let mut found = Self::default();
        // The broker makes one active reader of all the pods that take part in its handovers, whosever they are.
        let hands_over = cx.assigner.hands_over();
        if !hands_over {
            found.note_readers(cx, started);
        }
        for ahead in snapshot.stream.namesakes.iter().filter(|namesake| namesake.goes_first) {
            let wanted = assignment::partitions_wanted(&ahead.spec, topology, own);
            let is_exempt = hands_over && Assigner::of(&ahead.spec, topology).hands_over();
            found.note(wanted, (!is_exempt).then(|| Rival::Consumer(ahead.key.clone())));
        }
        let (pods, reader) = (snapshot.pods(), reader_digest(&consumer.stream, &consumer.consumer_name));
        // The pods of an earlier consumer of this resource's name.
        let predecessors = pods.all().filter(|pod| !pods.is_own(pod) && pod.may_read_as(&reader));
        let mut others = Vec::from_iter(predecessors.map(|pod| (&snapshot.key.namespace, pod)));
        others.extend(snapshot.stream.namesakes_pods.iter().map(|(namespace, pod)| (namespace, &**pod)));
        others.sort_by_key(|(namespace, pod)| std::cmp::Reverse((&pod.reads, *namespace, &pod.name)));
        others.dedup_by_key(|(_, pod)| &pod.reads);
        for (namespace, pod) in others {
            let is_exempt = hands_over && coverage::hands_over(pod);
            let rival = (!is_exempt).then(|| Rival::Pod(ObjectKey::new(namespace, &pod.name)));
            found.note(coverage::within_reach_of(pod, topology), rival);
        }
        if !hands_over {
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

    fn note_readers(&mut self, cx: &Context, started: &BTreeSet<u32>) {
        let Context { snapshot, consumer, topology, .. } = *cx;
        let unstarted = topology.positions().filter(|position| !started.contains(position));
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
