//! The simulated cluster.

use std::{collections::HashMap, sync::Arc};

use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use weir_shared::{
    condition::Why, consumer::SuperStreamConsumerStatus, object::ObjectKey, reason::Reason, stream::Topology,
};

use super::{
    guard_edits,
    ordered::{self, Growths},
    request::Request,
    tally::Tally,
    tenant::{Running, Tenant, pod_spec},
    watch::{View, Watches},
};
use crate::{
    consumer::input::{Dependency, Freshness, Membership, NameOwner, Namesake, Queue, Snapshot, StreamFacts},
    simulation::seeds,
};

pub(crate) const STABILIZATION_WINDOW: SignedDuration = SignedDuration::from_secs(20);

pub(crate) struct World {
    pub seed: u64,
    pub rng: Rng,
    is_printed: bool,
    pub now: Timestamp,
    counter: u64,
    /// Whether calls may fail or be late.
    pub has_faults: bool,
    pub topology: Option<Arc<Topology>>,
    pub growths: Growths,
    pub is_broker_silent: bool,
    /// What the broker has yet to deliver.
    pub lag: HashMap<String, u64>,
    /// The offset of the last message, which is the same on every partition.
    pub last_message: u64,
    /// That of the first, which is 2 if the first offsets were reserved.
    pub first_message: u64,
    pub tenants: Vec<Tenant>,
    pub queues: Vec<Arc<Queue>>,
    pub watches: Watches,
    pub in_flight: Vec<Request>,
    pub tally: Tally,
}

pub(crate) fn topology(routing_keys: Vec<String>) -> Arc<Topology> {
    Arc::new(Topology { name: "s".into(), vhost: "/".into(), routing_keys, naming: Default::default() })
}

pub(crate) fn start_from(rng: &mut Rng) -> Option<&'static str> {
    rng.choice([None, None, None, Some("First"), Some("End"), Some("Program")]).flatten()
}

fn are_names_shared(seed: u64) -> bool {
    seed % 19 < 5
}

fn is_a_name_refused(seed: u64) -> bool {
    seed.is_multiple_of(17)
}

