//! Whether messages are being handled: each partition's state, and the conditions `Advancing` and `BacklogAtRisk`.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::Timestamp;
use weir_shared::{
    condition::Why,
    consumer::{AwaitedParent, Consumer, SuperStreamConsumerStatus},
    fault::{quote, some_of, word},
    reason::Reason,
    stream::Topology,
};

use super::{
    offsets::{Backlog, Measure, Offsets},
    partition::PartitionState,
};
use crate::slots::hold::Hold;

/// Ordered from the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    NoReader,
    SeveralReaders,
    Stuck,
    Unknown,
    Advancing,
    Held,
    Suspended,
    CaughtUp,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Partition {
    pub routing_key: String,
    pub name: String,
    pub pod: Option<String>,
    pub state: State,
    /// Absent if the broker cannot tell, or nobody should read.
    pub readers: Option<usize>,
    /// From the stored offset where that can be judged, and otherwise the next.
    pub lag: Option<u64>,
    /// What the broker has yet to deliver to the reader.
    pub undelivered: Option<u64>,
    /// Absent unless the offsets can be judged.
    pub measure: Option<Measure>,
    /// It answers, and has had no reader for `stuckAfterSeconds`. That takes no stored offset to tell.
    pub is_unread: bool,
    /// While it is held at a barrier that has been recorded.
    pub waits_for: Option<AwaitedParent>,
}

impl Partition {
    pub fn oldest_unhandled_at(&self) -> Option<Timestamp> {
        match self.measure?.backlog {
            Backlog::Waiting { written_at, .. } => Some(written_at),
            _ => None,
        }
    }

    pub fn is_held(&self) -> bool {
        matches!(self.state, State::Held | State::Suspended)
    }

    pub fn is_stuck(&self) -> bool {
        self.measure.is_some_and(|measure| measure.is_stuck)
    }
}

/// Whether the partitions should be read now.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Duty {
    #[default]
    Reading,
    Asleep,
    Suspended,
}

/// What keeps a consumer's subscriptions from telling of its stored offsets.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Oddity {
    OtherName(String),
    Filter,
}

#[derive(Clone, Debug, Default)]
pub struct Assessment {
    pub partitions: Vec<Partition>,
    pub duty: Duty,
    /// Some partition has yet to be measured, so what was last reported stands.
    pub is_pending: bool,
    /// Messages are read, and no offset is stored.
    pub stores_nothing: bool,
    pub(crate) advancing: Option<(Option<bool>, Why)>,
    pub(crate) risk: Option<Why>,
    pub(crate) with_offsets: BTreeSet<u32>,
}

pub(crate) struct Inputs<'a> {
    pub consumer: &'a Consumer,
    pub topology: &'a Topology,
    pub stored: &'a SuperStreamConsumerStatus,
    pub offsets: &'a Offsets,
    /// Empty if the broker cannot tell.
    pub read: &'a [PartitionState],
    pub oddity: Option<Oddity>,
    /// By position.
    pub held: &'a BTreeMap<u32, Hold>,
    pub duty: Duty,
    pub now: Timestamp,
}

