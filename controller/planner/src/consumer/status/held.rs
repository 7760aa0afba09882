//! Puts the holds into words.

use std::collections::{BTreeMap, BTreeSet};

use weir_shared::{
    condition::{self, ConditionType::Stalled, Why},
    consumer::Consumer,
    fault::{quote, some_of, word},
    reason::Reason,
    stream::Topology,
};

use crate::{
    consumer::{
        context::Context,
        input::NameOwner,
        observe::{
            holds::{Hold, Holds, sharing::Rival},
            missed::TOO_LATE,
        },
    },
    monitor::view::StartOutcome,
};

/// The hold that keeps the consumer from being Ready, if there is one. A suspended key is as the spec asks.
pub(super) fn awaited(cx: &Context, holds: &Holds) -> Option<Why> {
    match &holds.reset {
        Some(reset) if holds.has(Hold::Reset) => {
            let names = cx.partition_names(&reset.partitions.0);
            let message = format!("no pod runs on {names} until OffsetReset {} ends", reset.name);
            Some(Why::new(Reason::ResettingOffsets, message))
        }
        _ => successor(cx, holds).or_else(|| shared(cx, holds)).or_else(|| unstarted(cx, &holds.starts.held)),
    }
}

/// Whether only a person can end that hold.
pub(crate) fn is_stalling(why: &Why) -> bool {
    matches!(
        why.reason,
        Reason::StartNotChosen
            | Reason::NameShared
            | Reason::StartNotStored
            | Reason::DeadLetterStreamUnusable
    )
}

fn successor(cx: &Context, holds: &Holds) -> Option<Why> {
    let name = holds.succession.predecessor()?;
    if !holds.has(Hold::StartNotChosen) {
        return None;
    }
    let whose = match cx.snapshot.stream.name_owners.get(name) {
        Some(NameOwner::Twin(key)) => {
            format!("SuperStreamConsumer {key} has the same pod specs, and has")
        }
        _ => "a consumer that is gone has".to_owned(),
    };
    let message = format!(
        "no pod starts, as this looks like a rename: {} has no offset, while {whose} stored under {1}. To carry on from \
         there, set consumerName: {1}. To handle every message, set startFrom: First; to handle only new ones, End",
        quote(&cx.consumer.consumer_name),
        quote(name)
    );
    Some(Why::new(Reason::StartNotChosen, message))
}

fn shared(cx: &Context, holds: &Holds) -> Option<Why> {
    let held =
        holds.sharing.barred.iter().filter(|(it, _)| holds.partitions.get(it) == Some(&Hold::NameShared));
    let held = BTreeMap::from_iter(held);
    let rivals = BTreeSet::from_iter(held.values()).into_iter().map(|rival| match rival {
        Rival::Pod(key) => format!("pod {key}"),
        Rival::Consumer(key) => format!("SuperStreamConsumer {key}"),
        Rival::Reader => "a program that the broker lists".to_owned(),
    });
    let read = if rivals.len() == 1 { "reads" } else { "read" };
    let message = format!(
        "no pod starts on {} while {} {read} under the consumer name {} too, as both would handle each message. Delete or \
         suspend the other, and this one takes over; or create this one anew with another consumerName",
        cx.partition_names(held.keys().copied()),
        some_of(rivals),
        quote(&cx.consumer.consumer_name)
    );
    (!held.is_empty()).then(|| Why::new(Reason::NameShared, message))
}

fn unstarted(cx: &Context, held: &BTreeSet<u32>) -> Option<Why> {
    let Context { snapshot, consumer, .. } = *cx;
    held.first()?;
    let waits = format!("no pod starts on {} until the start position is stored", cx.partition_names(held));
    let outcomes = || held.iter().filter_map(|position| snapshot.view.starts.get(position));
    let obstacle = held.iter().find_map(|position| snapshot.view.figures(*position).obstacle());
    let hindrance = outcomes().find_map(|outcome| match outcome {
        StartOutcome::Hindered(cause) | StartOutcome::Overdue(cause) | StartOutcome::Refused(cause) => {
            Some(cause.clone())
        }
        _ => None,
    });
    let hindrance = obstacle.map(ToString::to_string).or(hindrance);
    if consumer.start_from.is_none() {
        let cause = hindrance.map(|cause| format!(", for 30 s at most: {cause}")).unwrap_or_default();
        return Some(Why::new(Reason::StoringStart, waits + &cause));
    }
    if outcomes().any(|outcome| *outcome == StartOutcome::TooLate) {
        let message = format!(
            "{waits}, and {TOO_LATE}. Set startFrom: Program if the program starts at `first` by itself, or End to skip \
             the backlog; or move the offset with `kubectl weir reset-offsets`"
        );
        return Some(Why::new(Reason::StartNotStored, message));
    }
    // A new leader begins the wait anew.
    let was_stalled = condition::reason(&snapshot.status.conditions, Stalled) == Some(Reason::StartNotStored);
    let reason = match snapshot.stream.name_refusal() {
        Some(why) => why.reason,
        None if was_stalled || outcomes().any(|it| matches!(it, StartOutcome::Overdue(_))) => {
            Reason::StartNotStored
        }
        None => Reason::StoringStart,
    };
    let hindrance = snapshot.stream.name_refusal().map(|why| why.message.clone()).or(hindrance);
    let cause = hindrance.map(|cause| format!(", or startFrom is Program: {cause}")).unwrap_or_default();
    Some(Why::new(reason, waits + &cause))
}

pub(crate) fn suspended_keys(consumer: &Consumer, topology: &Topology) -> Option<String> {
    let suspended = topology.routing_keys.iter().filter(|key| consumer.suspended_routing_keys.contains(*key));
    let keys = some_of(suspended.map(|key| word(key)));
    (!keys.is_empty()).then(|| format!("suspendedRoutingKeys {keys} has no pod"))
}
