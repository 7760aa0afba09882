//! Everything that the planner can decide.

use std::{collections::HashMap, fmt, sync::Arc};

use jiff::Timestamp;
use serde_json::Value;
use weir_shared::{
    consumer::{PodTemplate, SuperStreamConsumerStatus, Template},
    event::Event,
};

pub use crate::slots::stop::{Stop, StopCause};
use crate::{
    monitor::target::{Target, Watch},
    objects::{OwnedKind, Pod, Queue},
    progress::{
        advancing::Assessment,
        autoscale::{Scale, StabilizationWindow},
        partition::PartitionState,
    },
    release::phase::Phase,
    requeue::Requeue,
    snapshot::{Freshness, Snapshot},
    state::Refusal,
};

#[derive(Debug)]
pub enum Decision<'a> {
    Ask(Question<'a>),
    Act(Box<Plan<'a>>),
}

/// What the planner must ask for, because it costs a call.
#[derive(Debug)]
pub enum Question<'a> {
    /// The plan changes something, so it must not rest on a cache.
    Read(Freshness),
    DryRuns(Vec<Start<'a>>),
    Zones(Vec<&'a str>),
}

#[derive(Debug, Default)]
pub struct Answers {
    /// For each pod number tried, the API server's refusal, if it gave one.
    pub dry_runs: HashMap<u32, Result<(), Refusal>>,
    /// The zone of each node that has one.
    pub zones: Option<HashMap<String, String>>,
}

#[derive(Debug, Default)]
pub struct Plan<'a> {
    pub writes: Writes<'a>,
    /// The status as it stands, whether or not it is written.
    pub status: SuperStreamConsumerStatus,
    /// Absent for a consumer whose slots are not being filled.
    pub phase: Option<Phase>,
    pub partitions: Vec<PartitionState>,
    pub progress: Assessment,
    /// Absent if no offsets are to be read.
    pub watch: Option<Watch>,
    /// Whether it may be another consumer's successor.
    pub needs_names: bool,
    /// Until then a release waits for the broker's word, so the broker is asked between the polls too.
    pub hurry_until: Option<Timestamp>,
    pub stabilization: Option<StabilizationWindow>,
    pub requeue: Requeue,
}

impl Plan<'_> {
    /// What the monitor is to follow for the consumer of `snapshot`, if anything.
    pub fn target(&self, snapshot: &Snapshot) -> Option<Target> {
        let own_pods = snapshot.pods.iter().filter(|pod| pod.owner_uid == snapshot.uid);
        Some(Target {
            subject: Arc::new(snapshot.subject().filter(|_| !snapshot.is_terminating)?),
            lists_readers: !snapshot.is_suspended,
            needs_names: self.needs_names,
            hurry_until: self.hurry_until,
            addresses: own_pods.flat_map(|pod| pod.addresses.iter().copied()).collect(),
            name_refusal: snapshot.stream.name_refusal().cloned(),
            watch: self.watch.clone(),
        })
    }
}

/// The writes of a plan, which are made in the order of these fields. The controller may die after any.
#[derive(Debug, Default)]
pub struct Writes<'a> {
    /// The pods that have lost their owner.
    pub adoptions: Vec<&'a Pod>,
    /// A turn is used only in a later pass, once it has been read back.
    pub queues: Vec<Queue>,
    /// The names of the ControllerRevisions to delete.
    pub stale_revisions: Vec<&'a str>,
    /// The release ends only in a later pass, once this has been read back.
    pub last_good: Option<LastGood<'a>>,
    /// A status that the stops or the starts rest on. If it fails, nothing further is written.
    pub record: Option<StatusUpdate>,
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
            record,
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
            record.iter().map(Write::Status).collect(),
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
    /// The release emptied the slot.
    Moved,
    /// Something else did, and the slot gets the newest spec.
    Empty,
    /// Something else did during a release, and the slot gets the last good spec.
    AwaitsRelease,
}

impl fmt::Display for StartCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Moved => "the release has moved its slot to the newest spec",
            Self::Empty => "its slot is empty",
            Self::AwaitsRelease => {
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
