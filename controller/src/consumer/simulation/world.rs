//! The simulated cluster.

use std::{
    collections::{BTreeMap, HashMap},
    net::IpAddr,
    sync::Arc,
};

use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use weir_shared::{
    condition::Why,
    consumer::{Assignment, Consumer, SuperStreamConsumerStatus, Template},
    naming::partition_name,
    object::{Address, Subject},
    stream::Topology,
};

use super::promises::Ledger;
use crate::{
    consumer::plan::{Companion, Freshness, Observed, Pod, Queue, Revision},
    readers::{Reading, Subscription},
};

pub const QUIET_WINDOW: SignedDuration = SignedDuration::from_secs(20);

#[derive(Clone)]
pub struct World {
    pub seed: u64,
    is_told: bool,
    pub now: Timestamp,
    counter: u64,
    pub topology: Option<Arc<Topology>>,
    pub is_broker_silent: bool,
    pub lag: HashMap<String, u64>,
    pub tenants: Vec<Tenant>,
    pub queues: Vec<Queue>,
}

/// A consumer, with all that is its own.
#[derive(Clone)]
pub struct Tenant {
    pub name: String,
    pub uid: String,
    /// Changes with every write, as a resource version does.
    pub version: u64,
    generation: i64,
    pub written: Arc<Value>,
    pub consumer: Consumer,
    pub group: Option<String>,
    pub status: SuperStreamConsumerStatus,
    pub pods: Vec<Running>,
    /// The subscriptions of pods that are gone, which the broker has yet to notice.
    pub lingering: Vec<Running>,
    pub revisions: Vec<Arc<Revision>>,
    pub companions: BTreeMap<Companion, Value>,
    pub ledger: Ledger,
}

#[derive(Clone, PartialEq)]
pub struct Running {
    pub pod: Arc<Pod>,
    /// `good`, `crashing`, `mute` or `refused`, and a version.
    pub image: String,
    pub partitions: Arc<Vec<String>>,
    pub subscribed_at: Option<Timestamp>,
    pub is_sick: bool,
}

pub fn pod_spec(image: &str) -> Value {
    json!({"containers": [{"name": "app", "image": image}]})
}

pub fn image_of(spec: &Value) -> &str {
    spec["containers"][0]["image"].as_str().unwrap()
}

/// The image that `template` has for a routing key, or for a Balanced pod.
pub fn image_for<'a>(template: &'a Template, key: Option<&str>) -> Option<&'a str> {
    key.and_then(|key| template.per_routing_key.get(key))
        .or(template.default.as_ref())
        .map(|spec| image_of(spec))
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
        Self {
            name: name.to_owned(),
            uid: uid.to_string(),
            version: 0,
            generation: 1,
            consumer: parse(name, &written),
            written: Arc::new(written),
            group,
            status: SuperStreamConsumerStatus::default(),
            pods: Vec::new(),
            lingering: Vec::new(),
            revisions: Vec::new(),
            companions: BTreeMap::new(),
            ledger: Ledger::default(),
        }
    }

    pub fn edit(&mut self, patch: &Value) {
        json_patch::merge(Arc::make_mut(&mut self.written), patch);
        let before = std::mem::replace(&mut self.consumer, parse(&self.name, &self.written));
        (self.version, self.generation) = (self.version + 1, self.generation + 1);
        self.ledger.note_edit(&before, &self.consumer);
    }

    pub fn is_balanced(&self) -> bool {
        self.consumer.assignment != Assignment::PerPartition
    }

    pub fn slots(&self, topology: &Topology) -> usize {
        match self.consumer.assignment {
            Assignment::PerPartition => topology.routing_keys.len(),
            Assignment::Balanced { replicas, .. } => replicas as usize,
        }
    }

    pub fn own_pods(&self) -> impl Iterator<Item = &Running> {
        self.pods.iter().filter(|running| running.pod.owner_uid == self.uid)
    }

    /// Whether a pod runs the newest spec, on what it should read.
    pub fn is_current(&self, running: &Running, topology: &Topology) -> bool {
        let key = topology.routing_keys.get(running.pod.number as usize).filter(|_| !self.is_balanced());
        let partitions = key
            .map_or_else(|| topology.partitions().collect(), |key| vec![partition_name(&topology.name, key)]);
        image_for(&self.consumer.template, key.map(String::as_str)) == Some(&running.image)
            && *running.partitions == partitions
    }
}

