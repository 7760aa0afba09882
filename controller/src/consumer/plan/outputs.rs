//! What the former planner returned.

use jiff::Timestamp;
use serde_json::Value;
use weir_planner::{
    objects::{OwnedKind, Pod, Queue},
    progress::{autoscale::StabilizationWindow, partition::PartitionState},
    snapshot::Freshness,
};
use weir_shared::consumer::{PodTemplate, SuperStreamConsumerStatus, Template};

use crate::notice::Notice;

#[deprecated(note = "use `weir_planner::plan::Decision`")]
#[derive(Debug)]
pub enum Decision<'a> {
    Ask(Question<'a>),
    Act(Box<Plan<'a>>),
}

#[deprecated(note = "use `weir_planner::plan::Question`")]
#[derive(Debug)]
pub enum Question<'a> {
    Read(Freshness),
    DryRuns(Vec<Start<'a>>),
    Zones(Vec<&'a str>),
}

#[deprecated(note = "use `weir_planner::plan::Plan`")]
#[derive(Debug, Default)]
pub struct Plan<'a> {
    pub steps: Vec<Step<'a>>,
    pub status: SuperStreamConsumerStatus,
    pub partitions: Vec<PartitionState>,
    pub calm: Option<StabilizationWindow>,
    pub wake_at: Option<Timestamp>,
}

#[deprecated(note = "use `weir_planner::plan::Write`")]
#[derive(Debug, PartialEq)]
pub enum Step<'a> {
    Enqueue(Queue),
    KeepRevision { template: &'a Template, serial: i64 },
    ForgetRevision(&'a str),
    Status(Box<SuperStreamConsumerStatus>, Vec<Notice>),
    Scale { replicas: u32, why: String },
    Stop(Stop<'a>),
    Start(Start<'a>),
    Companion(OwnedKind, Option<Value>),
}

#[deprecated(note = "use `weir_planner::plan::Stop`")]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stop<'a> {
    pub pod: &'a Pod,
    pub cause: Cause,
}

#[deprecated(note = "use `weir_planner::plan::StopCause`")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    Update,
    Finished,
    Surplus,
    WrongPartition,
    Suspend,
}

#[deprecated(note = "use `weir_planner::plan::Start`")]
#[derive(Clone, Debug, PartialEq)]
pub struct Start<'a> {
    pub number: u32,
    pub template: PodTemplate<'a>,
}
