//! Status conditions, after the kstatus conventions.

use jiff::Timestamp;
pub use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

use crate::fault::shorten;

pub const READY: &str = "Ready";
pub const RECONCILING: &str = "Reconciling";
pub const STALLED: &str = "Stalled";
pub const SUSPENDED: &str = "Suspended";
pub const CONSUMING: &str = "Consuming";
pub const RETENTION_APPLIED: &str = "RetentionApplied";

/// An event's note holds 1024 bytes, and a condition should fit in one.
const LONGEST_MESSAGE: usize = 1000;

/// A reason for programs, with a message for people.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Why {
    pub reason: &'static str,
    pub message: String,
}

impl Why {
    pub fn new(reason: &'static str, message: impl AsRef<str>) -> Self {
        Self { reason, message: shorten(message.as_ref(), LONGEST_MESSAGE) }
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
            reason: why.reason.to_owned(),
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

/// `now` in whole seconds, as the API server will hand it back.
pub fn stamp(now: Timestamp) -> Time {
    Time(Timestamp::from_second(now.as_second()).unwrap_or(now))
}
