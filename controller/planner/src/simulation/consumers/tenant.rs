//! A simulated consumer, with all that is its own.

use std::{
    collections::{BTreeSet, HashMap},
    net::IpAddr,
    rc::Rc,
    sync::Arc,
};

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use serde_json::{Value, json};
use weir_shared::{
    consumer::{Assignment, Consumer, PodTemplate, SuperStreamConsumerStatus, Template, UpdateProgress},
    digest,
    naming::partition_name,
    object::Subject,
    pod_spec::PodSpec,
    stream::Topology,
};

use super::ledger::Ledger;
use crate::{
    consumer::input::{Dependency, OwnedKind, Pod, Requested, Revision},
    monitor::{Monitor, target::Subject as Followed},
    reset,
};

pub(crate) struct Tenant {
    pub object: Arc<Object>,
    pub pods: Vec<Running>,
    /// The subscriptions of pods that are gone, which the broker has yet to notice.
    pub lingering: Vec<Running>,
    pub revisions: Vec<Arc<Revision>>,
    pub owned: Vec<Arc<Owned>>,
    pub monitor: Monitoring,
    /// The offset that it has stored on each partition.
    pub stored: HashMap<String, u64>,
    pub history: History,
    /// When each pod, by its uid, was last the active reader of a partition.
    pub active_at: HashMap<(String, String), Timestamp>,
    pub resets: Vec<Arc<reset::Object>>,
    pub ledger: Ledger,
    /// When, by the world's counter, something last happened to it that no pass under way can know of.
    pub disturbed_at: u64,
}

/// What has happened under its name, to earlier consumers too.
#[derive(Default)]
pub(crate) struct History {
    /// The partitions that a pod has read.
    pub ever_read: BTreeSet<String>,
    /// The highest offset that has been stored on each partition.
    pub furthest: HashMap<String, u64>,
    /// Whether a pod has stored under the name.
    pub has_program_stored: bool,
    /// The partitions whose offsets retention has dropped, where Weir can know that.
    pub lost_offsets: BTreeSet<String>,
    /// The name that its program has stored under before a rename.
    pub predecessor: Option<String>,
    /// Whether the broker has been silent since the rename.
    pub may_lack_names: bool,
    /// For each child under `Auto`, the offset that its parent must reach.
    pub backlogs: HashMap<u32, u64>,
    /// Each value that `weir.dev/skip-barrier` has had.
    pub skipped: BTreeSet<u32>,
    /// What Weir has stored under its own names, by the name and the partition.
    pub own_stores: HashMap<(String, String), u64>,
    /// What only a leader that is cut off has, under any name.
    pub doomed_stores: HashMap<(String, String), u64>,
}

/// The controller's monitor, with what the checks must know of it.
pub(crate) struct Monitoring {
    pub real: Rc<Mutex<Monitor>>,
    pub subject: Option<Arc<Followed>>,
    /// The world's counter when the snapshot behind the latest plan was taken.
    pub planned_at: u64,
    /// The last message when that plan was made.
    pub planned_message: u64,
    pub fast_poll_until: Option<Timestamp>,
    /// The last message that a full poll has seen.
    pub polled_message: u64,
    /// Whether its last look only sought proofs, or got no answer.
    pub is_between_polls: bool,
    /// The uids of the pods that have had messages waiting or no subscription, from its last poll on.
    pub suspects: BTreeSet<String>,
    /// Since when it has followed this subject without an answer.
    pub blind_since: Option<Timestamp>,
}

impl Default for Monitoring {
    fn default() -> Self {
        Self {
            real: Rc::new(Mutex::new(Monitor::new(SignedDuration::ZERO))),
            subject: None,
            planned_at: 0,
            planned_message: 0,
            fast_poll_until: None,
            polled_message: 0,
            is_between_polls: false,
            suspects: BTreeSet::new(),
            blind_since: None,
        }
    }
}

/// The SuperStreamConsumer itself.
#[derive(Clone)]
pub(crate) struct Object {
    pub name: String,
    pub uid: String,
    /// Changes with every write, as a resource version does.
    pub version: u64,
    pub generation: i64,
    pub written: Arc<Value>,
    pub consumer: Consumer,
    pub group: Option<String>,
    pub promote: Option<String>,
    pub skip_barrier: Option<String>,
    /// The digest of its Secret, if that exists. It is kept here so that a change wakes it, as a resync would.
    pub secret: Option<String>,
    pub status: SuperStreamConsumerStatus,
}

impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        (&self.uid, self.version) == (&other.uid, other.version)
    }
}

#[derive(PartialEq)]
pub(crate) struct Owned {
    pub consumer: String,
    pub owner_uid: String,
    pub kind: OwnedKind,
    pub spec: Value,
}

