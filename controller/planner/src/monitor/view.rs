//! What the monitor knows of one consumer at one moment.
//!
//! It holds no time of measuring, so it differs from the last view only when there is news.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fmt,
    net::IpAddr,
    sync::Arc,
};

use jiff::{SignedDuration, Timestamp};
use weir_shared::{consumer::LossCause, partition::Refusal, units::Age};

use super::target::{ActiveReader, StartRequest};

/// A partition is behind once its oldest unhandled message is older than this, and is not moving once its offset has
/// stood still for as long.
pub(crate) const BEHIND_AFTER: SignedDuration = SignedDuration::from_secs(30);

/// Whether a message has used three quarters of `max_age`.
pub(crate) fn is_near_age(written_at: Timestamp, max_age: Age, now: Timestamp) -> bool {
    now.duration_since(written_at).as_secs_f64() >= 0.75 * max_age.seconds() as f64
}

/// When `MessagesLost` ends, for a loss at this time. Full hours keep status short, and a loss that goes on costs one write
/// in each.
pub(crate) fn end_of_loss(at: Timestamp) -> Timestamp {
    const HOUR: i64 = 3600;
    Timestamp::from_second((at.as_second() / HOUR + 25) * HOUR).unwrap_or(Timestamp::MAX)
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct View {
    pub subscriptions: Subscriptions,
    /// For each partition in order. The newest may be missing.
    pub partitions: Arc<[Figures]>,
    /// How each start position that was asked for has fared, by the partition's position.
    pub starts: Arc<BTreeMap<u32, StartOutcome>>,
    /// The request that each of those answers.
    pub start_requests: Arc<BTreeMap<u32, StartRequest>>,
    /// The partitions that missed their start, and whose program is seen to have begun at the first message anyway.
    pub begun_at_first: Arc<BTreeSet<u32>>,
    pub names: Names,
    /// When the target's period began, and how many messages were written in it.
    pub written: Option<(Timestamp, u64)>,
}

impl View {
    pub fn figures(&self, position: u32) -> &Figures {
        static NOT_YET: Figures = Figures::Unconfirmed { last: None, cause: None };
        self.partitions.get(position as usize).unwrap_or(&NOT_YET)
    }

    /// A plan that asks for something else must wait for the new answer, as the monitor is about to act on it.
    pub(crate) fn answer_to(&self, position: u32, request: &StartRequest) -> Option<&StartOutcome> {
        self.starts
            .get(&position)
            .filter(|_| self.start_requests.get(&position).is_none_or(|it| it == request))
    }

    /// Gives `trouble` as the cause of whatever has not been found out, and has no cause of its own.
    #[must_use]
    pub fn blaming(self, trouble: &str, partitions: usize) -> Self {
        let blamed = || Cause::Port(trouble.into());
        let explain = |position| match self.figures(position).clone() {
            Figures::Unconfirmed { last, cause: None } => {
                Figures::Unconfirmed { last, cause: Some(blamed()) }
            }
            Figures::Unknown(Cause::Overdue) => Figures::Unknown(blamed()),
            other => other,
        };
        let partitions = (0..).take(partitions).map(explain).collect();
        let subscriptions = match self.subscriptions {
            Subscriptions::Pending | Subscriptions::Overdue => Subscriptions::Failed(trouble.to_owned()),
            other => other,
        };
        Self { subscriptions, partitions, ..self }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Subscriptions {
    #[default]
    Pending,
    /// With the cause and the remedy.
    Failed(String),
    /// No list has come for a minute.
    Overdue,
    /// By stream.
    Listed(Arc<HashMap<String, Vec<Subscription>>>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Subscription {
    pub name: Option<String>,
    pub peer: Option<IpAddr>,
    pub is_active: bool,
    pub lag: Option<u64>,
    pub has_filter: bool,
    /// When it was first seen as it is now.
    pub first_seen: Timestamp,
    /// How far back it may go: it may have been listed before its connection had a name, or have been there at the first
    /// look. Absent if it may be of any age.
    pub earliest: Option<Timestamp>,
}

impl Subscription {
    /// The broker shows nothing of a reader that speaks AMQP 1.0.
    pub(crate) fn is_anonymous(&self) -> bool {
        self.name.is_none() && self.peer.is_none() && self.lag.is_none()
    }
}

/// One partition's figures, and how far they can be trusted.
#[derive(Clone, Debug, PartialEq)]
pub enum Figures {
    Confirmed(Measure),
    /// They are yet to be measured, or the latest poll could not confirm them. They may still be shown, but whatever
    /// depends on them stays as it is.
    Unconfirmed {
        last: Option<Measure>,
        cause: Option<Cause>,
    },
    /// No poll has confirmed them for a minute.
    Unknown(Cause),
}

impl Figures {
    /// What may be acted on.
    pub fn confirmed(&self) -> Option<&Measure> {
        match self {
            Self::Confirmed(measure) => Some(measure),
            Self::Unconfirmed { .. } | Self::Unknown(_) => None,
        }
    }

    /// What may be shown.
    pub fn latest(&self) -> Option<&Measure> {
        match self {
            Self::Confirmed(measure) => Some(measure),
            Self::Unconfirmed { last, .. } => last.as_ref(),
            Self::Unknown(_) => None,
        }
    }

    /// Why there is nothing to show, if that is known.
    pub fn obstacle(&self) -> Option<&Cause> {
        match self {
            Self::Unconfirmed { last: None, cause } => cause.as_ref(),
            Self::Unknown(cause) => Some(cause),
            Self::Confirmed(_) | Self::Unconfirmed { .. } => None,
        }
    }

    pub(crate) fn is_unconfirmed(&self) -> bool {
        matches!(self, Self::Unconfirmed { .. })
    }

    /// Whether nothing is known, and it is too early to say so.
    pub(crate) fn is_pending(&self) -> bool {
        matches!(self, Self::Unconfirmed { last: None, .. })
    }
}

/// Why a partition cannot be measured.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    /// No node can be asked. It holds the cause and the remedy.
    Port(Arc<str>),
    Refused(Refusal),
    /// The polls have not come round to it.
    Overdue,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Port(remedy) => f.write_str(remedy),
            Self::Refused(refusal) => refusal.fmt(f),
            Self::Overdue => f.write_str("the broker answers too slowly: check its load"),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Measure {
    pub stored: Option<u64>,
    /// Retention has dropped every offset before this one.
    pub first_kept: u64,
    pub backlog: Backlog,
    pub pace: Pace,
    /// When a reader was last seen to move the stored offset on.
    pub advanced_at: Option<Timestamp>,
    /// It has had no reader for `stuckAfterSeconds`.
    pub is_unread: bool,
    pub is_near_retention: bool,
    /// Nobody was to read it at the last poll, or since. Retention may drop such an offset at any moment.
    pub was_held: bool,
    /// The latest that this leader has seen.
    pub loss: Option<Loss>,
    pub origin: Origin,
    /// The watch's tenure, if the stored offset has moved in it, or nothing waits now.
    pub proven: Option<ActiveReader>,
    /// Whether it was the former.
    pub has_risen: bool,
    /// Whether a dead letter of that tenure's pod keeps catching up from counting.
    pub has_letter: bool,
}

impl Measure {
    pub fn is_stuck(&self) -> bool {
        matches!(self.pace, Pace::Stuck(_))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Backlog {
    /// No message follows the stored offset.
    #[default]
    Empty,
    Waiting {
        /// The first unhandled offset.
        first: u64,
        /// Exact for a few chunks behind an offset that stands still. Otherwise it is too high by the offsets that any
        /// name has stored among the messages, and too low by at most the last chunk.
        count: u64,
        written_at: Timestamp,
    },
    /// Clients silently drop every message up to the stored offset.
    BeyondTheEnd,
}

impl Backlog {
    pub fn count(self) -> Option<u64> {
        match self {
            Self::Empty => Some(0),
            Self::Waiting { count, .. } => Some(count),
            Self::BeyondTheEnd => None,
        }
    }

    pub fn is_within(self, tolerance: u64) -> bool {
        self.count().is_some_and(|count| count <= tolerance)
    }

    pub fn exceeds(self, tolerance: u64) -> bool {
        self.count().is_some_and(|count| count > tolerance)
    }

    /// When the oldest unhandled message was written.
    pub fn oldest(self) -> Option<Timestamp> {
        match self {
            Self::Waiting { written_at, .. } => Some(written_at),
            Self::Empty | Self::BeyondTheEnd => None,
        }
    }

    pub(crate) fn is_behind(self, tolerance: u64, now: Timestamp) -> bool {
        self.exceeds(tolerance)
            && self.oldest().is_some_and(|oldest| now.duration_since(oldest) > BEHIND_AFTER)
    }
}

/// How the stored offset keeps up. Each time is since when it has stood still.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Pace {
    #[default]
    Fine,
    FallingBehind,
    NotMoving(Timestamp),
    Stuck(Timestamp),
}

impl Pace {
    pub(crate) fn still_since(self) -> Option<Timestamp> {
        match self {
            Self::NotMoving(since) | Self::Stuck(since) => Some(since),
            Self::Fine | Self::FallingBehind => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Loss {
    pub at: Timestamp,
    pub cause: LossCause,
}

/// What a partition tells of whether the program has stored.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Origin {
    /// The offset is at or past a message, and Weir did not put it there. Or the watch says that the program has stored.
    Program,
    /// There has been nothing to store.
    NeverHeldAMessage,
    /// There is no offset, or Weir put it there, or it lies before the first message.
    #[default]
    NotTheProgram,
}

/// Each text is the cause and the remedy.
#[derive(Clone, Debug, PartialEq)]
pub enum StartOutcome {
    /// The name has an offset that Weir has put there, and the majority has it.
    Stored,
    /// It has one of the program's.
    Found,
    /// Nothing says that its offset has gone, or the broker is too old for starts.
    Needless,
    /// One of its pods has begun to read.
    AlreadyRead,
    /// A message lies at offset 0 or 1.
    TooLate,
    Refused(String),
    /// It is tried again.
    Hindered(String),
    /// It has been hindered for as long as a limited wait lasts.
    Overdue(String),
}

impl StartOutcome {
    pub(crate) fn has_offset(&self) -> bool {
        matches!(self, Self::Stored | Self::Found)
    }
}

/// The names under which programs have stored on a new consumer's stream.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Names {
    #[default]
    Pending,
    /// The consumer's own name has an offset.
    Own,
    /// It is empty if they cannot be listed.
    Others(Arc<BTreeMap<String, OtherName>>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct OtherName {
    pub is_read: bool,
    /// It has left a message unhandled for a day.
    pub is_abandoned: bool,
}
