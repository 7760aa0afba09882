//! The condition `Advancing`: whether messages are being handled.

use std::collections::BTreeMap;

use weir_shared::{
    condition::{self, ConditionStatus, ConditionType, Verdict, Why},
    consumer::PartitionState,
    fault::{quote, some_of, word},
    reason::Reason,
};

use super::{
    consuming::{self, sidecars_advice},
    stages::Stages,
};
use crate::{
    consumer::observe::{
        Observed,
        partition::{Duty, Partition, names_of},
        readers::SubscriptionMismatch,
        standstills::Standstills,
    },
    monitor::view::{Backlog, Cause, Origin, Pace},
};

pub(super) struct Progress {
    /// Absent while it is too early to say, or if progress is turned off.
    pub verdict: Option<Verdict>,
    /// Something has yet to be found out, so what was last reported stands.
    pub is_pending: bool,
    pub stores_nothing: bool,
    pub unknown_for: Option<Reason>,
}

pub(super) fn review(stages: &Stages) -> Progress {
    let Stages { cx, observed, .. } = *stages;
    let Observed { partitions, offsets, .. } = observed;
    let mut measures = cx.topology.positions().filter_map(|position| cx.measure(position));
    let has_messages = measures.any(|measure| measure.backlog.exceeds(0));
    let is_read = has_messages && partitions.iter().any(|partition| matches!(partition.readers, Some(1..)));
    let unknown = unknown(stages, is_read);
    let unknown_for = unknown.as_ref().map(|why| why.reason);
    let verdict = match (stuck(stages), unknown, cx.consumer.progress) {
        (Some(why), ..) => Some(Verdict::no(why)),
        (None, Some(why), _) => Some(Verdict::unknown(why)),
        (None, None, Some(progress)) if !offsets.is_any_pending => {
            Some(Verdict::yes(moving(stages, progress.tolerance)))
        }
        (None, None, _) => None,
    };
    let awaits_offsets = cx.consumer.progress.is_some() && verdict.is_none();
    let awaits_readers = consuming::carried_over(stages).is_some()
        && partitions.iter().all(|partition| obstacle(stages, partition).is_none());
    Progress {
        verdict,
        is_pending: awaits_offsets || awaits_readers,
        stores_nothing: is_read && unknown_for == Some(Reason::NoStoredOffset),
        unknown_for,
    }
}

/// Why the stored offsets do not tell of every partition. Nothing, while it is too early to say.
fn unknown(stages: &Stages, is_read: bool) -> Option<Why> {
    let (offsets, name) = (&stages.observed.offsets, &stages.cx.consumer.consumer_name);
    stages.cx.consumer.progress?;
    if let Some(why) = unmeasured(stages) {
        return Some(why);
    }
    match &offsets.mismatch {
        _ if offsets.is_any_pending => None,
        Some(mismatch) => Some(mismatched(mismatch, name)),
        None => (!offsets.tell_of_program).then(|| nothing_stored(name, is_read)),
    }
}

/// Why the partition cannot be measured. A failure waits a minute before it takes the place of a verdict. Where status
/// has none, it is told at once.
fn obstacle<'s>(stages: &Stages<'s>, partition: &Partition) -> Option<&'s Cause> {
    stages.cx.consumer.progress?;
    let figures = stages.cx.figures(partition.position);
    let reported = condition::status(stages.stored_conditions(), ConditionType::Advancing);
    let has_verdict = matches!(reported, Some(ConditionStatus::True | ConditionStatus::False));
    if figures.is_pending() && has_verdict { None } else { figures.obstacle() }
}

/// For a consumer whose every partition is measured, and none stuck.
fn moving(stages: &Stages, tolerance: u64) -> Why {
    let Stages { cx, observed, .. } = *stages;
    if let Some(why) = slow(observed) {
        return why;
    }
    let mut measures = cx.topology.positions().filter_map(|position| cx.measure(position));
    let is_caught_up = measures.all(|measure| measure.backlog.is_within(tolerance));
    let is_unused =
        |position| cx.measure(position).is_some_and(|measure| measure.origin == Origin::NeverHeldAMessage);
    let has_never_held_a_message = cx.topology.positions().all(is_unused);
    match observed.duty {
        _ if !observed.offsets.has_stored || has_never_held_a_message => {
            Why::new(Reason::CaughtUp, "the stream has never held a message")
        }
        _ if is_caught_up => Why::new(Reason::CaughtUp, "every partition is caught up"),
        Duty::Suspended => Why::new(Reason::Advancing, "messages wait until the consumer is resumed"),
        Duty::Reading | Duty::Asleep => {
            Why::new(Reason::Advancing, "messages wait, and no partition is stuck")
        }
    }
}

fn mismatched(mismatch: &SubscriptionMismatch, consumer_name: &str) -> Why {
    match mismatch {
        SubscriptionMismatch::OtherName(other) => Why::new(
            Reason::NameMismatch,
            format!(
                "the pods subscribe as {}, and Weir reads the offsets of {}: have the program use \
                 SUPER_STREAM_CONSUMER_NAME, or create the consumer anew with that consumerName",
                quote(other),
                quote(consumer_name)
            ),
        ),
        SubscriptionMismatch::Filter => Why::new(
            Reason::Filtered,
            "the subscriptions have a filter, so they pass messages by and the stored offsets trail for ever: set \
             progress.enabled: false",
        ),
    }
}