impl World {
    pub fn new(seed: u64, rng: &mut Rng) -> Self {
        let tenant = |(uid, name): (u64, &str)| {
            let mut spec = json!({"superStreamReference": {"name": "s"}, "consumerPodSpec": {"default": pod_spec("good:0")}});
            spec["updateStrategy"] = json!({"maxUnavailable": rng.u8(1..3), "waitForReader": rng.bool(), "progressDeadlineSeconds": 40});
            if rng.bool() {
                (spec["assignment"], spec["replicas"]) = (json!("Balanced"), json!(rng.u8(1..5)));
                spec["autoscaling"] =
                    json!({"enabled": rng.bool(), "targetLag": 100, "minReplicas": 1, "maxReplicas": 5});
            }
            Tenant::new(name, uid, spec, (rng.u8(..4) > 0).then(|| "g".to_owned()))
        };
        let count = 1 + (seed as usize / 2) % 2;
        let tenants = (0..).zip(["a", "b"]).take(count).map(tenant).collect();
        let routing_keys = (0..rng.u8(2..5)).map(|key| key.to_string()).collect();
        Self {
            seed,
            is_told: std::env::var_os("WEIR_SEED").is_some(),
            now: Timestamp::UNIX_EPOCH,
            counter: 10,
            topology: Some(Arc::new(Topology { name: "s".into(), vhost: "/".into(), routing_keys })),
            is_broker_silent: false,
            lag: HashMap::new(),
            tenants,
            queues: Vec::new(),
        }
    }

    pub fn tell(&self, what: std::fmt::Arguments) {
        if self.is_told {
            println!("{:>5} {what}", self.now.as_second());
        }
    }

    pub fn tick(&mut self, seconds: i64) {
        self.now += SignedDuration::from_secs(seconds);
    }

    pub fn next_id(&mut self) -> u64 {
        self.counter += 1;
        self.counter
    }

    pub fn pod_states(&self) -> Vec<Running> {
        self.tenants.iter().flat_map(|tenant| tenant.pods.iter().chain(&tenant.lingering)).cloned().collect()
    }

    pub fn observe(&self, index: usize) -> Observed {
        let tenant = &self.tenants[index];
        let members = self.queues.iter().flat_map(|queue| &queue.members);
        Observed {
            now: self.now,
            freshness: Freshness::Fresh,
            address: Address::new("ns", &tenant.name),
            uid: tenant.uid.clone(),
            generation: tenant.generation,
            is_terminating: false,
            is_suspended: tenant.consumer.suspend,
            group: tenant.group.clone(),
            spec: Ok(tenant.consumer.clone()),
            status: tenant.status.clone(),
            topology: self.topology.clone().ok_or_else(|| Why::new("SuperStreamNotFound", "")),
            pods: tenant.pods.iter().map(|running| running.pod.clone()).collect(),
            revisions: tenant.revisions.clone(),
            queues: self.queues.clone(),
            departed: members
                .map(|it| it.uid.clone())
                .filter(|uid| self.tenants.iter().all(|it| it.uid != *uid))
                .collect(),
            companions: tenant.companions.clone(),
            reading: self.reading(tenant),
            quiet_window: QUIET_WINDOW,
        }
    }

    /// The oldest subscription on a partition is its active one.
    fn reading(&self, tenant: &Tenant) -> Reading {
        // In half the histories, a silent broker leaves an old reading behind in place of an error.
        if self.is_broker_silent && self.seed % 8 < 4 {
            return Reading::Failed("silent".to_owned());
        }
        let mut by_stream = HashMap::<String, Vec<Subscription>>::new();
        for running in tenant.lingering.iter().chain(&tenant.pods) {
            let Some(first_seen) = running.subscribed_at else { continue };
            for partition in running.partitions.iter() {
                let subscriptions = by_stream.entry(partition.clone()).or_default();
                subscriptions.push(Subscription {
                    name: Some(tenant.consumer.consumer_name.clone()),
                    peer: running.pod.addresses.first().copied(),
                    is_active: subscriptions.is_empty(),
                    lag: Some(self.lag.get(partition).copied().unwrap_or(0)),
                    first_seen,
                    predates_us: false,
                });
            }
        }
        let stale_at = if self.is_broker_silent { self.now } else { Timestamp::MAX };
        Reading::Taken { by_stream: Arc::new(by_stream), stale_at }
    }
}
