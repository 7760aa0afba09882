//! Promises 1 and 2, checked at each write against what the broker really holds.
//!
//! No controller can allow for what happens between its read and its write, so a write is excused for that.

use serde_json::{Map, Value, json};
use weir_shared::{
    condition::{self, ConditionType},
    event::Event,
    management::Policy,
    naming::OWNER_ARGUMENT,
    reason::Reason,
    stream::SuperStreamStatus,
};

use super::{
    broker::Vhost,
    script::SECRETS,
    world::{Happening, World},
};
use crate::{
    simulation::checked::{Checked, require},
    stream::{deletion::called_off, write::Write},
};

const SIZE_LIMIT: &str = "max-length-bytes";

fn is_ours(arguments: &Map<String, Value>) -> bool {
    arguments.get(OWNER_ARGUMENT).is_some_and(|owner| owner == "ns/s")
}

fn fail(world: &World, checked: Checked) {
    checked.unwrap_or_else(|broken| panic!("seed {}: {broken}", world.seed));
}

/// Before the write is made.
pub(super) fn check_write(world: &mut World, broker: usize, write: &Write) {
    let checked = match write {
        _ if broker != 0 => Err("it wrote to a broker that lacks the messages"),
        Write::DeleteStream(name) | Write::DeleteDeadStream(name) => check_deletion(world, name, write),
        Write::DeleteExchange => require(is_deletion_wanted(world), "the exchange was deleted unasked"),
        Write::PutPolicy(policy) => check_limit(world, policy),
        Write::Bind { stream, arguments, .. } => check_position(world, stream, arguments),
        Write::Unbind { .. } => Err("a partition was unbound"),
        Write::Claim { .. }
        | Write::DeclareExchange { .. }
        | Write::DeclareStream { .. }
        | Write::DeletePolicy(_) => Ok(()),
    };
    world.counts.add(Happening::Adopted, matches!(write, Write::Claim { .. }));
    fail(world, checked);
}

/// An edit is an excuse only if the resource was read after the broker, as the last thing before the write.
fn is_deletion_wanted(world: &World) -> bool {
    let (resource, ledger) = (world.resource.clone().unwrap_or_default(), &world.ledger);
    let is_wanted = resource["metadata"]["deletionTimestamp"].is_string()
        && resource["spec"]["deletionPolicy"] == "delete";
    is_wanted
        || (ledger.broker_read_at < ledger.resource_read_at && ledger.resource_read_at < ledger.edited_at)
}

/// Promise 1.
fn check_deletion(world: &mut World, name: &str, write: &Write) -> Checked {
    let vhost = &world.brokers[0].truth;
    let Some(stream) = vhost.streams.get(name).filter(|stream| stream.made_at < world.ledger.broker_read_at)
    else {
        return Ok(());
    };
    let has_messages = stream.messages > 0;
    require(is_ours(&stream.queue.arguments), "another's stream was deleted")?;
    require(!has_messages || is_deletion_wanted(world), "messages were deleted unasked")?;
    // Promise 2: the partitions after it would move up.
    let is_listed = vhost.partitions().values().any(|partition| *partition == name);
    require(!is_listed, "a stream was deleted while clients list it")?;
    world.counts.add(Happening::MessagesDeleted, has_messages);
    world.counts.add(Happening::MessagesDeletedBesideWrongNode, has_messages && !world.is_every_node_right());
    world.counts.add(Happening::DeadStreamDeleted, matches!(write, Write::DeleteDeadStream(_)));
    Ok(())
}

/// Promise 1, as far as retention goes: no limit is tightened over a backlog.
fn check_limit(world: &mut World, new: &Policy) -> Checked {
    let vhost = &world.brokers[0].truth;
    let limit = |definition: &Map<String, Value>| {
        definition.get(SIZE_LIMIT).and_then(Value::as_u64).unwrap_or(u64::MAX)
    };
    let in_force = vhost.policies.get(&new.name).map_or(u64::MAX, |old| limit(&old.definition));
    let is_tighter = limit(&new.definition) < in_force;
    let ledger = &world.ledger;
    // The limit that a new stream is made with tightens nothing, however many passes the making takes.
    let is_being_made =
        status(world).partitions.is_empty() && vhost.streams.values().all(|it| is_ours(&it.queue.arguments));
    let has_older_messages = !is_being_made
        && vhost.streams.values().any(|stream| stream.messages > 0 && stream.made_at < ledger.pass_began_at);
    let had_backlog =
        world.has_backlog && ledger.backlog_changed_at < ledger.pass_began_at.max(ledger.needs_read_at);
    world.counts.add(Happening::LimitTightened, is_tighter);
    require(!(is_tighter && has_older_messages && had_backlog), "a limit was tightened over a backlog")
}