impl Inputs<'_> {
    pub(crate) fn assess(&self) -> Assessment {
        let count = self.topology.routing_keys.len();
        let measures = Vec::from_iter((0..count).map(|index| self.measure(index)));
        let remembered = &self.stored.partitions_with_offsets.0;
        let has_had = |(index, measure): &(u32, &Option<Measure>)| {
            measure.map_or(remembered.contains(index), |it| it.has_had_offset)
        };
        let with_offsets: BTreeSet<u32> =
            (0..).zip(&measures).filter(has_had).map(|(index, _)| index).collect();
        let is_on = self.consumer.progress.is_some() && *self.offsets != Offsets::Off;
        let has_messages = measures.iter().flatten().any(|it| it.backlog.count() > Some(0));
        let is_read = has_messages && self.read.iter().any(|it| it.active_readers > 0);
        let doubt = self.doubt(with_offsets.is_empty(), is_read).filter(|_| is_on);
        let is_judged = is_on && doubt.is_none();

        let read: HashMap<&str, &PartitionState> =
            self.read.iter().map(|it| (it.name.as_str(), it)).collect();
        let named = self.topology.partitions().zip(&measures).enumerate();
        let partitions: Vec<Partition> = named
            .map(|(index, (name, measure))| {
                let found = self.partition(
                    index,
                    read.get(name.as_str()).copied(),
                    name,
                    is_judged.then_some(*measure),
                );
                // A restart cannot cure a program that subscribes under another name.
                let is_unread = self.oddity.is_none()
                    && found.readers == Some(0)
                    && measure.is_some_and(|it| it.is_unread);
                Partition { is_unread, ..found }
            })
            .collect();
        let advancing = match &doubt {
            Some(why) => Some((None, why.clone())),
            None if is_on => self.advancing(&partitions),
            None => None,
        };
        Assessment {
            is_pending: is_on && advancing.is_none(),
            stores_nothing: is_read && doubt.is_some_and(|why| why.reason == Reason::NoStoredOffset),
            risk: risk(&partitions),
            duty: self.duty,
            advancing,
            with_offsets,
            partitions,
        }
    }

    fn hold(&self, index: usize) -> Option<Hold> {
        self.held.get(&index.try_into().ok()?).copied()
    }

    /// A new leader has not seen a partition stand still, but its predecessor has.
    fn measure(&self, index: usize) -> Option<Measure> {
        let mut measure = *self.offsets.measure(index.try_into().ok()?)?;
        let (key, stored) =
            (self.topology.routing_keys.get(index)?, measure.stored.and_then(|it| it.try_into().ok()));
        let mut rows = self.stored.partitions.iter();
        let was_stuck =
            rows.any(|row| row.state == "Stuck" && row.routing_key == *key && row.stored_offset == stored);
        let is_waiting = measure.backlog.count() > self.consumer.progress.map(|it| it.tolerance);
        let should_read = self.duty == Duty::Reading && self.hold(index).is_none();
        measure.is_stuck = should_read && is_waiting && (measure.is_stuck || was_stuck);
        Some(measure)
    }

    /// Why the stored offsets say nothing of this consumer.
    fn doubt(&self, has_none: bool, is_read: bool) -> Option<Why> {
        let name = quote(&self.consumer.consumer_name);
        Some(match (self.offsets, &self.oddity) {
            (Offsets::Off | Offsets::Pending, _) => return None,
            (Offsets::Failed(remedy), _) => Why::new(Reason::StreamPortUnreachable, remedy),
            (_, Some(Oddity::OtherName(other))) => Why::new(
                Reason::NameMismatch,
                format!(
                    "the pods subscribe as {}, and Weir reads the offsets of {name}: have the program use \
                     SUPER_STREAM_CONSUMER_NAME, or create the consumer anew with that consumerName",
                    quote(other)
                ),
            ),
            (_, Some(Oddity::Filter)) => Why::new(
                Reason::Filtered,
                "the subscriptions have a filter, so they pass messages by and the stored offsets trail for ever: set \
                 progress.enabled: false",
            ),
            (Offsets::Taken(measures), None) if has_none && measures.iter().all(Result::is_ok) => {
                let cost = match is_read {
                    true => {
                        ", so each restart may skip or repeat messages: have the program store its offsets, or set progress.enabled: false"
                    }
                    false => " yet",
                };
                Why::new(
                    Reason::NoStoredOffset,
                    format!("{name} has stored no offset on any partition{cost}"),
                )
            }
            (Offsets::Taken(_), None) => return None,
        })
    }

    /// The outer `judged` is absent if the offsets cannot be judged, and the inner if this partition is not measured.
    fn partition(
        &self,
        index: usize,
        read: Option<&PartitionState>,
        name: String,
        judged: Option<Option<Measure>>,
    ) -> Partition {
        let (measure, read) = (judged.flatten(), read.filter(|_| self.duty == Duty::Reading));
        let (readers, undelivered) = (read.map(|it| it.active_readers), read.and_then(|it| it.lag));
        let unhandled = measure.and_then(|it| it.backlog.count());
        let state = match (readers, unhandled) {
            _ if self.duty == Duty::Suspended || self.hold(index) == Some(Hold::SuspendedKey) => {
                State::Suspended
            }
            _ if self.hold(index).is_some() => State::Held,
            (Some(0), _) => State::NoReader,
            (Some(2..), _) => State::SeveralReaders,
            _ if measure.is_some_and(|it| it.is_stuck) => State::Stuck,
            (_, None) => State::Unknown,
            (_, Some(_)) if unhandled <= self.consumer.progress.map(|it| it.tolerance) => State::CaughtUp,
            (_, Some(_)) => State::Advancing,
        };
        let (lag, pod) =
            (if judged.is_some() { unhandled } else { undelivered }, read.and_then(|it| it.pod.clone()));
        let routing_key = self.topology.routing_keys.get(index).cloned().unwrap_or_default();
        Partition {
            routing_key,
            name,
            pod,
            state,
            readers,
            lag,
            undelivered,
            measure,
            is_unread: false,
            waits_for: None,
        }
    }

    /// Nothing, while some partition has yet to be measured.
    fn advancing(&self, partitions: &[Partition]) -> Option<(Option<bool>, Why)> {
        if let Some(message) = beyond_the_end(partitions).or_else(|| stuck(partitions, self.now)) {
            return Some((Some(false), Why::new(Reason::Stuck, message)));
        }
        let Offsets::Taken(measures) = self.offsets else { return None };
        if let Some((partition, Err(cause))) =
            partitions.iter().zip(measures.iter()).find(|(_, it)| it.is_err())
        {
            let message = format!("the offsets of {} cannot be read: {cause}", word(&partition.name));
            return Some((None, Why::new(Reason::StreamPortUnreachable, message)));
        }
        let most = partitions.iter().map(|it| it.lag).collect::<Option<Vec<u64>>>()?.into_iter().max();
        let why = match self.duty {
            _ if most <= self.consumer.progress.map(|it| it.tolerance) => {
                Why::new(Reason::CaughtUp, "every partition is caught up")
            }
            Duty::Suspended => Why::new(Reason::Advancing, "messages wait until the consumer is resumed"),
            Duty::Reading | Duty::Asleep => {
                Why::new(Reason::Advancing, "messages wait, and no partition is stuck")
            }
        };
        Some((Some(true), why))
    }
}

