//! What the faults happen to: a super stream, its flow of messages, and a consumer of each assignment.

use std::cell::Cell;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use weir_lab::{
    api::{CONSUMER, DEPLOYMENT, SECRET, STREAM, condition, items, merged},
    consumed::Consumed,
    environment::{Lab, install},
    flow::Flow,
    promises::Limits,
    scene::Scene,
    wait::eventually,
};

pub(crate) const FIXED: &str = "fixed";
pub(crate) const BALANCED: &str = "balanced";
pub(crate) const CONSUMERS: [&str; 2] = [FIXED, BALANCED];
/// The message that no handler can handle. The flow never counts so far.
pub(crate) const POISON: u64 = u64::MAX - 1;
/// The Secret that the pods log in with.
pub(crate) const LOGIN: &str = "login";
const BALANCED_PODS: usize = 2;

/// The lab's one address for a cluster hides the pods' own. A Balanced pod then takes minutes to count as a reader, and
/// is never restarted for being stuck.
pub(crate) fn are_pods_told_apart(consumer: &str) -> bool {
    consumer == FIXED
}

pub(crate) struct Stage {
    pub t: Scene,
    pub flow: Flow,
    /// In the order of [`CONSUMERS`].
    pub logs: [Consumed; 2],
    pub partitions: Cell<usize>,
    /// Of the last good release.
    pub version: Cell<u32>,
    /// How many logins the pods have had before this one.
    pub logins: Cell<u32>,
}

impl Stage {
    pub(crate) async fn set_up(lab: &Lab) -> Result<Self> {
        let t = Scene::new(lab, "soak").await?;
        resync_consumers(&t).await?;
        let stage = Self {
            logs: CONSUMERS.map(|name| Consumed::follow(lab, t.namespace(), name)),
            t,
            flow: Flow::default(),
            partitions: Cell::new(2),
            version: Cell::new(0),
            logins: Cell::new(0),
        };
        let t = &stage.t;
        t.orders(json!({"partitions": stage.partitions.get(), "growth": "Ordered"})).await?;
        t.api.create(SECRET, LOGIN, stage.create_login().await?).await?;
        let assignments = [
            json!({"assignment": "PerPartition"}),
            json!({"assignment": "Balanced", "replicas": BALANCED_PODS}),
        ];
        for (name, assignment) in CONSUMERS.into_iter().zip(assignments) {
            let care = json!({
                "restartOn": {"secrets": [LOGIN]},
                "progress": {"stuckAfterSeconds": 15, "restart": "WhenStuck"},
            });
            t.running(name, merged(merged(stage.program(&[]), &care), &assignment)).await?;
            t.annotate(CONSUMER, name, "update-sync-group", Some("soak")).await?;
        }
        Ok(stage)
    }

    pub(crate) fn user(&self) -> String {
        format!("soak-{}", self.logins.get())
    }

    /// Makes the broker's user, and gives the fields of its Secret.
    pub(crate) async fn create_login(&self) -> Result<Value> {
        let user = self.user();
        self.t.broker.create_user(&user, "", ".*").await?;
        Ok(json!({"stringData": {"RABBITMQ_USERNAME": user, "RABBITMQ_PASSWORD": format!("{user}-secret")}}))
    }

    /// The example consumer in its last good version. Like most clients, it skips the backlog where it has no offset.
    pub(crate) fn program(&self, variables: &[(&str, &str)]) -> Value {
        let (version, poison) = (self.version.get().to_string(), POISON.to_string());
        let usual = [("VERSION", &*version), ("FAIL_ON", &poison), ("START_AT_NEXT", "true")];
        let mut program = self.t.example(&[&usual, variables].concat());
        let pod = &mut program["consumerPodSpec"]["default"];
        pod["terminationGracePeriodSeconds"] = json!(5);
        let container = &mut pod["containers"][0];
        let is_login = |it: &&Value| it["name"] == "RABBITMQ_USERNAME" || it["name"] == "RABBITMQ_PASSWORD";
        container["env"] = items(&container["env"]).iter().filter(|it| !is_login(it)).cloned().collect();
        container["envFrom"] = json!([{"secretRef": {"name": LOGIN}}]);
        program
    }

    /// Has the watch on the promises hold every stop of a pod to the limits of a release, or to none.
    pub(crate) fn set_limits(&self, are_binding: bool) {
        for (name, slots) in CONSUMERS.into_iter().zip([self.partitions.get(), BALANCED_PODS]) {
            match are_binding {
                true => self.t.promises.limit(name, Limits { slots, max_unavailable: 1, is_grouped: true }),
                false => self.t.promises.lift_limit(name),
            }
        }
    }

    /// Returns once another hundred messages are confirmed.
    pub(crate) async fn flowing(&self) -> Result<()> {
        let goal = self.flow.count() + 100;
        eventually("messages to flow", async || {
            (self.flow.count() >= goal)
                .then_some(())
                .with_context(|| self.flow.failure().unwrap_or_else(|| "too few do".to_owned()))
        })
        .await
    }

    /// Returns once both consumers have handled what is confirmed by now.
    pub(crate) async fn caught_up(&self) -> Result<()> {
        let confirmed = self.flow.confirmed();
        for log in &self.logs {
            log.each_of(&confirmed).await?;
        }
        Ok(())
    }

    pub(crate) async fn recovered(&self) -> Result<()> {
        let t = &self.t;
        install::ready(&t.lab, &t.api).await?;
        for name in CONSUMERS {
            t.settled(name).await?;
            t.when(CONSUMER, name, |it| condition(it, "Advancing")["status"] == "True").await?;
        }
        eventually("every pod to subscribe", async || {
            let count = items(&t.broker.get(&["stream", "consumers", "%"]).await?).len();
            ensure!(count == (1 + BALANCED_PODS) * self.partitions.get(), "there are {count} subscriptions");
            Ok(())
        })
        .await?;
        t.ready(STREAM, "orders").await?;
        self.flowing().await
    }
}

/// The lab's controller has no resync of consumers to speak of, and only that notices a changed Secret.
async fn resync_consumers(t: &Scene) -> Result<()> {
    let system = t.api.within(install::NAMESPACE);
    let mut spec = system.get(DEPLOYMENT, "weir-controller").await?["spec"].take();
    spec["template"]["spec"]["containers"][0]["args"] = json!(["--resync=5s", "--consumer-resync=20s"]);
    system.patch(DEPLOYMENT, "weir-controller", json!({"spec": spec})).await?;
    install::ready(&t.lab, &t.api).await
}
