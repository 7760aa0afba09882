//! The simulated SuperStream `ns/s`, and its brokers.

use std::collections::{BTreeMap, VecDeque};

use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use weir_shared::{naming::PRODUCERS_RESTARTED_ANNOTATION, object::ObjectKey, stream::DeletionPolicy};

use super::{
    broker::{Broker, WrongNode},
    script::{self, Event, SECRETS},
};
use crate::{simulation::seeds, stream::write::Write};

const MAX_PARTITIONS: u64 = 8;

pub(super) fn key() -> ObjectKey {
    ObjectKey::new("ns", "s")
}

pub(super) struct World {
    pub seed: u64,
    /// For the faults. The script has been drawn beforehand, so that it is the same wherever the history crashes.
    pub rng: Rng,
    pub script: VecDeque<Event>,
    pub now: Timestamp,
    /// As the API server has it.
    pub resource: Option<Value>,
    pub cached: Option<Value>,
    /// The one that holds the messages, and another.
    pub brokers: [Broker; 2],
    pub has_backlog: bool,
    pub lacks_secret: bool,
    /// Whether calls may fail, the cache may lag, and events may come in the middle of a pass.
    pub has_faults: bool,
    pub crash_after: Option<u64>,
    pub is_crashed: bool,
    /// Those that were made, and those that were asked for.
    pub writes: u64,
    pub tried_writes: u64,
    /// The broker's address leads to its nodes in turn.
    pub connections: usize,
    pub ledger: Ledger,
    pub counts: Counts,
    counter: u64,
}

/// What the checks of the promises remember. Each moment is by the world's counter.
#[derive(Default)]
pub(super) struct Ledger {
    pub pass_began_at: u64,
    pub resource_read_at: u64,
    pub broker_read_at: u64,
    pub needs_read_at: u64,
    pub edited_at: u64,
    pub backlog_changed_at: u64,
    pub has_had_accident: bool,
    pub positions: BTreeMap<String, u64>,
}

