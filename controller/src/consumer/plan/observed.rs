//! Everything that the planner knows.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    net::IpAddr,
    sync::Arc,
};

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use weir_shared::{
    condition::Why,
    consumer::{Consumer, SuperStreamConsumerStatus, Template},
    fault::Fault,
    object::Address,
    stream::Topology,
};

use super::Companion;
use crate::readers::Reading;

#[derive(Clone, Debug)]
pub struct Observed {
    pub now: Timestamp,
    pub freshness: Freshness,
    pub address: Address,
    pub uid: String,
    pub generation: i64,
    pub is_terminating: bool,
    pub is_suspended: bool,
    pub group: Option<String>,
    pub spec: Result<Consumer, Vec<Fault>>,
    pub status: SuperStreamConsumerStatus,
    /// The partitions that the broker has confirmed, or why there are none to go by.
    pub topology: Result<Arc<Topology>, Why>,
    /// This consumer's pods, and those of an earlier consumer of its name.
    pub pods: Vec<Arc<Pod>>,
    /// Oldest first. The last holds the last good spec; any other was left by a crash.
    pub revisions: Vec<Arc<Revision>>,
    /// The queue of this consumer's group, and any other that it still stands in.
    pub queues: Vec<Queue>,
    /// The uids of the members of those queues that no longer exist.
    pub departed: BTreeSet<String>,
    /// The specs of the companions that this consumer owns.
    pub companions: BTreeMap<Companion, Value>,
    pub reading: Reading,
    /// How long lag must stay low before pods are taken away.
    pub quiet_window: SignedDuration,
}

impl Observed {
    pub fn own_pods(&self) -> impl Iterator<Item = &Pod> {
        self.pods.iter().map(Arc::as_ref).filter(|pod| pod.owner_uid == self.uid)
    }

    pub fn live_pods(&self) -> impl Iterator<Item = &Pod> {
        self.own_pods().filter(|pod| pod.is_live())
    }

    pub fn last_good(&self) -> Option<&Template> {
        self.revisions.last().map(|revision| &revision.template)
    }
}

/// How far an observation can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Freshness {
    /// Any part may be old. That is enough for a report.
    Cached,
    /// Only the pods may be old, and none that we have created is missing. That is enough to start a pod, and
    /// spares a list, for which the API server waits up to 100 ms until its own cache is current.
    Complete,
    /// Read from the API server just now.
    Fresh,
}

/// What the planner had to ask for, because it costs a call.
#[derive(Debug, Default)]
pub struct Answers {
    /// For each pod number tried, the API server's refusal, if it gave one.
    pub dry_runs: HashMap<u32, Result<(), String>>,
    /// The zone of each node that has one.
    pub zones: Option<HashMap<String, String>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pod {
    pub name: String,
    pub uid: String,
    pub owner_uid: String,
    pub number: u32,
    pub revision: String,
    /// Its partition; for a Balanced pod, a hash of the partition list.
    pub reads: String,
    pub created_at: Timestamp,
    /// For a terminating pod, when its grace period ends.
    pub terminating_until: Option<Timestamp>,
    /// Whether it has Failed or Succeeded.
    pub is_finished: bool,
    pub ready_since: Option<Timestamp>,
    pub node: Option<String>,
    pub addresses: Vec<IpAddr>,
    /// Why it is not Ready, where Kubernetes says.
    pub trouble: Option<String>,
}

impl Pod {
    pub fn is_terminating(&self) -> bool {
        self.terminating_until.is_some()
    }

    pub fn is_live(&self) -> bool {
        !self.is_terminating() && !self.is_finished
    }

    pub fn is_ready(&self) -> bool {
        self.is_live() && self.ready_since.is_some()
    }
}

/// A template that rolled out whole.
#[derive(Clone, Debug, PartialEq)]
pub struct Revision {
    pub owner: String,
    pub name: String,
    pub owner_uid: String,
    pub serial: i64,
    pub template: Template,
}

/// The members of an update group that have a release to roll. The first holds the turn.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Queue {
    pub group: String,
    pub members: Vec<Member>,
    /// The version that a write must find; absent when the queue is not stored.
    pub version: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub name: String,
    pub uid: String,
}
