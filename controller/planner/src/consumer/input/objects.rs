//! The objects around a consumer, reduced to what decisions rest on.

use std::net::IpAddr;

use jiff::Timestamp;
use weir_shared::consumer::Template;

/// An object whose changes may change the plans of some consumers in its namespace.
pub trait Dependency {
    /// The names of those consumers. Each is planned again whenever the object changes.
    fn consumers(&self) -> Vec<&str>;
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pod {
    pub name: String,
    pub uid: String,
    /// Empty if it has lost its owner.
    pub owner_uid: String,
    pub number: u32,
    /// Empty if something has taken the label away.
    pub revision: String,
    /// Its partition; for a Balanced pod, a hash of the partition list. Empty if nothing on the pod tells.
    pub reads: String,
    /// A digest of what `restartOn` listed when it was made. Empty if there was none.
    pub contents: String,
    /// A digest of its stream and its consumer name. Empty if an earlier version made it.
    pub reader: String,
    pub created_at: Timestamp,
    /// When one of its containers was last started again.
    pub restarted_at: Option<Timestamp>,
    /// For a terminating pod, when its grace period ends.
    pub terminating_until: Option<Timestamp>,
    /// Whether it has Failed or Succeeded.
    pub is_finished: bool,
    /// Whether its first container has ended or another has failed, and the kubelet will not start that again.
    /// The others may still run.
    pub has_lost_container: bool,
    pub ready_since: Option<Timestamp>,
    pub node: Option<String>,
    pub addresses: Vec<IpAddr>,
    /// Why it is not Ready, where Kubernetes says.
    pub trouble: Option<String>,
    /// The fields of its spec that the API server did not keep.
    pub dropped_fields: Option<String>,
}

impl Pod {
    pub(crate) fn is_orphan(&self) -> bool {
        self.owner_uid.is_empty()
    }

    /// Whether it reads `reads`, as far as the pod tells.
    pub(crate) fn may_read(&self, reads: &str) -> bool {
        self.reads == reads || self.reads.is_empty()
    }

    /// The same for the digest of a stream and a consumer name.
    pub(crate) fn may_read_as(&self, reader: &str) -> bool {
        self.reader == reader || self.reader.is_empty()
    }

    pub fn is_terminating(&self) -> bool {
        self.terminating_until.is_some()
    }

    pub(crate) fn is_live(&self) -> bool {
        !self.is_terminating() && !self.is_finished
    }

    /// Whether it can never be Ready again, and nobody has deleted it.
    pub(crate) fn has_exited(&self) -> bool {
        !self.is_terminating() && (self.is_finished || self.has_lost_container)
    }

    pub fn is_ready(&self) -> bool {
        self.is_live() && self.ready_since.is_some()
    }

    /// Since when it has been Ready without a restart. A quick one may never show in its readiness.
    pub(crate) fn steady_since(&self) -> Option<Timestamp> {
        self.ready_since.filter(|_| self.is_live()).and(self.ready_since.max(self.restarted_at))
    }
}

/// When the last grace period among these pods ends, if one is still running.
pub(crate) fn end_of_grace<'a>(pods: impl Iterator<Item = &'a Pod>, now: Timestamp) -> Option<Timestamp> {
    pods.filter_map(|pod| pod.terminating_until).max().filter(|end| now < *end)
}

/// A template that rolled out whole.
#[derive(Clone, Debug, PartialEq)]
pub struct Revision {
    pub owner: String,
    pub name: String,
    pub uid: String,
    /// Empty if it has lost its owner.
    pub owner_uid: String,
    pub serial: i64,
    pub template: Template,
    /// Whether the API server lets its metadata be patched, which the garbage collector does to orphan it.
    pub is_patchable: bool,
}

/// The members of an update group that have a rollout under way. The first holds the turn.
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

/// An OffsetReset that has passed its check and has not ended, and so needs partitions held.
#[derive(Clone, Debug, PartialEq)]
pub struct ResetRequest {
    pub name: String,
    pub uid: String,
    pub created_at: Timestamp,
    pub partitions: Requested,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Requested {
    All,
    Keys(Vec<String>),
    /// The reset cannot be read, so it may well be storing.
    AsRecorded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum OwnedKind {
    Budget,
    Autoscaler,
    Service,
}

impl OwnedKind {
    /// Its name in Kubernetes.
    pub fn kind(self) -> &'static str {
        match self {
            Self::Budget => "PodDisruptionBudget",
            Self::Autoscaler => "HorizontalPodAutoscaler",
            Self::Service => "Service",
        }
    }
}

impl Dependency for Pod {
    fn consumers(&self) -> Vec<&str> {
        self.name.rsplit_once('-').map(|(consumer, _)| consumer).into_iter().collect()
    }
}

impl Dependency for Revision {
    fn consumers(&self) -> Vec<&str> {
        vec![&self.owner]
    }
}

impl Dependency for Queue {
    fn consumers(&self) -> Vec<&str> {
        self.members.iter().map(|member| member.name.as_str()).collect()
    }
}
