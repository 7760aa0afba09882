//! What a reset is planned from, and what can be decided.

use std::{net::IpAddr, sync::Arc, time::Duration};

use jiff::Timestamp;
use weir_shared::{
    event::Event,
    fault::Fault,
    reset::{OffsetResetStatus, Reset, Target},
};

use crate::{
    broker::offsets::Resolved,
    consumer::input::{Requested, ResetRequest, Snapshot},
};

/// An OffsetReset.
#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    pub name: String,
    pub uid: String,
    pub generation: i64,
    pub version: String,
    pub created_at: Timestamp,
    pub is_deleted: bool,
    pub has_finalizer: bool,
    /// Those of other programs.
    pub other_finalizers: Vec<String>,
    pub spec: Result<Reset, Vec<Fault>>,
    /// Absent if it cannot be read.
    pub status: Option<OffsetResetStatus>,
}

impl Object {
    pub fn consumer(&self) -> Option<&str> {
        self.spec.as_ref().ok().map(|reset| reset.consumer.as_str())
    }

    pub fn has_ended(&self) -> bool {
        self.status.as_ref().is_some_and(|status| status.ending().is_some())
    }

    /// The version that it was created with, unless someone has changed it before the controller saw it.
    pub(super) fn first_version(&self) -> &str {
        self.status.as_ref().and_then(|status| status.first_version.as_deref()).unwrap_or(&self.version)
    }

    /// Orders the resets by their creation. Its time has only whole seconds, and versions are rising numbers.
    pub(super) fn place_in_line(&self) -> (Timestamp, Option<u64>, &str) {
        (self.created_at, self.first_version().parse().ok(), &self.name)
    }

    /// What its consumer must hold for it.
    pub fn request(&self) -> Option<ResetRequest> {
        let reset = self.spec.as_ref().ok().filter(|_| !self.has_ended())?;
        self.status.as_ref()?.consumer_uid.as_ref()?;
        let partitions = reset.routing_keys.clone().map_or(Requested::All, Requested::Keys);
        Some(ResetRequest {
            name: self.name.clone(),
            uid: self.uid.clone(),
            created_at: self.created_at,
            partitions,
        })
    }
}

pub(super) struct Context<'a> {
    pub now: Timestamp,
    /// Read from the API server just now, unless the step is only to wait.
    pub reset: &'a Object,
    pub status: &'a OffsetResetStatus,
    /// The resets of its consumer, which may be old. They only decide the order: the consumer holds for one at a time.
    pub others: &'a [Arc<Object>],
    pub answers: &'a Answers,
    /// How long this controller has been trying to store. Time without a controller must not fail a reset.
    pub tried_for: Duration,
    /// How its last store ended. One that was sent may still have been refused.
    pub last_store: Option<&'a Result<(), String>>,
}

/// Each is asked at most once for a step, and in this order, so that each answer is newer than those before it.
#[derive(Debug, PartialEq)]
pub enum Question {
    /// As the API server has it now.
    Reset,
    /// A fresh snapshot.
    Consumer,
    /// About these partitions.
    Broker(BrokerQuestion, Vec<String>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BrokerQuestion {
    /// The subscriptions under the consumer name.
    Subscribers,
    /// The offsets to store, by the majority's word.
    Targets(Target),
    /// The same for a dry run. It stores nothing to hear the majority, and counts the messages.
    Preview(Target),
    /// The stored offsets, by the majority's word.
    Offsets,
}

/// An error is why the broker cannot tell.
#[derive(Debug, Default)]
pub struct Answers {
    /// The inner is absent if there is no such consumer.
    pub consumer: Option<Option<Snapshot>>,
    pub subscribers: Option<Result<Vec<Subscriber>, String>>,
    pub targets: Option<Result<Vec<Resolved>, String>>,
    pub offsets: Option<Result<Vec<Option<u64>>, String>>,
}

impl Answers {
    pub(super) fn fail(&mut self, question: BrokerQuestion, cause: &str) {
        let cause = cause.to_owned();
        match question {
            BrokerQuestion::Subscribers => self.subscribers = Some(Err(cause)),
            BrokerQuestion::Targets(_) | BrokerQuestion::Preview(_) => self.targets = Some(Err(cause)),
            BrokerQuestion::Offsets => self.offsets = Some(Err(cause)),
        }
    }
}

#[derive(Debug)]
pub struct Subscriber {
    pub partition: String,
    pub peer: Option<IpAddr>,
}

#[derive(Debug, PartialEq)]
pub enum Step {
    /// Writes the status by compare-and-swap. The event is the consumer's.
    Report(Box<OffsetResetStatus>, Option<Event>),
    /// Adds the finalizer, and then writes this status, which holds the offsets to store.
    Record(Box<OffsetResetStatus>),
    /// Stores these offsets on these partitions, under the consumer name.
    Store(Vec<(String, u64)>),
    /// Records the consumer's event, and removes the finalizer.
    RemoveFinalizer(Option<Event>),
    ReportUnreadable,
    /// Status already says what it waits for.
    Wait,
    Rest,
}

/// What cuts the stages short.
pub(super) enum Early {
    Ask(Question),
    Step(Step),
}

impl From<Question> for Early {
    fn from(question: Question) -> Self {
        Self::Ask(question)
    }
}

impl From<Step> for Early {
    fn from(step: Step) -> Self {
        Self::Step(step)
    }
}
