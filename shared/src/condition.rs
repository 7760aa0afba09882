//! Status conditions, after the kstatus conventions.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
pub use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};

use crate::{fault::shorten, reason::Reason, text::printable};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::AsRefStr, strum::EnumString)]
pub enum ConditionType {
    Ready,
    Reconciling,
    Stalled,
    // A consumer's.
    Suspended,
    Consuming,
    Advancing,
    BacklogAtRisk,
    // An OffsetReset's.
    Complete,
    Failed,
    // A SuperStream's.
    RetentionApplied,
    UnderReplicated,
}

impl ConditionType {
    /// Another program may have added a condition of its own.
    pub fn of(condition: &Condition) -> Option<Self> {
        condition.type_.parse().ok()
    }

    pub fn is_type_of(self, condition: &Condition) -> bool {
        condition.type_ == self.as_ref()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::AsRefStr, strum::EnumString)]
pub enum ConditionStatus {
    True,
    False,
    Unknown,
}

impl ConditionStatus {
    pub fn of(condition: &Condition) -> Self {
        condition.status.parse().unwrap_or(Self::Unknown)
    }
}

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

/// What one condition says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    pub status: ConditionStatus,
    pub why: Why,
}

impl Verdict {
    pub fn yes(why: Why) -> Self {
        Self { status: ConditionStatus::True, why }
    }

    pub fn no(why: Why) -> Self {
        Self { status: ConditionStatus::False, why }
    }

    pub fn unknown(why: Why) -> Self {
        Self { status: ConditionStatus::Unknown, why }
    }

    /// Nothing, if the reason is one that only a later version of Weir has.
    pub fn of(condition: &Condition) -> Option<Self> {
        let why = Why { reason: Reason::of(condition)?, message: condition.message.clone() };
        Some(Self { status: ConditionStatus::of(condition), why })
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

    pub fn set(&mut self, type_: ConditionType, Verdict { status, why }: Verdict) {
        let unturned = find_with(self.previous, type_, status);
        self.next.push(Condition {
            type_: type_.as_ref().to_owned(),
            status: status.as_ref().to_owned(),
            reason: why.reason.as_ref().to_owned(),
            message: why.message,
            observed_generation: Some(self.generation),
            last_transition_time: unturned.map_or(stamp(self.now), |it| it.last_transition_time.clone()),
        });
    }

    /// Adds a condition that is present only while it is true.
    pub fn raise(&mut self, type_: ConditionType, why: Option<Why>) {
        if let Some(why) = why {
            self.set(type_, Verdict::yes(why));
        }
    }

    /// Adds `Stalled`, and with it that the object is not `Ready`.
    pub fn stall(&mut self, why: Why) {
        self.set(ConditionType::Ready, Verdict::no(why.clone()));
        self.set(ConditionType::Stalled, Verdict::yes(why));
    }

    pub fn finish(self) -> Vec<Condition> {
        self.next
    }
}

pub fn find(conditions: &[Condition], type_: ConditionType) -> Option<&Condition> {
    conditions.iter().find(|condition| type_.is_type_of(condition))
}

pub fn find_with(
    conditions: &[Condition],
    type_: ConditionType,
    status: ConditionStatus,
) -> Option<&Condition> {
    find(conditions, type_).filter(|condition| ConditionStatus::of(condition) == status)
}

pub fn status(conditions: &[Condition], type_: ConditionType) -> Option<ConditionStatus> {
    find(conditions, type_).map(ConditionStatus::of)
}

pub fn reason(conditions: &[Condition], type_: ConditionType) -> Option<Reason> {
    Reason::of(find(conditions, type_)?)
}

pub fn is_true(conditions: &[Condition], type_: ConditionType) -> bool {
    status(conditions, type_) == Some(ConditionStatus::True)
}

pub fn is_any_of(condition: &Condition, types: &[ConditionType]) -> bool {
    types.iter().any(|type_| type_.is_type_of(condition))
}

/// `previous`, with Ready, Reconciling and Stalled replaced by the news of a stall.
pub fn stalled(previous: &[Condition], why: &Why, generation: i64, now: Timestamp) -> Vec<Condition> {
    let replaced = [ConditionType::Ready, ConditionType::Reconciling, ConditionType::Stalled];
    let mut conditions = Conditions::after(previous, generation, now);
    conditions.stall(why.clone());
    let others = previous.iter().filter(|condition| !is_any_of(condition, &replaced));
    conditions.finish().into_iter().chain(others.cloned()).collect()
}

/// The conditions that are new, or have another status or reason. Only these are worth an event.
pub fn transitions<'a>(old: &'a [Condition], new: &'a [Condition]) -> impl Iterator<Item = &'a Condition> {
    new.iter().filter(|new| {
        let before = old.iter().find(|old| old.type_ == new.type_);
        before.is_none_or(|old| old.status != new.status || old.reason != new.reason)
    })
}

/// `now` in whole seconds, as the API server will hand it back.
pub fn whole_seconds(now: Timestamp) -> Timestamp {
    Timestamp::from_second(now.as_second()).unwrap_or(now)
}

/// The same, for a field of status.
pub fn stamp(now: Timestamp) -> Time {
    Time(whole_seconds(now))
}

/// The same with the microseconds, which is all that the API server hands back.
pub fn exact_stamp(moment: Timestamp) -> MicroTime {
    MicroTime(Timestamp::from_microsecond(moment.as_microsecond()).unwrap_or(moment))
}