/// Promise 2.
fn check_position(world: &mut World, stream: &str, arguments: &Value) -> Checked {
    let position = arguments["x-stream-partition-order"].as_u64().unwrap();
    let earlier = *world.ledger.positions.entry(stream.to_owned()).or_insert(position);
    require(earlier == position, "a partition was bound at another position")?;
    let listed = world.brokers[0].truth.partitions();
    let leaves_gap = (0..position).any(|before| !listed.contains_key(&before));
    require(!leaves_gap || world.ledger.has_had_accident, "clients list a partition before its position")
}

pub(super) fn check_status(world: &mut World, new: &SuperStreamStatus) {
    let old = status(world);
    fail(world, require(new.partitions.starts_with(&old.partitions), "status moved or dropped a partition"));
    let says = |type_, reason| condition::reason(&new.conditions, type_) == Some(reason);
    world
        .counts
        .add(Happening::LimitWaited, says(ConditionType::RetentionApplied, Reason::WouldDropUnhandled));
    world.counts.add(Happening::FailureReported, says(ConditionType::Stalled, Reason::Forbidden));
}

pub(super) fn check_event(world: &mut World, event: &Event) {
    let (reason, vhost) = (event.reason, &world.brokers[0].truth);
    let is_gone =
        vhost.streams.is_empty() && !vhost.exchanges.contains_key("s") && !world.ledger.has_had_accident;
    fail(world, require(!(is_gone && *event == called_off()), "it says that messages stay which are gone"));
    let ours =
        world.brokers[0].truth.streams.values().filter(|stream| is_ours(&stream.queue.arguments)).count();
    fail(world, require(reason != Reason::Deleted || ours == 0, "it says Deleted, and partitions remain"));
    for (happening, told) in [
        (Happening::DeletionSkipped, Reason::DeletionSkipped),
        (Happening::PartitionMadeAgain, Reason::PartitionRecreated),
        (Happening::BarrierRecorded, Reason::BarrierRecorded),
        (Happening::MadeWithoutReserving, Reason::OffsetsNotReserved),
    ] {
        world.counts.add(happening, reason == told);
    }
}

/// The other broker would show no readers and no offsets.
pub(super) fn check_monitoring(world: &World, secret: &str) {
    fail(
        world,
        require(secret != SECRETS[2], "the consumers are monitored on a broker that lacks the messages"),
    );
}

pub(super) fn status(world: &World) -> SuperStreamStatus {
    let stored = world.resource.as_ref().map(|resource| resource["status"].clone()).unwrap_or_default();
    serde_json::from_value::<Option<_>>(stored).unwrap().unwrap_or_default()
}

/// Once every fault is repaired, the resource is gone or Ready, unless another's stream stands in its way.
pub(super) fn at_rest(world: &mut World) {
    let Some(resource) = &world.resource else { return };
    let (status, vhost) = (status(world), &world.brokers[0].truth);
    let has_foreign_part = vhost.streams.values().any(|stream| !is_ours(&stream.queue.arguments));
    let expected = if has_foreign_part && resource["spec"]["adopt"] == false {
        Reason::AlreadyExists
    } else {
        Reason::Confirmed
    };
    let is_listed_whole =
        vhost.partitions().into_iter().eq((0..).zip(status.partitions.iter().map(String::as_str)));
    let is_grown = resource["spec"]["partitions"] == status.partitions.len() || status.waits_for_producers();
    let checked = require(resource["metadata"]["deletionTimestamp"].is_null(), "the deletion never ends")
        .and(require(
            condition::reason(&status.conditions, ConditionType::Ready) == Some(expected),
            "it never gets Ready",
        ))
        .and(require(
            expected != Reason::Confirmed || (is_listed_whole && is_grown),
            "it is Ready, and not whole",
        ));
    fail(world, checked);
}

/// All that two runs of one script must agree on. Times, and the numbers of recreations, may differ.
pub(super) fn end_state(world: &World) -> String {
    let (status, vhost @ Vhost { exchanges, streams, policies, .. }) =
        (status(world), &world.brokers[0].truth);
    let streams =
        streams.iter().map(|(name, stream)| (name, is_ours(&stream.queue.arguments), stream.messages));
    let state = json!({
        "exchanges": Vec::from_iter(exchanges.keys()),
        "streams": Vec::from_iter(streams),
        "partitions": vhost.partitions(),
        "policies": Vec::from_iter(policies.values().map(|policy| (&policy.pattern, &policy.definition))),
        "finalizers": world.resource.as_ref().map(|resource| &resource["metadata"]["finalizers"]),
        "confirmed": (&status.partitions, status.ownership, &status.growths),
        "barriers": Vec::from_iter(status.barriers.iter().map(|barrier| (barrier.from, barrier.to, &barrier.last_offsets))),
        "conditions": Vec::from_iter(status.conditions.iter().map(|condition| (&condition.type_, &condition.reason))),
    });
    state.to_string()
}
