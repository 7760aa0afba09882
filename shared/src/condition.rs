//! Status conditions, after the kstatus conventions.

use jiff::Timestamp;
pub use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{MicroTime, Time};

use crate::{fault::shorten, reason::Reason, text::printable};

pub const READY: &str = "Ready";
pub const RECONCILING: &str = "Reconciling";
pub const STALLED: &str = "Stalled";
pub const SUSPENDED: &str = "Suspended";
pub const CONSUMING: &str = "Consuming";
pub const ADVANCING: &str = "Advancing";
pub const BACKLOG_AT_RISK: &str = "BacklogAtRisk";
pub const COMPLETE: &str = "Complete";
pub const FAILED: &str = "Failed";
pub const RETENTION_APPLIED: &str = "RetentionApplied";
pub const UNDER_REPLICATED: &str = "UnderReplicated";

/// An event's note holds 1024 bytes, and a condition should fit in one.
const MAX_MESSAGE_CHARS: usize = 1000;

/// A reason for programs, with a message for people.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Why {
    pub reason: Reason,
    pub message: String,
}

impl Why {
    /// A message may repeat the words of a broker, a pod or a policy, and `kubectl describe` prints it as it is.
    pub fn new(reason: Reason, message: impl AsRef<str>) -> Self {
        Self { reason, message: shorten(&printable(message.as_ref()), MAX_MESSAGE_CHARS) }
    }
}

/// Builds the next list of conditions, keeping the transition times of those that have not turned.
pub struct Conditions<'a> {
    previous: &'a [Condition],
    generation: i64,
    now: Timestamp,
    next: Vec<Condition>,
}

impl<'a> Conditions<'a> {
    pub fn after(previous: &'a [Condition], generation: i64, now: Timestamp) -> Self {
        Self { previous, generation, now, next: Vec::new() }
    }

    /// Adds a condition that is true, false or, for `None`, unknown.
    pub fn set(&mut self, type_: &str, holds: Option<bool>, why: &Why) {
        let status = holds.map_or("Unknown", |holds| if holds { "True" } else { "False" });
        let unturned = find(self.previous, type_).filter(|previous| previous.status == status);
        self.next.push(Condition {
            type_: type_.to_owned(),
            status: status.to_owned(),
            reason: why.reason.as_ref().to_owned(),
            message: why.message.clone(),
            observed_generation: Some(self.generation),
            last_transition_time: unturned.map_or(stamp(self.now), |it| it.last_transition_time.clone()),
        });
    }

    /// Adds a condition that is present only while it is true.
    pub fn raise(&mut self, type_: &str, why: Option<&Why>) {
        if let Some(why) = why {
            self.set(type_, Some(true), why);
        }
    }

    pub fn finish(self) -> Vec<Condition> {
        self.next
    }
}

pub fn find<'a>(conditions: &'a [Condition], type_: &str) -> Option<&'a Condition> {
    conditions.iter().find(|condition| condition.type_ == type_)
}

pub fn is_true(conditions: &[Condition], type_: &str) -> bool {
    find(conditions, type_).is_some_and(|condition| condition.status == "True")
}

/// `previous`, with Ready, Reconciling and Stalled replaced by the news of a stall.
pub fn stalled(previous: &[Condition], why: &Why, generation: i64, now: Timestamp) -> Vec<Condition> {
    let mut conditions = Conditions::after(previous, generation, now);
    conditions.set(READY, Some(false), why);
    conditions.set(STALLED, Some(true), why);
    let others = previous.iter().filter(|it| ![READY, RECONCILING, STALLED].contains(&it.type_.as_str()));
    conditions.finish().into_iter().chain(others.cloned()).collect()
}

/// The conditions that are new, or have another status or reason. Only these are worth an event.
pub fn transitions<'a>(old: &'a [Condition], new: &'a [Condition]) -> impl Iterator<Item = &'a Condition> {
    new.iter().filter(|new| {
        find(old, &new.type_).is_none_or(|old| old.status != new.status || old.reason != new.reason)
    })
}

/// `now` in whole seconds, as the API server will hand it back.
pub fn stamp(now: Timestamp) -> Time {
    Time(Timestamp::from_second(now.as_second()).unwrap_or(now))
}

/// The same with the microseconds, which is all that the API server hands back.
pub fn exact_stamp(moment: Timestamp) -> MicroTime {
    MicroTime(Timestamp::from_microsecond(moment.as_microsecond()).unwrap_or(moment))
}
