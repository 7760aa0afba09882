//! A consumer and all that is around it, at one moment.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use weir_shared::{
    condition::Why,
    consumer::{Consumer, Source, SuperStreamConsumerStatus, Template},
    fault::Fault,
    object::ObjectKey,
    reason::Reason,
    stream::{AutoGrowth, Barrier, Retention, Topology},
};

use super::objects::{OwnedKind, Pod, Queue, ResetRequest, Revision};
use crate::{
    driver::Observation,
    monitor::{target::Subject, view::View},
};

#[derive(Clone, Debug)]
pub struct Snapshot {
    pub now: Timestamp,
    pub freshness: Freshness,
    pub key: ObjectKey,
    pub uid: String,
    /// The version that a write of the status must find.
    pub version: String,
    pub generation: i64,
    pub is_terminating: bool,
    /// Whether it is being deleted so that what it owns stays.
    pub is_orphaning: bool,
    pub is_suspended: bool,
    pub spec: Result<Consumer, Vec<Fault>>,
    /// A decision takes only the checkpoint from this.
    pub status: SuperStreamConsumerStatus,
    /// The partitions that the broker has confirmed, or why there are none to go by.
    pub topology: Result<Arc<Topology>, Why>,
    /// This consumer's pods, the ownerless ones that bear its name, and those of an earlier consumer of its name.
    pub pods: Vec<Arc<Pod>>,
    /// Oldest first. The last holds the last good spec.
    pub revisions: Vec<Arc<Revision>>,
    pub membership: Membership,
    pub resets: Vec<ResetRequest>,
    /// The value of its annotation `weir.dev/promote`.
    pub promote: Option<String>,
    /// The value of its annotation `weir.dev/skip-barrier`.
    pub skip_barrier: Option<String>,
    /// The digest of each object of `restartOn` that has been asked for, or why there is none.
    pub sources: BTreeMap<Source, Result<String, SourceError>>,
    /// The specs of the budget, the autoscaler and the Service, where this consumer owns one.
    pub owned: BTreeMap<OwnedKind, Value>,
    /// What the broker has last said.
    pub view: View,
    pub stream: StreamFacts,
    pub letters: LetterFacts,
    /// How long lag must stay low before pods are taken away.
    pub stabilization_window: SignedDuration,
    /// What a new pod's sidecar runs. It is in no hash, so an upgrade restarts no pod.
    pub sidecar_image: String,
    /// What keeps the controller itself from doing its work, such as a watch that is down.
    pub obstacle: Option<Why>,
}

impl Snapshot {
    pub(crate) fn pods(&self) -> Pods<'_> {
        Pods { all: &self.pods, owner_uid: &self.uid }
    }

    pub(crate) fn last_good(&self) -> Option<&Template> {
        self.revisions.last().map(|revision| &revision.template)
    }

    /// Whether only sidecars read, even if a release is rolled back. They need no start, and can resume from offset 0.
    pub(crate) fn is_read_by_sidecars(&self) -> bool {
        self.spec.as_ref().is_ok_and(Consumer::has_delivery)
            && self.last_good().is_none_or(|it| it.delivery.is_some())
    }

    /// The SuperStreams that the newest spec and the last good one write dead letters to.
    pub fn letter_stream_names(&self) -> BTreeSet<&str> {
        let templates = self.spec.iter().map(|consumer| &consumer.template).chain(self.last_good());
        templates.filter_map(Template::dead_letter_stream).collect()
    }

    /// What the monitor knows it by. Nothing, unless it has a valid spec and partitions.
    pub fn subject(&self) -> Option<Subject> {
        let consumer = self.spec.as_ref().ok()?;
        Some(Subject {
            consumer: self.key.clone(),
            uid: self.uid.clone(),
            name: consumer.consumer_name.clone(),
            stream: consumer.stream.clone(),
            topology: self.topology.clone().ok()?,
        })
    }
}

impl Observation for Snapshot {
    const READING: &'static str = "read the consumer and what it depends on";

    fn uid(&self) -> &str {
        &self.uid
    }

