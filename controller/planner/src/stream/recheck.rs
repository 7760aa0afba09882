//! When to believe bad news.
//!
//! One address stands for several nodes. One that is cut off still answers, from its own old copy, and one that hangs
//! holds up the others for a minute. So bad news is asked for again on new connections.

use weir_shared::{
    management::{Error, Nodes, Queue},
    stream::SuperStreamStatus,
};

use super::{checkpoint, inputs::Observed, nodes::Census};

/// Of three nodes picked at random, all would be the same wrong one once in 6,000 times.
const MAX_LOOKS: u8 = 8;

pub(crate) type Look = Result<Observed, Error>;

/// Whether a look says that something which status has confirmed is missing or down, or that the broker fails.
pub(crate) fn is_bad_news(look: &Look, status: &SuperStreamStatus) -> bool {
    let observed = match look {
        Ok(observed) => observed,
        Err(Error::TimedOut(_)) => return false,
        Err(_) => return !checkpoint::was_in_trouble(status),
    };
    let lacks_a_binding = observed.bindings.len() < status.partitions.len();
    // A partition with no members may be deleted, so that news is never old.
    let is_known = checkpoint::had_partition_down(status);
    let is_news = |queue: &Queue| {
        !queue.is_running() && !awaits_a_leader(queue) && (!is_known || queue.members.is_empty())
    };
    (!status.partitions.is_empty() && (lacks_a_binding || lacks_a_part(observed, status)))
        || observed.queues.values().any(is_news)
}

/// Whether a look could end a deletion, or hide something that forbids it.
///
/// A node that is cut off shows every partition as down, and may still show what has been deleted or replaced.
pub(crate) fn is_partial(look: &Look, status: &SuperStreamStatus) -> bool {
    match look {
        Ok(observed) => lacks_a_part(observed, status) || !observed.queues.values().all(Queue::is_running),
        Err(error) => *error == Error::NotFound,
    }
}

fn lacks_a_part(observed: &Observed, status: &SuperStreamStatus) -> bool {
    observed.exchange.is_none() || status.partitions.iter().any(|name| !observed.queues.contains_key(name))
}

/// A node without a majority may not know the vhost. That says no more than an empty one would.
pub(crate) fn with_nodes(look: Look, nodes: Nodes) -> Look {
    let empty = Observed { nodes: Some(nodes), ..Observed::default() };
    match look {
        Ok(observed) => Ok(Observed { nodes: empty.nodes, ..observed }),
        Err(_) if Census::of(&empty).lack_of_majority().is_some() => Ok(empty),
        Err(error) => Err(error),
    }
}

pub(super) fn awaits_a_leader(queue: &Queue) -> bool {
    !queue.is_running() && queue.online.len() * 2 > queue.members.len()
}

/// A node with a majority knows best, and of those the one that shows the most partitions. One that has just rejoined
/// sees every node and may still lack streams, so a deletion must not end on its word.
fn weight(observed: &Observed) -> (bool, usize, usize) {
    let census = Census::of(observed);
    (census.lack_of_majority().is_none(), observed.queues.len(), census.running)
}

/// Further looks that have all brought the same bad news.
pub(crate) struct Recheck {
    best: Look,
    looks: u8,
}

impl Recheck {
    pub(crate) fn after(first: Look) -> Self {
        Self { best: first, looks: 0 }
    }

    pub(crate) fn add(&mut self, look: Look) {
        self.looks += 1;
        if self.looks == 1 || look.as_ref().ok().map(weight) >= self.best.as_ref().ok().map(weight) {
            self.best = look;
        }
    }

    /// That a node sees all the others settles nothing: one that has just rejoined may not have caught up.
    pub(crate) fn is_settled(&self) -> bool {
        let nodes = self.best.as_ref().ok().and_then(|observed| observed.nodes.as_ref());
        self.looks >= MAX_LOOKS || nodes.is_some_and(|nodes| nodes.members.len() == 1)
    }

    pub(crate) fn finding(self) -> Look {
        self.best
    }
}
