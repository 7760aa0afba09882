//! What is missing from a super stream, and whether it is ours to make.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::{Map, Value, json};
use weir_shared::{
    condition::Why,
    fault::{quote, some_of, word},
    naming::{OWNER_ARGUMENT, is_dns_label, is_dns_subdomain},
    object::Address,
    stream::{Stream, Topology},
};

use super::{Observed, Step};
use crate::broker::Binding;

const ORDER_ARGUMENT: &str = "x-stream-partition-order";

/// The next round of writes; none when the super stream is whole.
///
/// Each round is read back before the next, because the broker lets a second declaration succeed and keeps
/// the first one's mark. Streams come before bindings, so that a partition is never listed before it exists.
pub fn topology(owner: &Address, stream: &Stream, observed: &Observed) -> Result<Vec<Step>, Why> {
    let topology = &stream.topology;
    let bound = check_conflicts(topology, observed)
        .map_err(|message| Why::new("Conflict", format!("{message}; Weir changes nothing until then")))?;
    let unmarked = unmarked(owner, topology, observed);
    if !stream.adopt && !unmarked.is_empty() {
        let message = format!(
            "{} already exists on the broker and was not made by this SuperStream: set adopt: true to take it over, \
             or create a SuperStream with another name",
            some_of(unmarked)
        );
        return Err(Why::new("AlreadyExists", message));
    }
    if observed.exchange.is_none() {
        let arguments = json!({"x-super-stream": true, OWNER_ARGUMENT: owner.to_string()});
        return Ok(vec![Step::DeclareExchange { arguments }]);
    }
    let missing = topology.partitions().filter(|name| !observed.queues.contains_key(name));
    let streams: Vec<_> = missing
        .map(|name| Step::DeclareStream { name, arguments: stream_arguments(owner, stream) })
        .collect();
    if !streams.is_empty() {
        return Ok(streams);
    }
    let unbound = topology
        .partitions()
        .zip(&topology.routing_keys)
        .enumerate()
        .filter(|(order, _)| !bound.contains(order));
    Ok(unbound
        .map(|(order, (stream, key))| Step::Bind {
            stream,
            key: key.clone(),
            arguments: json!({ORDER_ARGUMENT: order}),
        })
        .collect())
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
fn check_conflicts(topology: &Topology, observed: &Observed) -> Result<HashSet<usize>, String> {
    let name = word(&topology.name);
    if let Some(rival) = observed.rivals.first() {
        return Err(format!(
            "a part of {name} belongs to SuperStream {rival}: use that one, or another name"
        ));
    }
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

fn mark(arguments: &Map<String, Value>) -> Option<Address> {
    let (namespace, name) = arguments.get(OWNER_ARGUMENT)?.as_str()?.split_once('/')?;
    (is_dns_label(namespace) && is_dns_subdomain(name)).then(|| Address::new(namespace, name))
}

/// The existing parts that lack `owner`'s mark, each with its kind.
pub(super) fn unmarked(owner: &Address, topology: &Topology, observed: &Observed) -> Vec<String> {
    let is_foreign = |arguments| mark(arguments).as_ref() != Some(owner);
    let exchange = observed.exchange.iter().filter(|exchange| is_foreign(&exchange.arguments));
    let queues = topology
        .partitions()
        .filter(|name| observed.queues.get(name).is_some_and(|it| is_foreign(&it.arguments)));
    let exchange = exchange.map(|_| format!("exchange {}", word(&topology.name)));
    exchange.chain(queues.map(|name| format!("stream {}", word(&name)))).collect()
}

/// The other resources whose marks are on the parts.
pub fn foreign_marks(owner: &Address, observed: &Observed) -> BTreeSet<Address> {
    let arguments = observed
        .exchange
        .iter()
        .map(|it| &it.arguments)
        .chain(observed.queues.values().map(|it| &it.arguments));
    arguments.filter_map(mark).filter(|mark| mark != owner).collect()
}
