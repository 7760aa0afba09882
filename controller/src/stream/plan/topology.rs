//! What is missing from a super stream, and what contradicts its spec.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};
use weir_broker::Binding;
use weir_shared::{
    fault::{quote, word},
    naming::OWNER_ARGUMENT,
    object::Address,
    stream::{Stream, Topology},
};

use super::{observed::Observed, write::Write};

const ORDER_ARGUMENT: &str = "x-stream-partition-order";

/// The next round of writes; none when the super stream is whole.
///
/// Each round is read back before the next, because the broker lets a second declaration succeed and keeps
/// the first one's mark. Streams come before bindings, so that a partition is never listed before it exists.
pub fn next_round(
    owner: &Address,
    stream: &Stream,
    observed: &Observed,
    bound: &HashSet<usize>,
) -> Vec<Write> {
    let topology = &stream.topology;
    if observed.exchange.is_none() {
        let arguments = json!({"x-super-stream": true, OWNER_ARGUMENT: owner.to_string()});
        return vec![Write::DeclareExchange { arguments }];
    }
    let missing = topology.partitions().filter(|name| !observed.queues.contains_key(name));
    let streams: Vec<_> = missing
        .map(|name| Write::DeclareStream { name, arguments: stream_arguments(owner, stream) })
        .collect();
    if !streams.is_empty() {
        return streams;
    }
    let unbound = topology
        .partitions()
        .zip(&topology.routing_keys)
        .enumerate()
        .filter(|(order, _)| !bound.contains(order));
    unbound
        .map(|(order, (stream, key))| Write::Bind {
            stream,
            key: key.clone(),
            arguments: json!({ORDER_ARGUMENT: order}),
        })
        .collect()
}

fn stream_arguments(owner: &Address, stream: &Stream) -> Value {
    let mut arguments = json!({"x-queue-type": "stream", "x-queue-leader-locator": "balanced", OWNER_ARGUMENT: owner.to_string()});
    if let Some(size) = stream.initial_cluster_size {
        arguments["x-initial-cluster-size"] = json!(size);
    }
    if let Some(bytes) = stream.max_segment_size_bytes {
        arguments["x-stream-max-segment-size-bytes"] = json!(bytes);
    }
    arguments
}

/// The positions of the partitions that are bound, or what stands in the way.
pub fn bound_positions(topology: &Topology, observed: &Observed) -> Result<HashSet<usize>, String> {
    let name = word(&topology.name);
    if observed.exchange.as_ref().is_some_and(|exchange| exchange.r#type != "direct" || !exchange.durable) {
        return Err(format!(
            "exchange {name} is not a durable direct exchange: remove it, or use another name"
        ));
    }
    let is_other_type =
        |name: &String| observed.queues.get(name).is_some_and(|queue| queue.r#type != "stream");
    if let Some(queue) = topology.partitions().find(is_other_type) {
        return Err(format!("{} is a queue and not a stream: remove it, or use another name", word(&queue)));
    }
    let positions: HashMap<String, usize> = topology.partitions().zip(0..).collect();
    let mut bound = HashSet::new();
    for binding in &observed.bindings {
        let position = positions.get(&binding.destination).copied().filter(|position| {
            binding.destination_type == "queue"
                && topology.routing_keys.get(*position) == Some(&binding.routing_key)
                && order(binding) == Some(*position)
        });
        if !position.is_some_and(|position| bound.insert(position)) {
            let (destination, key) = (word(&binding.destination), quote(&binding.routing_key));
            let order = order(binding).map_or("no order".to_owned(), |order| format!("order {order}"));
            return Err(format!(
                "exchange {name} has a binding to {destination} with key {key} and {order}, which the spec does not: \
                 remove it, or make routingKeys list the broker's keys in the broker's order"
            ));
        }
    }
    Ok(bound)
}

fn order(binding: &Binding) -> Option<usize> {
    let order = binding.arguments.get(ORDER_ARGUMENT)?;
    order.as_u64().or_else(|| order.as_str()?.parse().ok())?.try_into().ok()
}