impl World {
    pub(super) fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let has_foreign_stream = rng.u8(..5) == 0;
        let spec = json!({
            "partitions": 2,
            "growth": rng.choice(["Auto", "Ordered", "Unordered"]),
            "adopt": rng.u8(..3) == 0 || (has_foreign_stream && rng.bool()),
            "deletionPolicy": if rng.u8(..4) > 0 { "delete" } else { "retain" },
            "rabbitmqClusterReference": {"connectionSecret": {"name": SECRETS[0]}},
        });
        let metadata =
            json!({"name": "s", "namespace": "ns", "uid": "1", "generation": 1, "resourceVersion": "1"});
        let mut world = Self {
            seed,
            script: script::of(&mut rng),
            has_backlog: rng.bool(),
            rng,
            now: Timestamp::UNIX_EPOCH,
            resource: Some(json!({"metadata": metadata, "spec": spec})),
            cached: None,
            brokers: Default::default(),
            lacks_secret: false,
            has_faults: false,
            crash_after: None,
            is_crashed: false,
            writes: 0,
            tried_writes: 0,
            connections: 0,
            ledger: Ledger::default(),
            counts: Counts::default(),
            counter: 1,
        };
        if has_foreign_stream {
            world.brokers[0].truth.take("s", &Write::DeclareExchange { arguments: json!({}) }, 0);
            (0..2).for_each(|position| world.make_foreign_partition(position));
        }
        world.tell(format_args!("{spec}; foreign: {has_foreign_stream}"));
        world
    }

    pub(super) fn tell(&self, what: std::fmt::Arguments) {
        if seeds::only().is_some() {
            println!("{:>5} {what}", self.now.as_second());
        }
    }

    pub(super) fn next_id(&mut self) -> u64 {
        self.counter += 1;
        self.counter
    }

    /// Whether a fault happens that has a chance of one in `once_in`.
    pub(super) fn meets_fault(&mut self, once_in: u8) -> bool {
        self.has_faults && self.rng.u8(..once_in) == 0
    }

    pub(super) fn is_every_node_right(&self) -> bool {
        self.brokers[0].wrong.is_none()
    }

    pub(super) fn begin_pass(&mut self, later: SignedDuration) {
        self.now += later;
        self.ledger.pass_began_at = self.next_id();
        if !self.meets_fault(4) {
            self.cached.clone_from(&self.resource);
        }
    }

    /// Counts a write that has been made. The controller may die just after it.
    pub(super) fn note_write(&mut self) {
        self.writes += 1;
        self.is_crashed |= self.crash_after == Some(self.writes) || self.meets_fault(15);
    }

    pub(super) fn restart(&mut self) {
        self.tell(format_args!("crash"));
        self.counts.add(Happening::Crash, true);
        self.is_crashed = false;
    }

    /// Changes the resource as the API server would, which removes one that is deleted and has no finalizer.
    pub(super) fn update(&mut self, change: impl FnOnce(&mut Value)) -> Option<Value> {
        let version = self.next_id().to_string();
        let resource = self.resource.as_mut()?;
        change(resource);
        resource["metadata"]["resourceVersion"] = version.into();
        let (written, metadata) = (resource.clone(), &resource["metadata"]);
        if metadata["deletionTimestamp"].is_string() && metadata["finalizers"][0].is_null() {
            self.resource = None;
        }
        Some(written)
    }

    fn edit(&mut self, patch: &Value) {
        self.ledger.edited_at = self.next_id();
        self.update(|resource| {
            json_patch::merge(resource, patch);
            let generation = resource["metadata"]["generation"].as_u64().unwrap();
            let is_new = patch.get("spec").is_some() || patch["metadata"].get("deletionTimestamp").is_some();
            resource["metadata"]["generation"] = json!(generation + u64::from(is_new));
        });
    }

    pub(super) fn perhaps_play(&mut self, once_in: u8) {
        if self.meets_fault(once_in) {
            self.play_next();
        }
    }

    pub(super) fn play_next(&mut self) {
        let Some(event) = self.script.pop_front() else { return };
        self.tell(format_args!("{event:?}"));
        let resource = self.resource.clone().unwrap_or_default();
        let partitions = resource["spec"]["partitions"].as_u64().unwrap_or(0);
        let is_confirmed = resource["status"]["partitions"][0].is_string();
        let broker = &mut self.brokers[0];
        match event {
            Event::Publish => {
                let running = broker.truth.streams.values_mut().filter(|stream| stream.queue.is_running());
                running.for_each(|stream| stream.messages += 1);
            }
            // A half-made one would be confirmed with the partitions that it has, which the new count need not divide.
            Event::Grow if !is_confirmed && resource["spec"]["growth"] == "Ordered" => {}
            Event::Grow if partitions < MAX_PARTITIONS => {
                self.edit(&json!({"spec": {"partitions": 2 * partitions}}))
            }
            Event::RestartProducers => {
                self.edit(&json!({"metadata": {"annotations": {PRODUCERS_RESTARTED_ANNOTATION: partitions.to_string()}}}));
            }
            Event::LimitSize(size) => {
                self.edit(&json!({"spec": {"retention": size.map(|size| json!({"maxLengthBytes": format!("{size}Gi")}))}}));
            }
            Event::SetBacklog(has_backlog) => {
                self.has_backlog = has_backlog;
                self.ledger.backlog_changed_at = self.next_id();
            }
            Event::SetPolicy(policy) => {
                let name = if policy == DeletionPolicy::Delete { "delete" } else { "retain" };
                self.edit(&json!({"spec": {"deletionPolicy": name}}));
            }
            // Before that, any broker is the right one.
            Event::Refer(secret) if is_confirmed => self.refer(secret),
            Event::CutNodeOff => broker.wrong = Some(WrongNode::CutOff(broker.truth.clone())),
            Event::RejoinNode(from) => {
                let lacking = (from as u64..MAX_PARTITIONS).map(|position| format!("s-{position}"));
                broker.wrong = Some(WrongNode::Rejoined(lacking.collect()));
            }
            Event::MendNode => broker.wrong = None,
            Event::LosePartition(position) | Event::RemakePartition(position) if is_confirmed => {
                self.ledger.has_had_accident = true;
                broker.truth.take("s", &Write::DeleteStream(format!("s-{position}")), 0);
                if matches!(event, Event::RemakePartition(_)) {
                    self.make_foreign_partition(position);
                }
            }
            Event::Delete => self.edit(&json!({"metadata": {"deletionTimestamp": self.now}})),
            Event::Grow | Event::Refer(_) | Event::LosePartition(_) | Event::RemakePartition(_) => {}
        }
    }

    fn refer(&mut self, secret: &str) {
        self.edit(&json!({"spec": {"rabbitmqClusterReference": {"connectionSecret": {"name": secret}}}}));
    }

    fn make_foreign_partition(&mut self, position: usize) {
        let (name, id) = (format!("s-{position}"), self.next_id());
        let vhost = &mut self.brokers[0].truth;
        vhost.take("s", &Write::DeclareStream { name: name.clone(), arguments: json!({}) }, id);
        vhost.streams.get_mut(&name).unwrap().messages = 1;
        if vhost.exchanges.contains_key("s") {
            let arguments = json!({"x-stream-partition-order": position});
            vhost.take("s", &Write::Bind { stream: name, key: position.to_string(), arguments }, id);
        }
    }

    /// Calls stop failing, the node is mended, and the reference is set back to the one that status confirms.
    pub(super) fn repair(&mut self) {
        self.tell(format_args!("repair"));
        self.has_faults = false;
        self.has_backlog = false;
        self.brokers[0].wrong = None;
        let status = self.resource.as_ref().map(|resource| resource["status"].clone()).unwrap_or_default();
        let confirmed =
            status["confirmedThrough"].as_str().and_then(|through| through.strip_prefix("Secret ns/"));
        self.refer(confirmed.unwrap_or(SECRETS[0]));
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Happening {
    Crash,
    MessagesDeleted,
    MessagesDeletedBesideWrongNode,
    DeadStreamDeleted,
    DeletionSkipped,
    LimitTightened,
    LimitWaited,
    Adopted,
    PartitionMadeAgain,
    BarrierRecorded,
    MadeWithoutReserving,
    FailureReported,
}

/// How often each interesting thing happened, so that a script gone tame fails too.
#[derive(Debug, Default)]
pub(super) struct Counts(BTreeMap<Happening, u64>);

impl Counts {
    pub(super) fn add(&mut self, happening: Happening, did_happen: bool) {
        *self.0.entry(happening).or_default() += u64::from(did_happen);
    }

    pub(super) fn assert_each_reaches(&self, floor: u64) {
        let is_each_counted = self.0.len() == Happening::FailureReported as usize + 1;
        assert!(
            is_each_counted && self.0.values().all(|times| *times >= floor),
            "fewer than {floor}: {self:?}"
        );
    }
}

impl std::iter::Sum for Counts {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        let mut sum = Self::default();
        for (happening, times) in all.flat_map(|counts| counts.0) {
            *sum.0.entry(happening).or_default() += times;
        }
        sum
    }
}
