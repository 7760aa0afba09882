//! A plan's writes, in an order that is safe to cut short at any point.

use std::fmt;

use serde_json::Value;
use weir_shared::{
    consumer::{PodTemplate, SuperStreamConsumerStatus, Template},
    event::Event,
};

use super::stop::Stop;
use crate::consumer::input::{OwnedKind, Pod, Queue};

/// The writes of a plan, which are made in the order of these fields. The controller may die after any.
#[derive(Debug, Default)]
pub struct Writes<'a> {
    /// The pods that have lost their owner.
    pub adoptions: Vec<&'a Pod>,
    /// A turn is used only in a later pass, once it has been read back.
    pub queues: Vec<Queue>,
    /// The names of the ControllerRevisions to delete.
    pub stale_revisions: Vec<&'a str>,
    /// The rollout ends only in a later pass, once this has been read back.
    pub last_good: Option<LastGood<'a>>,
    /// A status whose checkpoint has a new decision, which the stops and the starts rest on. If it fails, nothing
    /// further is written.
    pub checkpoint: Option<StatusUpdate>,
    pub stops: Vec<Stop<'a>>,
    /// Begun slowly, and given up at the first that the API server rejects.
    pub starts: Vec<Start<'a>>,
    /// A status that only reports, and so need not hold up a start. If it fails, nothing further is written.
    pub report: Option<StatusUpdate>,
    /// The pods whose volume claims are to be made again, if they are missing.
    pub claims: Vec<Start<'a>>,
    pub owned: Vec<OwnedUpdate>,
    pub scale: Option<Scale>,
}

impl Writes<'_> {
    /// The writes of one batch may be made side by side. A batch ends before the next begins.
    pub fn batches(&self) -> impl Iterator<Item = Vec<Write<'_>>> {
        let Self {
            adoptions,
            queues,
            stale_revisions,
            last_good,
            checkpoint,
            stops,
            starts,
            report,
            claims,
            owned,
            scale,
        } = self;
        let batches: [Vec<Write>; 11] = [
            adoptions.iter().copied().map(Write::Adopt).collect(),
            queues.iter().map(Write::Queue).collect(),
            stale_revisions.iter().copied().map(Write::DeleteRevision).collect(),
            last_good.iter().map(Write::SaveRevision).collect(),
            checkpoint.iter().map(Write::Status).collect(),
            stops.iter().map(Write::Stop).collect(),
            starts.iter().map(Write::Start).collect(),
            report.iter().map(Write::Status).collect(),
            claims.iter().map(Write::RestoreClaims).collect(),
            owned.iter().map(Write::Owned).collect(),
            scale.iter().map(Write::Scale).collect(),
        ];
        batches.into_iter().filter(|batch| !batch.is_empty())
    }

    pub fn in_order(&self) -> impl Iterator<Item = Write<'_>> {
        self.batches().flatten()
    }
}

/// One call that changes the cluster.
#[derive(Clone, Copy, Debug)]
pub enum Write<'a> {
    Adopt(&'a Pod),
    /// Stores the queue by compare-and-swap, or deletes it if it is empty.
    Queue(&'a Queue),
    DeleteRevision(&'a str),
    SaveRevision(&'a LastGood<'a>),
    /// By compare-and-swap.
    Status(&'a StatusUpdate),
    /// Deletes the pod by its uid.
    Stop(&'a Stop<'a>),
    Start(&'a Start<'a>),
    RestoreClaims(&'a Start<'a>),
    Owned(&'a OwnedUpdate),
    /// By compare-and-swap, so that it overwrites no edit.
    Scale(&'a Scale),
}

#[derive(Debug, PartialEq)]
pub struct LastGood<'a> {
    pub template: &'a Template,
    pub serial: i64,
    /// Whether it replaces a ControllerRevision that holds the same.
    pub is_copy: bool,
}

#[derive(Debug, PartialEq)]
pub struct StatusUpdate {
    pub status: SuperStreamConsumerStatus,
    /// Recorded once the status is written.
    pub events: Vec<Event>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Start<'a> {
    pub number: u32,
    pub template: PodTemplate<'a>,
    pub cause: StartCause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StartCause {
    /// The rollout emptied the slot.
    Moved,
    /// Something else did, and the slot gets the newest spec.
    Empty,
    /// Something else did during a rollout, and the slot gets the last good spec.
    AwaitsRollout,
}

impl fmt::Display for StartCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Moved => "the release has moved its slot to the newest spec",
            Self::Empty => "its slot is empty",
            Self::AwaitsRollout => {
                "its slot is empty, and keeps the last good spec until the release reaches it"
            }
        })
    }
}

#[derive(Debug, PartialEq)]
pub struct OwnedUpdate {
    pub kind: OwnedKind,
    /// Without one, the object is deleted.
    pub spec: Option<Value>,
}

/// A change of `spec.replicas`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    pub replicas: u32,
    pub cause: ScaleCause,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ScaleCause {
    OutOfBounds,
    LagIsHigh,
    LagHasStayedLow,
    Woken,
}

impl fmt::Display for ScaleCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OutOfBounds => "it was outside the bounds of autoscaling",
            Self::LagIsHigh => "lag is above targetLag",
            Self::LagHasStayedLow => "lag has stayed below targetLag",
            Self::Woken => "there is a message, a release, or no way to tell",
        })
    }
}
