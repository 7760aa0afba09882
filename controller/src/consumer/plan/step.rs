//! Everything that the planner can decide.

use jiff::Timestamp;
use serde_json::Value;
use weir_shared::consumer::{PodTemplate, SuperStreamConsumerStatus, Template};

use super::{Calm, Companion, Freshness, PartitionState, Pod, Queue};
use crate::notice::Notice;

#[derive(Debug)]
pub enum Decision<'a> {
    Ask(Question<'a>),
    Act(Box<Plan<'a>>),
}

#[derive(Debug)]
pub enum Question<'a> {
    /// The plan changes something, so it must not rest on a cache.
    Read(Freshness),
    DryRuns(Vec<Start<'a>>),
    Zones(Vec<&'a str>),
}

#[derive(Debug, Default)]
pub struct Plan<'a> {
    /// In order. The controller may die after any of them.
    pub steps: Vec<Step<'a>>,
    /// The status as it stands, whether or not a step writes it.
    pub status: SuperStreamConsumerStatus,
    pub partitions: Vec<PartitionState>,
    pub calm: Option<Calm>,
    /// When time alone will change the plan.
    pub wake_at: Option<Timestamp>,
}

#[derive(Debug, PartialEq)]
pub enum Step<'a> {
    /// Stores the queue by compare-and-swap, or deletes it if it is empty.
    Enqueue(Queue),
    KeepRevision {
        template: &'a Template,
        serial: i64,
    },
    ForgetRevision(&'a str),
    /// Written by compare-and-swap. If this fails, no later step may be taken.
    Status(Box<SuperStreamConsumerStatus>, Vec<Notice>),
    Scale {
        replicas: u32,
        why: String,
    },
    Stop(Stop<'a>),
    Start(Start<'a>),
    /// Gives the companion this spec, or deletes it.
    Companion(Companion, Option<Value>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stop<'a> {
    pub pod: &'a Pod,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    Update,
    Finished,
    Surplus,
    WrongPartition,
    Suspend,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Start<'a> {
    pub number: u32,
    pub template: PodTemplate<'a>,
}

/// The earliest of the moments, still to come, at which the plan will change.
pub struct Alarm {
    now: Timestamp,
    pub at: Option<Timestamp>,
}

impl Alarm {
    pub fn new(now: Timestamp) -> Self {
        Self { now, at: None }
    }

    /// Whether `moment` has come. If it has not, the alarm rings by then.
    pub fn has_come(&mut self, moment: Timestamp) -> bool {
        if moment > self.now {
            self.at = Some(self.at.map_or(moment, |at| at.min(moment)));
        }
        moment <= self.now
    }

    /// Whether `span` has gone by since `start`.
    pub fn has_passed(&mut self, start: Timestamp, span: jiff::SignedDuration) -> bool {
        self.has_come(start.checked_add(span).unwrap_or(Timestamp::MAX))
    }
}
