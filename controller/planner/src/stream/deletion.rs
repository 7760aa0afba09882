//! What `deletionPolicy: delete` removes, and when the resource lets go. Nothing else in Weir deletes a message.

use std::collections::HashSet;

use weir_shared::{
    condition::Why,
    event::Event,
    fault::{some_of, word},
    object::ObjectKey,
    reason::Reason,
    stream::Topology,
};

use super::{adoption::unmarked, inputs::Observed, nodes::Census, write::Write};

#[derive(Debug, PartialEq)]
pub(crate) enum Deletion {
    Continues(Vec<Write>),
    /// The finalizer stays.
    Waits(Why),
    /// The finalizer goes, whether or not the data has.
    Ends(Event),
}

pub(crate) enum Obstacle {
    InvalidSpec(Why),
    ReferenceGone(Why),
    /// The reference has changed, and leads to a broker without the confirmed partitions.
    OtherBroker,
    BrokerUnusable(Why),
    ReadFailed(Why),
}

/// A deletion waits for what may come back. It does not wait for what is gone, or it would hold up the
/// deletion of its namespace for good.
pub(crate) fn meeting(obstacle: Obstacle) -> Deletion {
    match obstacle {
        Obstacle::InvalidSpec(why) | Obstacle::ReferenceGone(why) => skipped(&why.message),
        Obstacle::OtherBroker => {
            skipped("rabbitmqClusterReference has changed, and now leads to another broker")
        }
        Obstacle::ReadFailed(why) if why.reason == Reason::VhostNotFound => skipped(&why.message),
        Obstacle::ReadFailed(why) | Obstacle::BrokerUnusable(why) => waits(why),
    }
}

/// The next round of deletions, or the end. The policy must have been read after `observed`.
///
/// The exchange goes first, with all its bindings, so that no client ever sees a shorter partition list.
/// The policies go last, so that nothing grows without limit if the deletion is called off.
pub(crate) fn next_round(owner: &ObjectKey, topology: &Topology, observed: &Observed) -> Deletion {
    if let Some(claimant) = observed.claimant().filter(|claimant| *claimant != owner) {
        return skipped(&format!("SuperStream {claimant} has adopted it"));
    }
    let partitions: HashSet<String> = topology.partitions().collect();
    let strangers = observed.bindings.iter().filter(|binding| !partitions.contains(&binding.destination));
    let mut foreign = unmarked(owner, topology, observed);
    foreign.extend(strangers.map(|binding| format!("the bound {}", word(&binding.destination))));
    if !foreign.is_empty() {
        return skipped(&format!("{} was not made by this SuperStream", some_of(foreign)));
    }
    let writes: Vec<Write> = if observed.exchange.is_some() {
        vec![Write::DeleteExchange]
    } else if !observed.queues.is_empty() {
        observed.queues.keys().cloned().map(Write::DeleteStream).collect()
    } else {
        let policies = observed.policies.iter().flatten().flatten();
        policies.map(|policy| Write::DeletePolicy(policy.name.clone())).collect()
    };
    if writes.is_empty() {
        if let Some(why) = Census::of(observed).lack_of_majority() {
            return waits(why);
        }
        let message = "the super stream and its messages were deleted from the broker";
        return Deletion::Ends(Event::normal(Reason::Deleted, message));
    }
    Deletion::Continues(writes)
}

/// For a deletion that was under way when its policy was changed.
pub(crate) fn called_off() -> Event {
    skipped_event("deletionPolicy was changed to retain")
}

fn skipped(cause: &str) -> Deletion {
    Deletion::Ends(skipped_event(cause))
}

fn skipped_event(cause: &str) -> Event {
    let message = format!("the super stream stays on the broker, with its messages: {cause}");
    Event::warning(Reason::DeletionSkipped, message)
}

fn waits(why: Why) -> Deletion {
    let message =
        format!("deletion waits; set deletionPolicy: retain to let go and keep the data. {}", why.message);
    Deletion::Waits(Why::new(why.reason, message))
}
