//! Whether enough of a cluster runs.

use std::collections::BTreeSet;

use weir_shared::{
    condition::Why,
    fault::{some_of, word},
    reason::Reason,
    stream::Stream,
};

use super::inputs::Observed;

/// A broker that does not tell of its nodes counts as whole.
#[derive(Default)]
pub(crate) struct Census<'a> {
    pub running: usize,
    pub stopped: BTreeSet<&'a String>,
}

impl<'a> Census<'a> {
    pub(crate) fn of(observed: &'a Observed) -> Self {
        let Some(nodes) = observed.nodes.as_ref().filter(|nodes| !nodes.running.is_empty()) else {
            return Self::default();
        };
        let mut stopped: BTreeSet<&String> = nodes.members.iter().collect();
        if stopped.is_empty() {
            // A user who is not shown the nodes still sees where the partitions are.
            stopped.extend(observed.queues.values().flat_map(|queue| &queue.members));
        }
        stopped.retain(|node| !nodes.running.contains(*node));
        Self { running: nodes.running.len(), stopped }
    }

    /// Such as `rabbit@a, rabbit@b`.
    pub(crate) fn stopped_names(&self) -> String {
        some_of(self.stopped.iter().map(|node| node_name(node)))
    }

    /// A node without a majority cannot write, and may not know what the others have written.
    pub(crate) fn lack_of_majority(&self) -> Option<Why> {
        if self.stopped.is_empty() || self.running > self.stopped.len() {
            return None;
        }
        let message = format!(
            "the node that answers does not see a majority of its cluster: start {}, or mend the network between them",
            self.stopped_names()
        );
        Some(Why::new(Reason::WaitingForNodes, message))
    }
}

pub(crate) fn node_name(node: &str) -> String {
    if node.len() <= 255 && node.chars().all(|c| c.is_ascii_alphanumeric() || "@-_.".contains(c)) {
        node.to_owned()
    } else {
        word(node)
    }
}

/// A stream that is declared without a majority may never start. One that is declared before all nodes have joined
/// gets no copy on the others.
pub(crate) fn obstacle(stream: &Stream, observed: &Observed) -> Option<Why> {
    let census = Census::of(observed);
    let lacks_streams = observed.queues.len() < stream.topology.routing_keys.len();
    let forming = observed.cluster.filter(|it| !it.are_all_ready && census.running.max(1) < it.replicas);
    match forming {
        Some(cluster) if lacks_streams => {
            let message = format!(
                "{} has {} of its {} nodes running. Weir waits for them all before it makes partitions, so that \
                 each gets its copies: check its pods",
                stream.broker, census.running, cluster.replicas
            );
            Some(Why::new(Reason::WaitingForNodes, message))
        }
        _ => census.lack_of_majority(),
    }
}
