//! When to believe bad news.
//!
//! One address stands for several nodes. One that is cut off still answers, from its own old copy, and one that hangs
//! holds up the others for a minute. So bad news is asked for again on new connections, and some is given time to pass.

use std::time::Duration;

use weir_shared::{
    condition::{self, ConditionStatus, ConditionType::Ready, Why},
    management::{Error, Nodes, Queue},
    reason::Reason,
    stream::SuperStreamStatus,
};

use super::{inputs::Observed, nodes::Census};

/// Of three nodes picked at random, all would be the same wrong one once in 6,000 times.
const MAX_LOOKS: u8 = 8;
/// A cluster gives a hung node up within 75 s, and then elects new leaders.
const HUNG_NODE_TIMEOUT: Duration = Duration::from_secs(120);
const START_TIMEOUT: Duration = Duration::from_secs(10);
/// A broker that answers no call for this long is not down by just one node.
pub(crate) const SILENCE_TIMEOUT: Duration = Duration::from_secs(40);

pub(crate) type Look = Result<Observed, Error>;

/// Whether a look says that something which status has confirmed is missing or down, or that the broker fails.
pub(crate) fn is_bad_news(look: &Look, status: &SuperStreamStatus) -> bool {
    let observed = match look {
        Ok(observed) => observed,
        Err(Error::TimedOut(_)) => return false,
        Err(_) => return condition::status(&status.conditions, Ready) != Some(ConditionStatus::False),
    };
    let lacks_a_binding = observed.bindings.len() < status.partitions.len();
    // A partition with no members may be deleted, so that news is never old.
    let is_known = condition::reason(&status.conditions, Ready) == Some(Reason::PartitionDown);
    let is_news = |queue: &Queue| {
        !queue.is_running() && !awaits_a_leader(queue) && (!is_known || queue.members.is_empty())
    };
    (!status.partitions.is_empty() && (lacks_a_binding || lacks_a_part(observed, status)))
        || observed.queues.values().any(is_news)
}

/// Whether a look could end a deletion, or hide something that forbids it.
pub(crate) fn is_partial(look: &Look, status: &SuperStreamStatus) -> bool {
    match look {
        Ok(observed) => lacks_a_part(observed, status),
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

/// Further looks that have all brought the same bad news.
pub(crate) struct Inquiry {
    best: Look,
    looks: u8,
}

impl Inquiry {
    pub(crate) fn after(first: Look) -> Self {
        Self { best: first, looks: 0 }
    }

    pub(crate) fn add(&mut self, look: Look) {
        self.looks += 1;
        // The node that sees the most others knows best. One that has just rejoined may still lack streams, and a
        // deletion must not end on its word.
        let weight = |look: &Look| look.as_ref().ok().map(|it| (Census::of(it).running, it.queues.len()));
        if self.looks == 1 || weight(&look) >= weight(&self.best) {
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

/// A trouble that may pass by itself.
#[derive(Debug, PartialEq)]
pub(crate) struct Hiccup {
    pub kind: HiccupKind,
    pub why: Why,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum HiccupKind {
    /// A new partition has yet to run.
    Starting,
    /// A partition has most of its copies, but no leader.
    Election,
    /// A call got no answer.
    Timeout,
    /// Only a person or a returning node will cure it.
    Lasting,
}

impl HiccupKind {
    /// `is_ready` tells whether status says so of the present spec, and `is_answering` whether the broker has
    /// answered any call within [`SILENCE_TIMEOUT`].
    pub(crate) fn is_news(self, lasted: Duration, is_ready: bool, is_answering: bool) -> bool {
        let patience = match self {
            Self::Starting => START_TIMEOUT,
            Self::Timeout if is_ready && !is_answering => SILENCE_TIMEOUT,
            Self::Election | Self::Timeout if is_ready => HUNG_NODE_TIMEOUT,
            Self::Election | Self::Timeout | Self::Lasting => Duration::ZERO,
        };
        lasted >= patience
    }
}
