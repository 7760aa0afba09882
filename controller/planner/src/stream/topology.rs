//! What is missing from a super stream.
//!
//! Each round is read back before the next, because the broker lets a second declaration succeed and keeps the first
//! one's mark. Streams come before bindings, so that a partition is never listed before it runs.

use serde_json::{Map, Value, json};
use weir_shared::{
    naming::OWNER_ARGUMENT,
    stream::{PartitionNaming, Topology},
};

use super::{
    adoption::{mark, unmarked},
    auto, growth,
    inputs::Context,
    layout::{Bound, ORDER_ARGUMENT},
    repair::{RECREATION_ARGUMENT, next_recreation},
    write::Write,
};

pub(crate) const CLUSTER_SIZE_ARGUMENT: &str = "x-initial-cluster-size";

/// The exchange if it is missing, and otherwise the streams that are.
pub(crate) fn declarations(cx: Context) -> Vec<Write> {
    let Context { me, stream, status, observed, .. } = cx;
    if observed.exchange.is_none() {
        let arguments = json!({"x-super-stream": true, OWNER_ARGUMENT: me.to_string()});
        return vec![Write::DeclareExchange { arguments }];
    }
    let common = stream_arguments(cx);
    let declare = |(position, name): (usize, String)| {
        let mut arguments = common.clone();
        if position < status.partitions.len() {
            arguments[RECREATION_ARGUMENT] = json!(next_recreation(status));
        }
        for (name, value) in growth::arguments(cx, position) {
            arguments[name] = value;
        }
        if let Some(count) = auto::added_to(cx, position) {
            arguments[auto::ARGUMENT] = json!(count);
        }
        Write::DeclareStream { name, arguments }
    };
    let partitions = stream.topology.partitions().enumerate();
    partitions.filter(|(_, name)| !observed.queues.contains_key(name)).map(declare).collect()
}

/// An application that declares the partitions too is refused if one has other known arguments than it gives.
fn stream_arguments(cx: Context) -> Value {
    let Context { me, stream, observed, .. } = cx;
    let is_adopted = !unmarked(me, &stream.topology, observed).is_empty();
    let mut arguments = match stream.topology.naming {
        _ if is_adopted => Value::Object(sibling_arguments(cx)),
        PartitionNaming::Index => json!({}),
        PartitionNaming::Key => json!({"x-queue-leader-locator": "balanced"}),
    };
    arguments["x-queue-type"] = json!("stream");
    arguments[OWNER_ARGUMENT] = json!(me.to_string());
    if let Some(size) = stream.initial_cluster_size {
        arguments[CLUSTER_SIZE_ARGUMENT] = json!(size);
    }
    if let Some(bytes) = stream.max_segment_size_bytes {
        arguments["x-stream-max-segment-size-bytes"] = json!(bytes);
    }
    arguments
}

/// Those of the last partition that somebody else made.
fn sibling_arguments(Context { me, stream, observed, .. }: Context) -> Map<String, Value> {
    let siblings = stream.topology.partitions().filter_map(|name| observed.queues.get(&name));
    let sibling = siblings.filter(|queue| mark(&queue.arguments).as_ref() != Some(me)).last();
    let mut arguments = sibling.map(|queue| queue.arguments.clone()).unwrap_or_default();
    for name in [RECREATION_ARGUMENT, auto::ARGUMENT].into_iter().chain(growth::ARGUMENTS) {
        arguments.remove(name);
    }
    arguments
}

/// The streams that Weir has just made, which no producer finds until they are bound. One that has only lost its binding
/// must not wait for the stream port.
pub(crate) fn to_reserve(
    Context { me, stream, status, observed, attempts, .. }: Context,
    bound: &Bound,
) -> Vec<String> {
    if stream.reserve_first_offsets == Some(false) || attempts.has_reserved {
        return Vec::new();
    }
    let is_new = |(position, name): &(usize, String)| {
        let arguments = observed.queues.get(name).map(|queue| &queue.arguments);
        let is_made = arguments.is_some_and(|it| {
            mark(it).as_ref() == Some(me)
                && (*position >= status.partitions.len() || it.contains_key(RECREATION_ARGUMENT))
        });
        is_made && !bound.once.contains(position)
    };
    stream.topology.partitions().enumerate().filter(is_new).map(|(_, name)| name).collect()
}

pub(crate) fn bindings(topology: &Topology, bound: &Bound) -> Vec<Write> {
    let partitions = topology.partitions().zip(topology.routing_keys.iter().cloned()).enumerate();
    let write = |(order, (stream, key)): (usize, (String, String))| {
        let arguments = json!({ORDER_ARGUMENT: order});
        if bound.twice.contains(&order) {
            Some(Write::Unbind { stream, key, arguments })
        } else if bound.once.contains(&order) {
            None
        } else {
            Some(Write::Bind { stream, key, arguments })
        }
    };
    partitions.filter_map(write).collect()
}