fn nothing_stored(consumer_name: &str, is_read: bool) -> Why {
    let cost = match is_read {
        true => {
            ", so each restart may skip or repeat messages: have the program store its offsets, or set \
             progress.enabled: false"
        }
        false => " yet",
    };
    let message = format!("{} has stored no offset on any partition{cost}", quote(consumer_name));
    Why::new(Reason::NoStoredOffset, message)
}

/// Nothing, unless some partition cannot be measured.
fn unmeasured(stages: &Stages) -> Option<Why> {
    let partitions = &stages.observed.partitions;
    let mut by_cause = BTreeMap::<_, Vec<_>>::new();
    for partition in partitions {
        if let Some(cause) = obstacle(stages, partition) {
            by_cause.entry(cause).or_default().push(word(&partition.name));
        }
    }
    if let (Cause::Port(remedy), names) = by_cause.first_key_value()?
        && names.len() == partitions.len()
    {
        return Some(Why::new(Reason::StreamPortUnreachable, remedy));
    }
    let parts =
        by_cause.iter().map(|(cause, names)| format!("{} cannot be measured: {cause}", some_of(names)));
    Some(Why::new(Reason::Unmeasured, Vec::from_iter(parts).join("; ")))
}

fn stuck(stages: &Stages) -> Option<Why> {
    let Observed { partitions, history, .. } = stages.observed;
    let has_sidecars = stages.cx.snapshot.is_read_by_sidecars();
    let is_beyond = |partition: &Partition| {
        partition.measure.is_some_and(|measure| measure.backlog == Backlog::BeyondTheEnd)
    };
    if let Some(names) = names_of(partitions, is_beyond) {
        let effect = if has_sidecars {
            "the sidecar delivers only new messages"
        } else {
            "clients silently drop every message up to it"
        };
        let message = format!(
            "the stored offset on {names} lies beyond the last message, so {effect}: move it back with `kubectl weir reset-offsets`"
        );
        return Some(Why::new(Reason::Stuck, message));
    }
    let stuck = Vec::from_iter(partitions.iter().filter(|partition| partition.is_stuck()));
    if stuck.is_empty() {
        return None;
    }
    // This cause comes first, lest someone skip a good message that no handler has been given.
    let unread =
        names_of(partitions, |partition| partition.is_stuck() && partition.state == PartitionState::NoReader);
    let unread = unread.map(|names| format!("nobody reads {names}; or ")).unwrap_or_default();
    let (causes, at) = if has_sidecars {
        (format!("the handler fails, hangs or is away; {}", sidecars_advice(stages)), "at")
    } else {
        let has_none = stuck.iter().any(|partition| partition.stored.is_none());
        let start = if has_none { "; or, where none is stored, it started at `next`" } else { "" };
        (
            format!("a handler hangs or fails; or the program has not stored its last offset{start}"),
            "at or after",
        )
    };
    let message =
        format!("{unread}{causes}: {}{}", places(&stuck, at), whose_cause(&stuck, &history.standstills));
    Some(Why::new(Reason::Stuck, message))
}

/// By pod, as one hung handler can block all the partitions of its pod. An age would not stay true in status.
fn places(stuck: &[&Partition], at: &str) -> String {
    let mut by_pod = BTreeMap::<_, Vec<_>>::new();
    for partition in stuck {
        if let Some(Backlog::Waiting { first, written_at, .. }) =
            partition.measure.map(|measure| measure.backlog)
        {
            let place = format!("{} {at} offset {first}, written at {written_at:.0}", word(&partition.name));
            by_pod.entry(partition.pod.as_deref()).or_default().push(place);
        }
    }
    some_of(by_pod.iter().map(|(pod, places)| {
        let who = pod.map_or("the consumer".to_owned(), |pod| format!("pod {pod}"));
        format!("{who} is stuck on {}", some_of(places))
    }))
}

fn whose_cause(stopped: &[&Partition], standstills: &Standstills) -> &'static str {
    if stopped.iter().all(|partition| standstills.have_others_moved(partition)) {
        ". Other pods have moved on since"
    } else {
        ". No other pod has moved its offset since, so the cause may be shared, such as a database that is down"
    }
}

/// Nothing, unless a partition is `NotMoving` or `FallingBehind`.
fn slow(Observed { partitions, history, .. }: &Observed) -> Option<Why> {
    let pace = |partition: &Partition| partition.measure.map(|measure| measure.pace);
    let is_still = |partition: &Partition| matches!(pace(partition), Some(Pace::NotMoving(_)));
    if let Some(names) = names_of(partitions, is_still) {
        let still = Vec::from_iter(partitions.iter().filter(|partition| is_still(partition)));
        let message = format!(
            "messages wait on {names}, and the stored offset has not moved for 30 s{}",
            whose_cause(&still, &history.standstills)
        );
        return Some(Why::new(Reason::NotMoving, message));
    }
    let names = names_of(partitions, |partition| pace(partition) == Some(Pace::FallingBehind))?;
    let message = format!(
        "the offsets move, but the oldest unhandled message of {names} keeps growing older: make the handler faster, \
         or add pods or partitions"
    );
    Some(Why::new(Reason::FallingBehind, message))
}