impl Dependency for Owned {
    fn consumers(&self) -> Vec<&str> {
        vec![&self.consumer]
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Running {
    pub pod: Arc<Pod>,
    /// `good`, `crashing`, `mute`, `idle` or `refused`, a version, and whatever else sets its spec apart.
    pub image: String,
    pub name: String,
    pub partitions: Arc<Vec<String>>,
    pub subscribed_at: Option<Timestamp>,
    pub is_sick: bool,
    /// It is Ready and subscribed, and handles nothing.
    pub is_hung: bool,
}

pub(crate) fn pod_spec(image: &str) -> Value {
    json!({"containers": [{"name": "app", "image": image}]})
}

fn describe(spec: &PodSpec, has_claims: bool) -> String {
    let spec = spec.known_fields();
    let text = |field: &str| spec["containers"][0][field].as_str().unwrap_or_default();
    [text("image"), text("workingDir"), if has_claims { "+disk" } else { "" }].concat()
}

pub(crate) fn image_of(template: &PodTemplate) -> String {
    describe(template.spec, !template.claims.is_empty())
}

/// The image that `template` has for a routing key, or for a Balanced pod.
pub(crate) fn image_for(template: &Template, key: Option<&str>) -> Option<String> {
    let merged = key.and_then(|key| template.merged_specs.get(template.overridden.get(key)?));
    let own = merged.or(key.and_then(|key| template.per_routing_key.get(key)));
    own.or(template.default.as_ref()).map(|spec| describe(spec, !template.claims.is_empty()))
}

/// Each number keeps its address, so a new pod always has the old one's.
pub(crate) fn address(tenant: usize, number: u32) -> IpAddr {
    IpAddr::from([10, 0, tenant as u8, number as u8])
}

fn parse(name: &str, spec: &Value) -> Consumer {
    Consumer::parse(Subject::new("ns", Some(name), spec)).unwrap()
}

impl Tenant {
    pub(crate) fn new(name: &str, uid: u64, written: Value, group: Option<String>) -> Self {
        let object = Object {
            name: name.to_owned(),
            uid: uid.to_string(),
            version: 0,
            generation: 1,
            consumer: parse(name, &written),
            written: Arc::new(written),
            group,
            promote: None,
            skip_barrier: None,
            secret: Some(String::from("first")),
            status: SuperStreamConsumerStatus::default(),
        };
        Self {
            object: Arc::new(object),
            pods: Vec::new(),
            lingering: Vec::new(),
            revisions: Vec::new(),
            owned: Vec::new(),
            monitor: Monitoring::default(),
            stored: HashMap::new(),
            history: History::default(),
            active_at: HashMap::new(),
            resets: Vec::new(),
            ledger: Ledger::default(),
            disturbed_at: 0,
        }
    }

    pub(crate) fn consumer(&self) -> &Consumer {
        &self.object.consumer
    }

    /// The object, for a write that gives it a new version.
    pub(crate) fn write(&mut self) -> &mut Object {
        let object = Arc::make_mut(&mut self.object);
        object.version += 1;
        object
    }

    pub(crate) fn edit(&mut self, patch: &Value) {
        let object = self.write();
        json_patch::merge(Arc::make_mut(&mut object.written), patch);
        object.generation += 1;
        let before = std::mem::replace(&mut object.consumer, parse(&object.name, &object.written));
        let is_stopped = self.object.status.update_progress.as_ref().is_some_and(|it| it.suspended);
        self.ledger.note_edit(&before, &self.object.consumer, is_stopped);
        // An edit that is undone before the controller sees it begins no release, so the recorded moves stand.
        let moved = self.record().map_or(0, |record| record.moved.0.len());
        if let (Some((widest, _)), true) =
            (&mut self.ledger.release, before.template != self.object.consumer.template)
        {
            *widest = moved.max(*widest);
        }
    }

    pub(crate) fn is_balanced(&self) -> bool {
        self.consumer().assignment != Assignment::PerPartition
    }

    /// Each write of the status is checked to hold only what there is a reason for.
    pub(crate) fn is_held(&self, number: u32) -> bool {
        let held = &self.object.status.held_partitions.0;
        if self.is_balanced() { !held.is_empty() } else { held.contains(&number) }
    }

    pub(crate) fn is_suspended(&self, number: u32, topology: &Topology) -> bool {
        self.key_of(number, topology).is_some_and(|key| self.consumer().suspended_routing_keys.contains(key))
    }

    /// Whether a reset asks for the pod of this key. With no key it is a Balanced pod, which every reset asks for.
    pub(crate) fn is_claimed(&self, key: Option<&str>) -> bool {
        let mut claims = self.resets.iter().filter_map(|it| it.request());
        claims.any(|claim| match (&claim.partitions, key) {
            (Requested::Keys(keys), Some(key)) => keys.iter().any(|it| it == key),
            _ => true,
        })
    }

    /// Adds what is stored now to its history.
    pub(crate) fn note_offsets(&mut self) {
        for (partition, stored) in &self.stored {
            let furthest = self.history.furthest.entry(partition.clone()).or_default();
            *furthest = *stored.max(furthest);
        }
    }

    /// Under the consumer name that it has now.
    pub(crate) fn reads(&self, running: &Running, partition: &String) -> bool {
        running.name == self.consumer().consumer_name && running.partitions.contains(partition)
    }

    /// The controller cannot expect a pod whose start it had given up.
    pub(crate) fn is_read(&self, partition: &String) -> bool {
        let is_late = |it: &Running| self.ledger.late_pods.contains(&it.pod.uid);
        let subscribed = self.lingering.iter().filter(|it| it.subscribed_at.is_some());
        subscribed.chain(&self.pods).any(|it| self.reads(it, partition) && !is_late(it))
    }

    /// Those that are not held.
    pub(crate) fn slots(&self, topology: &Topology) -> usize {
        (0..).take(self.all_slots(topology)).filter(|number| !self.is_held(*number)).count()
    }

    pub(crate) fn all_slots(&self, topology: &Topology) -> usize {
        match self.consumer().assignment {
            Assignment::PerPartition => topology.routing_keys.len(),
            Assignment::Balanced { replicas, .. } => replicas as usize,
        }
    }

    pub(crate) fn own_pods(&self) -> impl Iterator<Item = &Running> {
        self.pods.iter().filter(|running| running.pod.owner_uid == self.object.uid || running.pod.is_orphan())
    }

    /// The routing key of the pod with this number, unless the consumer is Balanced.
    pub(crate) fn key_of<'t>(&self, number: u32, topology: &'t Topology) -> Option<&'t str> {
        topology.routing_keys.get(number as usize).filter(|_| !self.is_balanced()).map(String::as_str)
    }