impl World {
    pub(crate) fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (count, first_message) =
            (1 + (seed as usize / 2) % 2, if seed.is_multiple_of(7) { 0 } else { 2 });
        let tenant = |(uid, name): (u64, &str)| {
            let mut spec = json!({"superStreamReference": {"name": "s"}, "consumerPodSpec": {"default": pod_spec("good:0")}});
            spec["updateStrategy"] = json!({"maxUnavailable": rng.u8(1..3), "waitForReader": rng.bool(), "progressDeadlineSeconds": 40});
            if rng.bool() {
                (spec["assignment"], spec["replicas"]) = (json!("Balanced"), json!(rng.u8(1..5)));
                spec["autoscaling"] = json!({"enabled": rng.bool(), "targetLag": 100, "minReplicas": rng.u8(..2), "maxReplicas": 5});
            }
            if rng.bool() {
                spec["progress"] = json!({"stuckAfterSeconds": 12, "restart": rng.choice(["Never", "WhenUnread", "WhenStuck", "WhenStuck"])});
            }
            let can_wait = first_message == 2 && !is_a_name_refused(seed);
            spec["startFrom"] = json!(start_from(&mut rng).filter(|start| can_wait || *start == "Program"));
            if count == 2 && are_names_shared(seed) {
                (spec["consumerName"], spec["suspend"]) = (json!("shared"), json!(name == "b"));
            }
            spec["updateStrategy"]["minReadySeconds"] = json!(rng.bool().then_some(0));
            if guard_edits::are_used(seed) {
                for _ in 0..4 {
                    let patch = guard_edits::edit(spec["assignment"].is_string(), &mut rng);
                    json_patch::merge(&mut spec, &patch);
                }
            }
            Tenant::new(name, uid, spec, (rng.u8(..4) > 0).then(|| "g".to_owned()))
        };
        let tenants = (0..).zip(["a", "b"]).take(count).map(tenant).collect();
        let partitions = if ordered::is_used(seed) { rng.u8(1..3) } else { rng.u8(2..5) };
        Self {
            seed,
            is_printed: seeds::only().is_some(),
            now: Timestamp::UNIX_EPOCH,
            counter: 10,
            has_faults: false,
            topology: Some(topology((0..partitions).map(|key| key.to_string()).collect())),
            growths: Growths::default(),
            is_broker_silent: false,
            lag: HashMap::new(),
            last_message: 5,
            first_message,
            tenants,
            queues: Vec::new(),
            watches: Watches::default(),
            in_flight: Vec::new(),
            tally: Tally::default(),
            rng,
        }
    }

    /// Whether a silent broker gives no answer at all, rather than an error.
    pub(crate) fn hangs(&self) -> bool {
        self.is_broker_silent && self.seed % 8 >= 5
    }

    /// Whether a silent broker still lists its subscriptions.
    pub(crate) fn is_only_port_silent(&self) -> bool {
        self.seed % 8 < 3
    }

    pub(crate) fn tell(&self, what: std::fmt::Arguments) {
        if self.is_printed {
            println!("{:>5} {what}", self.now.as_second());
        }
    }

    /// Also orders what happens within one second.
    pub(crate) fn next_id(&mut self) -> u64 {
        self.counter += 1;
        self.counter
    }

    pub(crate) fn disturb(&mut self, tenant: usize) {
        for tenant in [tenant].into_iter().chain(self.namesake_of(tenant)) {
            self.tenants[tenant].disturbed_at = self.next_id();
        }
    }

    pub(crate) fn disturb_all(&mut self) {
        (0..self.tenants.len()).for_each(|tenant| self.disturb(tenant));
    }

    pub(crate) fn pod_states(&self) -> Vec<Running> {
        self.tenants.iter().flat_map(|tenant| tenant.pods.iter().chain(&tenant.lingering)).cloned().collect()
    }

    pub(crate) fn statuses(&self) -> Vec<&SuperStreamConsumerStatus> {
        self.tenants.iter().map(|tenant| &tenant.object.status).collect()
    }

    /// Every object as the API server has it.
    pub(crate) fn truth(&self) -> View {
        let tenants = || self.tenants.iter();
        View {
            consumers: tenants().map(|tenant| tenant.object.clone()).collect(),
            streams: self.topology.iter().cloned().collect(),
            barriers: self.growths.barriers.clone(),
            growths: self.growths.auto.clone(),
            pods: tenants().flat_map(|tenant| &tenant.pods).map(|running| running.pod.clone()).collect(),
            revisions: tenants().flat_map(|tenant| tenant.revisions.clone()).collect(),
            queues: self.queues.clone(),
            resets: tenants().flat_map(|tenant| &tenant.resets).cloned().collect(),
            owned: tenants().flat_map(|tenant| tenant.owned.clone()).collect(),
        }
    }

    /// Hands whatever has changed to the watches.
    pub(crate) fn publish(&mut self) {
        self.watches.publish(self.truth());
    }

    /// The other tenant, if the two have one consumer name.
    pub(crate) fn namesake_of(&self, index: usize) -> Option<usize> {
        (self.tenants.len() == 2 && are_names_shared(self.seed)).then(|| 1 - index)
    }

    /// As for a consumer in another namespace, under a name that the SuperStream does not allow.
    pub(crate) fn is_name_refused(&self, index: usize) -> bool {
        index == 0 && is_a_name_refused(self.seed)
    }

    /// What the controller tells the planner of the stream's other consumers.
    fn facts(&self, index: usize, view: &View) -> StreamFacts {
        let mut facts = StreamFacts::default();
        if let Some(other) = self.namesake_of(index) {
            // Even a fresh read takes the other's spec from the cache.
            let object = &self.watches.cache.consumers[other];
            let place = |index| (self.is_name_refused(index), index);
            facts.namesakes.push(Namesake {
                key: ObjectKey::new("ns", &object.name),
                spec: object.consumer.clone(),
                goes_first: place(other) < place(index),
            });
            let pods = view.pods.iter().filter(|pod| pod.consumers() == [&object.name]);
            facts.namesakes_pods.extend(pods.map(|pod| ("ns".to_owned(), pod.clone())));
            facts.name_obstacle = Some(Why::new(Reason::NameShared, ""));
        }
        if self.is_name_refused(index) {
            facts.name_obstacle = Some(Why::new(Reason::NameNotAllowed, ""));
        }
        let tenant = &self.tenants[index];
        // The controller remembers a name's pods for as long as their subscriptions can linger.
        if let Some(name) = &tenant.history.predecessor {
            facts.name_owners.insert(name.clone(), NameOwner::Departing);
        }
        facts
    }

    pub(crate) fn snapshot(&self, tenant: usize, view: &View, freshness: Freshness) -> Snapshot {
        let object = &view.consumers[tenant];
        let mut revisions: Vec<_> = view
            .revisions
            .iter()
            .filter(|it| it.owner == object.name && ["", &object.uid].contains(&&*it.owner_uid))
            .cloned()
            .collect();
        revisions.sort_by_key(|revision| revision.serial);
        let members = view.queues.iter().flat_map(|queue| &queue.members).map(|member| member.uid.clone());
        let membership = Membership {
            group: object.group.clone(),
            queues: view.queues.iter().map(|queue| Queue::clone(queue)).collect(),
            departed: members.filter(|uid| view.consumers.iter().all(|it| it.uid != *uid)).collect(),
        };
        // Even a fresh read takes these from the caches.
        let owned = self.watches.cache.owned.iter().filter(|it| it.owner_uid == object.uid);
        let mut snapshot = Snapshot {
            now: self.now,
            freshness,
            key: ObjectKey::new("ns", &object.name),
            uid: object.uid.clone(),
            version: object.version.to_string(),
            generation: object.generation,
            is_terminating: false,
            is_orphaning: false,
            is_suspended: object.consumer.suspend,
            spec: Ok(object.consumer.clone()),
            status: object.status.clone(),
            topology: view.streams.first().cloned().ok_or_else(|| Why::new(Reason::SuperStreamNotFound, "")),
            pods: view.pods.iter().filter(|pod| pod.consumers() == [&object.name]).cloned().collect(),
            revisions,
            membership,
            resets: view
                .resets
                .iter()
                .filter(|it| it.consumer() == Some(&object.name))
                .filter_map(|it| it.request())
                .collect(),
            owned: owned.map(|it| (it.kind, it.spec.clone())).collect(),
            view: Default::default(),
            stream: StreamFacts {
                is_ready: true,
                barriers: view.barriers.clone(),
                growths: view.growths.clone(),
                ..self.facts(tenant, view)
            },
            stabilization_window: STABILIZATION_WINDOW,
            letters: Default::default(),
            sidecar_image: "weir:1".into(),
            obstacle: None,
            promote: object.promote.clone(),
            skip_barrier: object.skip_barrier.clone(),
            sources: object
                .consumer
                .restart_on
                .iter()
                .map(|it| (it.clone(), object.secret.clone().ok_or_else(Default::default)))
                .collect(),
        };
        if let Some(subject) = snapshot.subject() {
            snapshot.view = self.tenants[tenant].monitor.real.lock().view(&subject, self.now);
        }
        snapshot
    }
}
