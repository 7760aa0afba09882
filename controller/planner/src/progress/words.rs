//! The reasons and the messages of `Advancing` and `BacklogAtRisk`.

use std::collections::BTreeMap;

use weir_shared::{
    condition::Why,
    consumer::{LossCause, LossRecord},
    fault::{quote, some_of, word},
    reason::Reason,
};

use super::partition::{Partition, State};
use crate::monitor::view::{Backlog, Cause, Pace};

/// What keeps a consumer's subscriptions from telling of its stored offsets.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Oddity {
    OtherName(String),
    Filter,
}

pub(super) fn odd(oddity: &Oddity, consumer_name: &str) -> Why {
    match oddity {
        Oddity::OtherName(other) => Why::new(
            Reason::NameMismatch,
            format!(
                "the pods subscribe as {}, and Weir reads the offsets of {}: have the program use \
                 SUPER_STREAM_CONSUMER_NAME, or create the consumer anew with that consumerName",
                quote(other),
                quote(consumer_name)
            ),
        ),
        Oddity::Filter => Why::new(
            Reason::Filtered,
            "the subscriptions have a filter, so they pass messages by and the stored offsets trail for ever: set \
             progress.enabled: false",
        ),
    }
}

pub(super) fn nothing_stored(consumer_name: &str, is_read: bool) -> Why {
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
pub(super) fn unmeasured(partitions: &[Partition]) -> Option<Why> {
    let mut by_cause = BTreeMap::<_, Vec<_>>::new();
    for partition in partitions {
        if let Some(cause) = &partition.obstacle {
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

pub(super) fn stuck(partitions: &[Partition]) -> Option<Why> {
    let is_beyond =
        |it: &Partition| it.measure.is_some_and(|measure| measure.backlog == Backlog::BeyondTheEnd);
    if let Some(names) = names(partitions, is_beyond) {
        let message = format!(
            "the stored offset on {names} lies beyond the last message, so clients silently drop every message up to \
             it: move it back with `kubectl weir reset-offsets`"
        );
        return Some(Why::new(Reason::Stuck, message));
    }
    let stuck = Vec::from_iter(partitions.iter().filter(|it| it.is_stuck()));
    if stuck.is_empty() {
        return None;
    }
    // This cause comes first, lest someone skip a good message that no handler has been given.
    let unread = names(partitions, |it| it.is_stuck() && it.state == State::NoReader);
    let unread = unread.map(|names| format!("nobody reads {names}; or ")).unwrap_or_default();
    let has_none = stuck.iter().any(|it| it.stored.is_none());
    let start = if has_none { "; or, where none is stored, it started at `next`" } else { "" };
    let message = format!(
        "{unread}a handler hangs or fails; or the program has not stored its last offset{start}: {}{}",
        places(&stuck),
        whose_cause(&stuck)
    );
    Some(Why::new(Reason::Stuck, message))
}

/// By pod, as one hung handler can block all the partitions of its pod. An age would not stay true in status.
fn places(stuck: &[&Partition]) -> String {
    let mut by_pod = BTreeMap::<_, Vec<_>>::new();
    for partition in stuck {
        if let Some(Backlog::Waiting { first, written_at, .. }) = partition.measure.map(|it| it.backlog) {
            let place =
                format!("{} at or after offset {first}, written at {written_at:.0}", word(&partition.name));
            by_pod.entry(partition.pod.as_deref()).or_default().push(place);
        }
    }
    some_of(by_pod.iter().map(|(pod, places)| {
        let who = pod.map_or("the consumer".to_owned(), |pod| format!("pod {pod}"));
        format!("{who} is stuck on {}", some_of(places))
    }))
}

fn whose_cause(stopped: &[&Partition]) -> &'static str {
    if stopped.iter().all(|partition| partition.others_moved) {
        ". Other pods have moved on since"
    } else {
        ". No other pod has moved its offset since, so the cause may be shared, such as a database that is down"
    }
}

/// Nothing, unless a partition is `NotMoving` or `FallingBehind`.
pub(super) fn slow(partitions: &[Partition]) -> Option<Why> {
    let pace = |it: &Partition| it.measure.map(|measure| measure.pace);
    let is_still = |it: &Partition| matches!(pace(it), Some(Pace::NotMoving(_)));
    if let Some(names) = names(partitions, is_still) {
        let still = Vec::from_iter(partitions.iter().filter(|it| is_still(it)));
        let message = format!(
            "messages wait on {names}, and the stored offset has not moved for 30 s{}",
            whose_cause(&still)
        );
        return Some(Why::new(Reason::NotMoving, message));
    }
    let names = names(partitions, |it| pace(it) == Some(Pace::FallingBehind))?;
    let message = format!(
        "the offsets move, but the oldest unhandled message of {names} keeps growing older: make the handler faster, \
         or add pods or partitions"
    );
    Some(Why::new(Reason::FallingBehind, message))
}

pub(super) fn risk(partitions: &[Partition], losses: &[LossRecord]) -> Option<Why> {
    let lost_by = |cause: LossCause| {
        let records = || losses.iter().filter(move |record| record.cause == cause);
        let lost = (0..)
            .zip(partitions)
            .filter(|(position, _)| records().any(|it| it.partitions.0.contains(position)));
        Some(some_of(lost.map(|(_, it)| word(&it.name)))).filter(|names| !names.is_empty())
    };
    let recreated = lost_by(LossCause::Recreated).map(|names| {
        format!(
            "the broker has lost what {names} held, as when a partition is deleted and made anew: any message that \
             was not handled is gone"
        )
    });
    let dropped = lost_by(LossCause::Retention)
        .map(|names| format!("retention has dropped messages of {names} that were not handled"));
    let told = Vec::from_iter(recreated.into_iter().chain(dropped));
    if !told.is_empty() {
        return Some(Why::new(Reason::MessagesLost, told.join("; ")));
    }
    let names = names(partitions, |it| it.is_near_retention == Some(true))?;
    let message = format!(
        "the oldest unhandled message of {names} has used up 75% of what retention keeps: catch up, or raise retention"
    );
    Some(Why::new(Reason::NearRetention, message))
}

fn names(partitions: &[Partition], is_listed: impl Fn(&Partition) -> bool) -> Option<String> {
    let listed = partitions.iter().filter(|it| is_listed(it));
    Some(some_of(listed.map(|it| word(&it.name)))).filter(|names| !names.is_empty())
}
