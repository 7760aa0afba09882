//! Whether what the broker holds fits the spec.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use weir_shared::{
    fault::{quote, some_of, word},
    management::Binding,
    stream::{PartitionNaming, Stream, Topology},
};

use super::{adoption::mark, checkpoint, inputs::Context};

pub(super) const ORDER_ARGUMENT: &str = "x-stream-partition-order";

/// Positions among the partitions.
#[derive(Default)]
pub(crate) struct Bound {
    pub once: HashSet<usize>,
    /// An application has bound these too. The broker takes its 32-bit order and Weir's 64-bit one for different
    /// arguments, keeps both bindings, and lists the partition twice.
    pub twice: BTreeSet<usize>,
}

/// The stream with the naming that its bindings show, if its own is still open.
pub(crate) fn as_found(stream: &Stream, bindings: &[Binding]) -> Stream {
    let mut stream = stream.clone();
    if stream.is_naming_open {
        stream.topology.naming = naming_of(&stream.topology.name, bindings);
    }
    stream
}

fn naming_of(super_stream: &str, bindings: &[Binding]) -> PartitionNaming {
    let shown =
        |it: &Binding| PartitionNaming::shown_by(&it.destination, super_stream, order(it)?, &it.routing_key);
    bindings.iter().find_map(shown).unwrap_or_default()
}

fn order(binding: &Binding) -> Option<usize> {
    let order = binding.arguments.get(ORDER_ARGUMENT)?;
    order.as_u64().or_else(|| order.as_str()?.parse().ok())?.try_into().ok()
}

/// The partitions that are bound, or what stands in the way.
pub(super) fn check(cx: Context) -> Result<Bound, String> {
    let Context { stream: Stream { topology, .. }, observed, .. } = cx;
    let (name, way_out) =
        (word(&topology.name), "delete it if nothing needs it, or create a SuperStream with another name");
    if observed.exchange.as_ref().is_some_and(|exchange| exchange.r#type != "direct" || !exchange.durable) {
        return Err(format!("exchange {name} is not a durable direct exchange: {way_out}"));
    }
    let is_other_type =
        |name: &String| observed.queues.get(name).is_some_and(|queue| queue.r#type != "stream");
    if let Some(queue) = topology.partitions().find(is_other_type) {
        return Err(format!("{} is a queue and not a stream: {way_out}", word(&queue)));
    }
    let positions: HashMap<String, usize> = topology.partitions().zip(0..).collect();
    let mut bound = Bound::default();
    for binding in &observed.bindings {
        let position = positions.get(&binding.destination).copied().filter(|position| {
            binding.destination_type == "queue"
                && topology.routing_keys.get(*position) == Some(&binding.routing_key)
                && order(binding) == Some(*position)
        });
        let Some(position) = position else {
            let (destination, key) = (word(&binding.destination), quote(&binding.routing_key));
            let order = order(binding).map_or("no order".to_owned(), |order| format!("order {order}"));
            return Err(format!(
                "exchange {name} has a binding to {destination} with key {key} and {order}, which the spec does not: {}",
                remedy(cx, binding)
            ));
        };
        if !bound.once.insert(position) {
            check_twin(cx, binding)?;
            bound.twice.insert(position);
        }
    }
    Ok(bound)
}

/// A second binding that was there before Weir is part of how producers route, so Weir leaves it to a person.
fn check_twin(
    Context { me, status, observed, attempts, .. }: Context,
    binding: &Binding,
) -> Result<(), String> {
    let queue = observed.queues.get(&binding.destination);
    let is_ours =
        !status.partitions.is_empty() || queue.is_some_and(|it| mark(&it.arguments).as_ref() == Some(me));
    // If Weir's removal did not help, neither binding is its own, and another try would not help either.
    let has_tried = attempts.has_unbound || checkpoint::had_conflict(status);
    if is_ours && !has_tried {
        return Ok(());
    }
    Err(format!(
        "{} is bound twice, so clients list it twice: remove one of the two bindings, and restart the producers. Some \
         hashed keys will then move to another partition",
        word(&binding.destination)
    ))
}

/// Removing a partition's binding would leave its messages unread, so that is advised only for a stray one.
fn remedy(Context { stream, status, observed, .. }: Context, stray: &Binding) -> String {
    let ours = &stream.topology;
    let keys = |keys: &[String]| some_of(keys.iter().map(|key| word(key)));
    match super_stream_of(ours, &observed.bindings) {
        Some(theirs)
            if theirs.routing_keys.starts_with(&ours.routing_keys)
                && ours.partitions().zip(theirs.partitions()).all(|(a, b)| a == b) =>
        {
            let more = &theirs.routing_keys[ours.routing_keys.len()..];
            format!(
                "the broker has {} partitions, so add the keys [{}] to the spec",
                theirs.routing_keys.len(),
                keys(more)
            )
        }
        Some(theirs) if status.partitions.is_empty() => format!(
            "delete this SuperStream, which leaves the data, and create it with adopt: true, partitionNaming: {:?} and \
             the broker's routingKeys: [{}]",
            theirs.naming,
            keys(&theirs.routing_keys)
        ),
        _ if !status.partitions.is_empty() => {
            "clients take every bound stream for a partition, so remove that binding".to_owned()
        }
        _ if order(stray).is_none() => format!(
            "if it leads to a partition, bind that with the argument {ORDER_ARGUMENT} instead. Otherwise remove it"
        ),
        _ => format!(
            "Weir adopts only partitions named <name>-<key> or <name>-<index>, whose {ORDER_ARGUMENT} counts from 0. \
             Correct the bindings, or create a SuperStream with another name"
        ),
    }
}

/// The super stream that the bindings make up, if it is one that Weir could keep.
fn super_stream_of(ours: &Topology, bindings: &[Binding]) -> Option<Topology> {
    let keys: Option<BTreeMap<usize, String>> =
        bindings.iter().map(|it| Some((order(it)?, it.routing_key.clone()))).collect();
    let (routing_keys, naming) = (keys?.into_values().collect(), naming_of(&ours.name, bindings));
    let theirs = Topology { routing_keys, naming, ..ours.clone() };
    let fits =
        |it: &Binding| order(it).and_then(|order| theirs.partition(order)).as_ref() == Some(&it.destination);
    bindings.iter().all(fits).then_some(theirs)
}
