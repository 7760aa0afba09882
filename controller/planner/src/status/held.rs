//! Puts the holds into words.

use weir_shared::{
    condition::Why,
    consumer::Consumer,
    fault::{some_of, word},
    reason::Reason,
    stream::Topology,
};

use crate::{
    slots::{
        hold::{Hold, names},
        holds::{self, Holds},
        start::Starts,
    },
    snapshot::Snapshot,
};

/// The hold that keeps the consumer from being Ready, if there is one. A suspended key is as the spec asks.
pub(crate) fn awaited(
    snapshot: &Snapshot,
    topology: &Topology,
    starts: &Starts,
    holds: &Holds,
) -> Option<Why> {
    match holds::reset_record(snapshot) {
        Some(reset) if holds.has(Hold::Reset) => {
            let names = names(topology, &reset.partitions.0);
            let message = format!("no pod runs on {names} until OffsetReset {} ends", reset.name);
            Some(Why::new(Reason::ResettingOffsets, message))
        }
        _ => holds.has(Hold::StartPosition).then(|| starts.explain(snapshot, topology)),
    }
}

pub(crate) fn suspended_keys(consumer: &Consumer, topology: &Topology) -> Option<String> {
    let suspended = topology.routing_keys.iter().filter(|key| consumer.suspended_routing_keys.contains(*key));
    let keys = some_of(suspended.map(|key| word(key)));
    (!keys.is_empty()).then(|| format!("suspendedRoutingKeys {keys} has no pod"))
}