    pub(crate) fn last_good(&self) -> Option<&Template> {
        self.revisions.iter().max_by_key(|revision| revision.serial).map(|revision| &revision.template)
    }

    /// What status stores of the release, if that is of the newest spec.
    pub(crate) fn record(&self) -> Option<&UpdateProgress> {
        let stored = self.object.status.update_progress.as_ref();
        stored.filter(|it| it.template == self.consumer().template.digest())
    }

    pub(crate) fn is_rolled_back(&self) -> bool {
        self.record().is_some_and(|it| it.rolled_back.is_some())
    }

    /// What the pods should run.
    pub(crate) fn template(&self) -> &Template {
        self.last_good().filter(|_| self.is_rolled_back()).unwrap_or(&self.consumer().template)
    }

    /// Whether a pod has what it should read, and the Secret's last known contents.
    pub(crate) fn is_fresh(&self, running: &Running, topology: &Topology) -> bool {
        let partitions = match self.key_of(running.pod.number, topology) {
            Some(key) => vec![partition_name(&topology.name, key)],
            None => topology.partitions().collect(),
        };
        let last_seen = self.object.status.restart_on.first().and_then(|it| it.digest.as_ref());
        let secret =
            self.object.secret.as_ref().or(last_seen).filter(|_| !self.consumer().restart_on.is_empty());
        *running.partitions == partitions
            && running.pod.contents == secret.map(|it| digest::of_texts([it])).unwrap_or_default()
    }

    pub(crate) fn is_current(&self, running: &Running, topology: &Topology) -> bool {
        let image = image_for(self.template(), self.key_of(running.pod.number, topology));
        image.as_ref() == Some(&running.image) && self.is_fresh(running, topology)
    }

    /// As on the broker, a partition's number chooses among its subscriptions.
    pub(crate) fn active_reader(&self, partition: &String) -> Option<&Running> {
        let all = self.lingering.iter().chain(&self.pods);
        let subscribed =
            Vec::from_iter(all.filter(|it| it.subscribed_at.is_some() && self.reads(it, partition)));
        let position = subscribed.first()?.partitions.iter().position(|it| it == partition)?;
        Some(subscribed[position % subscribed.len()])
    }

    pub(crate) fn is_whole(&self, topology: &Topology) -> bool {
        let working = self
            .own_pods()
            .filter(|it| it.pod.is_ready() && self.is_current(it, topology) && !self.is_held(it.pod.number));
        working.count() >= self.slots(topology)
    }
}
