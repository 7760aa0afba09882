//! Whose a super stream is. Weir marks each part that it makes, and takes over any other only under `adopt`.

use std::collections::{BTreeSet, HashSet};

use serde_json::{Map, Value};
use weir_shared::{
    condition::Why,
    event::Event,
    fault::{some_of, word},
    naming::{OWNER_ARGUMENT, is_dns_label, is_dns_subdomain},
    object::ObjectKey,
    reason::Reason,
    stream::Topology,
};

use super::inputs::{Context, MarkOwner, Observed};

/// The other resources that a mark or the last claim names. A claim outranks the marks, as it was stored while their
/// maker was gone.
pub(crate) fn named(me: &ObjectKey, observed: &Observed) -> BTreeSet<ObjectKey> {
    if observed.claimant() == Some(me) {
        return BTreeSet::new();
    }
    let exchange = observed.exchange.iter().map(|it| &it.arguments);
    let marks = exchange.chain(observed.queues.values().map(|it| &it.arguments)).filter_map(mark);
    marks.chain(observed.claimant().cloned()).filter(|other| other != me).collect()
}

/// Fails if one of those lives, and wants a part.
pub(super) fn check_rivals(Context { stream, others, .. }: Context) -> Result<(), String> {
    let mut rivals = others.named.iter().filter(|(_, owner)| match owner {
        MarkOwner::Gone => false,
        MarkOwner::Unknown => true,
        MarkOwner::Keeps(theirs) => overlap(&stream.topology, theirs),
    });
    let Some((rival, _)) = rivals.next() else { return Ok(()) };
    Err(format!(
        "a part of {} belongs to SuperStream {rival}: delete this one, and use that one or a new one with another name",
        word(&stream.topology.name)
    ))
}

/// `a` with the key `b-c` and `a-b` with the key `c` share a partition, though not a name.
fn overlap(ours: &Topology, theirs: &Topology) -> bool {
    let partitions: HashSet<String> = ours.partitions().collect();
    ours.vhost == theirs.vhost
        && (ours.name == theirs.name || theirs.partitions().any(|it| partitions.contains(&it)))
}

/// Fails if some part is not this resource's, and it was not told to adopt.
pub(super) fn check_marks(Context { me, stream, observed, .. }: Context) -> Result<(), Why> {
    let unmarked = unmarked(me, &stream.topology, observed);
    if stream.adopt || unmarked.is_empty() {
        return Ok(());
    }
    let message = format!(
        "{} already exists on the broker and was not made by this SuperStream: set adopt: true to take it over, \
         or create a SuperStream with another name",
        some_of(unmarked)
    );
    Err(Why::new(Reason::AlreadyExists, message))
}

/// A mistyped name or vhost would otherwise give Ready on new, empty streams, with nothing to show for it.
pub(super) fn nothing_to_adopt(Context { stream, status, observed, .. }: Context) -> Option<Event> {
    let Topology { name, vhost, .. } = &stream.topology;
    let has_a_part = observed.exchange.is_some()
        || stream.topology.partitions().any(|it| observed.queues.contains_key(&it));
    if !stream.adopt || has_a_part || !status.partitions.is_empty() {
        return None;
    }
    let message = format!(
        "adopt is set, but the vhost {} has no super stream {}, so Weir makes a new, empty one; if you meant one that \
         exists, delete this SuperStream, and correct its spec.name, spec.vhost or broker",
        word(vhost),
        word(name)
    );
    Some(Event::warning(Reason::NothingToAdopt, message))
}

pub(crate) fn mark(arguments: &Map<String, Value>) -> Option<ObjectKey> {
    let (namespace, name) = arguments.get(OWNER_ARGUMENT)?.as_str()?.split_once('/')?;
    (is_dns_label(namespace) && is_dns_subdomain(name)).then(|| ObjectKey::new(namespace, name))
}

/// The existing parts that lack `owner`'s mark, each with its kind.
pub(crate) fn unmarked(owner: &ObjectKey, topology: &Topology, observed: &Observed) -> Vec<String> {
    let is_foreign = |arguments| mark(arguments).as_ref() != Some(owner);
    let exchange = observed.exchange.iter().filter(|exchange| is_foreign(&exchange.arguments));
    let queues = topology
        .partitions()
        .filter(|name| observed.queues.get(name).is_some_and(|it| is_foreign(&it.arguments)));
    let exchange = exchange.map(|_| format!("exchange {}", word(&topology.name)));
    exchange.chain(queues.map(|name| format!("stream {}", word(&name)))).collect()
}