    fn is_cached(&self) -> bool {
        self.freshness == Freshness::Cached
    }
}

/// What is known of the SuperStream, beside its partitions.
#[derive(Clone, Debug, Default)]
pub struct StreamFacts {
    pub is_ready: bool,
    pub retention: Retention,
    /// From the same version of its status as the partitions.
    pub barriers: Arc<[Barrier]>,
    pub growths: Arc<[AutoGrowth]>,
    /// Its other consumers that have this one's consumer name.
    pub namesakes: Vec<Namesake>,
    /// Their pods, and those that a consumer of that name has left behind. Each comes with its namespace.
    pub namesakes_pods: Vec<(String, Arc<Pod>)>,
    /// Who has each of the names that a new consumer may be the successor of.
    pub name_owners: BTreeMap<String, NameOwner>,
    /// Why Weir may reset no offset under this one's name: it is not allowed, or is shared.
    pub name_obstacle: Option<Why>,
}

impl StreamFacts {
    /// Why Weir may not act under the consumer name at all.
    pub(crate) fn name_refusal(&self) -> Option<&Why> {
        self.name_obstacle.as_ref().filter(|why| why.reason == Reason::NameNotAllowed)
    }
}

/// What is known of its dead letters.
#[derive(Clone, Debug, Default)]
pub struct LetterFacts {
    /// Those of [`Snapshot::letter_stream_names`] that exist.
    pub streams: BTreeMap<String, LetterStream>,
    /// Of those that the newest spec writes to.
    pub view: View,
}

#[derive(Clone, Debug, Default)]
pub struct LetterStream {
    /// Absent until the broker has confirmed it.
    pub topology: Option<Arc<Topology>>,
    pub retention: Retention,
    /// Whether its broker's address differs from that of the stream that is read.
    pub has_other_address: bool,
    /// The consumer that was first to name it, if that has another consumer name or stream.
    pub serves: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Namesake {
    pub key: ObjectKey,
    pub spec: Consumer,
    /// Where neither has a pod: its name is allowed and this one's is not, or else it is the older.
    pub goes_first: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum NameOwner {
    /// A consumer with the same pod specs.
    Twin(ObjectKey),
    OtherConsumer,
    /// No consumer, though the pods of one are still there, or have only just gone.
    Departing,
}

/// How far a snapshot can be trusted.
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

/// A consumer's place among the update groups.
#[derive(Clone, Debug, Default)]
pub struct Membership {
    /// The group that its annotation names.
    pub group: Option<String>,
    /// The queue of that group, and any other that the consumer still stands in.
    pub queues: Vec<Queue>,
    /// The uids of the members of those queues that no longer exist.
    pub departed: BTreeSet<String>,
}

/// The pods that bear a consumer's name.
#[derive(Clone, Copy)]
pub(crate) struct Pods<'a> {
    all: &'a [Arc<Pod>],
    owner_uid: &'a str,
}

impl<'a> Pods<'a> {
    /// Those of an earlier consumer of this name too.
    pub(crate) fn all(self) -> impl Iterator<Item = &'a Pod> {
        self.all.iter().map(Arc::as_ref)
    }

    /// An orphan counts at once, so that a failure to adopt it holds nothing else up.
    pub(crate) fn is_own(self, pod: &Pod) -> bool {
        pod.owner_uid == self.owner_uid || pod.is_orphan()
    }

    pub(crate) fn own(self) -> impl Iterator<Item = &'a Pod> {
        self.all().filter(move |pod| self.is_own(pod))
    }

    pub(crate) fn to_adopt(self) -> Vec<&'a Pod> {
        self.all().filter(|pod| pod.is_orphan() && !pod.is_terminating()).collect()
    }

    pub(crate) fn live(self) -> impl Iterator<Item = &'a Pod> {
        self.own().filter(|pod| pod.is_live())
    }
}

/// Why an object of `restartOn` has no digest.
#[derive(Clone, Debug, Default)]
pub struct SourceError {
    pub message: String,
    /// Whether the API server gave no verdict, so that the next read may well succeed.
    pub is_transient: bool,
}