fn names(partitions: &[Partition], is_listed: impl Fn(Measure) -> bool) -> Option<String> {
    let listed = partitions.iter().filter(|it| it.measure.is_some_and(&is_listed));
    Some(some_of(listed.map(|it| word(&it.name)))).filter(|names| !names.is_empty())
}

fn beyond_the_end(partitions: &[Partition]) -> Option<String> {
    let names = names(partitions, |it| it.backlog == Backlog::BeyondTheEnd)?;
    Some(format!(
        "the stored offset on {names} lies beyond the last message, so clients silently drop every message up to it: \
         move it back with `kubectl weir reset-offsets`"
    ))
}

/// By pod, as one hung handler can block all the partitions of its pod.
fn stuck(partitions: &[Partition], now: Timestamp) -> Option<String> {
    let mut by_pod = BTreeMap::<_, Vec<_>>::new();
    for partition in partitions.iter().filter(|it| it.is_stuck()) {
        if let Some(Backlog::Waiting { first, written_at, .. }) = partition.measure.map(|it| it.backlog) {
            let age = jiff::SignedDuration::from_secs(now.duration_since(written_at).as_secs().max(0));
            let place = format!("{} at or after offset {first}, which is {age:#} old", word(&partition.name));
            by_pod.entry(partition.pod.as_deref()).or_default().push(place);
        }
    }
    let has_none =
        partitions.iter().any(|it| it.is_stuck() && it.measure.is_some_and(|it| it.stored.is_none()));
    let start = if has_none { "; or, where none is stored, it started at `next`" } else { "" };
    // This cause comes first, lest someone skip a good message that no handler has been given.
    let unread = partitions.iter().filter(|it| it.is_stuck() && it.state == State::NoReader);
    let unread = match some_of(unread.map(|it| word(&it.name))) {
        names if names.is_empty() => names,
        names => format!("nobody reads {names}; or "),
    };
    let pods = by_pod.iter().map(|(pod, places)| {
        format!(
            "{} is stuck on {}",
            pod.map_or("the consumer".to_owned(), |pod| format!("pod {pod}")),
            some_of(places)
        )
    });
    (!by_pod.is_empty()).then(|| {
        format!(
            "{unread}a handler hangs or fails; or the program has not stored its last offset{start}: {}",
            some_of(pods)
        )
    })
}

fn risk(partitions: &[Partition]) -> Option<Why> {
    if let Some(names) = names(partitions, |it| it.is_lost) {
        let message = format!(
            "retention has dropped messages of {names} that were not handled. The broker deletes the stored offset too, \
             so a client that starts at `next` would skip the rest"
        );
        return Some(Why::new(Reason::MessagesLost, message));
    }
    let names = names(partitions, |it| it.is_near_retention)?;
    let message = format!(
        "the oldest unhandled message of {names} has used up 75% of what retention keeps: catch up, or raise retention"
    );
    Some(Why::new(Reason::NearRetention, message))
}
