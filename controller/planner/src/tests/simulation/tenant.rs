//! A simulated consumer, with all that is its own.

use std::{collections::HashMap, net::IpAddr, sync::Arc};

use jiff::Timestamp;
use serde_json::{Value, json};
use weir_shared::{
    consumer::{Assignment, Consumer, SuperStreamConsumerStatus, Template},
    naming::partition_name,
    object::Subject,
    stream::Topology,
};

use super::ledger::Ledger;
use crate::{
    objects::{Dependency, OwnedKind, Pod, Revision},
    progress::{
        offsets::{Offsets, Watch},
        reading::Reading,
        track::Track,
    },
};

pub struct Tenant {
    pub object: Arc<Object>,
    pub pods: Vec<Running>,
    /// The subscriptions of pods that are gone, which the broker has yet to notice.
    pub lingering: Vec<Running>,
    pub revisions: Vec<Arc<Revision>>,
    pub owned: Vec<Arc<Owned>>,
    /// What the controller's poll last found.
    pub reading: Reading,
    pub meter: Meter,
    /// The offset that it has stored on each partition.
    pub stored: HashMap<String, u64>,
    pub ledger: Ledger,
    /// When, by the world's counter, something last happened to it that no pass under way can know of.
    pub disturbed_at: u64,
}

/// The controller's poll of the stored offsets.
#[derive(Default)]
pub struct Meter {
    pub watch: Option<(Arc<Topology>, Watch)>,
    pub tracks: Vec<Track>,
    pub offsets: Offsets,
}

impl Meter {
    pub fn offsets_for(&self, topology: Option<&Arc<Topology>>) -> Offsets {
        if self.watch.as_ref().map(|it| &it.0) == topology { self.offsets.clone() } else { Offsets::Pending }
    }
}

/// The SuperStreamConsumer itself.
#[derive(Clone)]
pub struct Object {
    pub name: String,
    pub uid: String,
    /// Changes with every write, as a resource version does.
    pub version: u64,
    pub generation: i64,
    pub written: Arc<Value>,
    pub consumer: Consumer,
    pub group: Option<String>,
    pub status: SuperStreamConsumerStatus,
}

impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        (&self.uid, self.version) == (&other.uid, other.version)
    }
}

#[derive(PartialEq)]
pub struct Owned {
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
pub struct Running {
    pub pod: Arc<Pod>,
    /// `good`, `crashing`, `mute` or `refused`, and a version.
    pub image: String,
    pub partitions: Arc<Vec<String>>,
    pub subscribed_at: Option<Timestamp>,
    pub is_sick: bool,
    /// It is Ready and subscribed, and handles nothing.
    pub is_hung: bool,
}

pub fn pod_spec(image: &str) -> Value {
    json!({"containers": [{"name": "app", "image": image}]})
}

pub fn image_of(spec: &Value) -> &str {
    spec["containers"][0]["image"].as_str().unwrap()
}

/// The image that `template` has for a routing key, or for a Balanced pod.
pub fn image_for<'a>(template: &'a Template, key: Option<&str>) -> Option<&'a str> {
    let own = key.and_then(|key| template.per_routing_key.get(key));
    own.or(template.default.as_ref()).map(|spec| image_of(spec))
}

/// Each number keeps its address, so a new pod always has the old one's.
pub fn address(tenant: usize, number: u32) -> IpAddr {
    IpAddr::from([10, 0, tenant as u8, number as u8])
}

fn parse(name: &str, spec: &Value) -> Consumer {
    Consumer::parse(Subject { name: Some(name), namespace: "ns", spec, status: &Value::Null }).unwrap()
}

impl Tenant {
    pub fn new(name: &str, uid: u64, written: Value, group: Option<String>) -> Self {
        let object = Object {
            name: name.to_owned(),
            uid: uid.to_string(),
            version: 0,
            generation: 1,
            consumer: parse(name, &written),
            written: Arc::new(written),
            group,
            status: SuperStreamConsumerStatus::default(),
        };
        Self {
            object: Arc::new(object),
            pods: Vec::new(),
            lingering: Vec::new(),
            revisions: Vec::new(),
            owned: Vec::new(),
            reading: Reading::Pending,
            meter: Meter::default(),
            stored: HashMap::new(),
            ledger: Ledger::default(),
            disturbed_at: 0,
        }
    }

    pub fn consumer(&self) -> &Consumer {
        &self.object.consumer
    }

    /// The object, for a write that gives it a new version.
    pub fn write(&mut self) -> &mut Object {
        let object = Arc::make_mut(&mut self.object);
        object.version += 1;
        object
    }

    pub fn edit(&mut self, patch: &Value) {
        let object = self.write();
        json_patch::merge(Arc::make_mut(&mut object.written), patch);
        object.generation += 1;
        let before = std::mem::replace(&mut object.consumer, parse(&object.name, &object.written));
        self.ledger.note_edit(&before, &self.object.consumer);
    }

    pub fn is_balanced(&self) -> bool {
        self.consumer().assignment != Assignment::PerPartition
    }

    pub fn slots(&self, topology: &Topology) -> usize {
        match self.consumer().assignment {
            Assignment::PerPartition => topology.routing_keys.len(),
            Assignment::Balanced { replicas, .. } => replicas as usize,
        }
    }

    pub fn own_pods(&self) -> impl Iterator<Item = &Running> {
        self.pods.iter().filter(|running| running.pod.owner_uid == self.object.uid || running.pod.is_orphan())
    }

    /// The routing key of the pod with this number, unless the consumer is Balanced.
    pub fn key_of<'t>(&self, number: u32, topology: &'t Topology) -> Option<&'t str> {
        topology.routing_keys.get(number as usize).filter(|_| !self.is_balanced()).map(String::as_str)
    }

    /// Whether a pod runs the newest spec, on what it should read.
    pub fn is_current(&self, running: &Running, topology: &Topology) -> bool {
        let key = self.key_of(running.pod.number, topology);
        let partitions = match key {
            Some(key) => vec![partition_name(&topology.name, key)],
            None => topology.partitions().collect(),
        };
        image_for(&self.consumer().template, key) == Some(&running.image) && *running.partitions == partitions
    }

    pub fn is_whole(&self, topology: &Topology) -> bool {
        let working = self.own_pods().filter(|it| it.pod.is_ready() && self.is_current(it, topology));
        working.count() >= self.slots(topology)
    }
}
