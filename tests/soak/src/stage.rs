//! What the faults happen to: a super stream, its flow of messages, and its consumers.

use std::{cell::Cell, time::Duration};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::{
    consumer::{Consumer, LOGIN, ROLES, Role},
    outages,
};
use weir_lab::{
    api::{CONSUMER, SECRET, STREAM, condition, items},
    environment::{Lab, install},
    flow::Flow,
    promises::Limits,
    scene::Scene,
    sidecar,
    wait::{eventually, within},
};

/// Long enough that a slow recovery is measured, and does not end the run.
pub(crate) const RECOVERY_TIMEOUT: Duration = Duration::from_secs(420);

pub(crate) struct Stage {
    pub t: Scene,
    pub flow: Flow,
    pub consumers: Vec<Consumer>,
    pub partitions: Cell<usize>,
    /// How many logins the programs with their own client have had before this one.
    pub logins: Cell<u32>,
}

impl Stage {
    pub(crate) async fn set_up(lab: &Lab) -> Result<Self> {
        let t = Scene::new(lab, "soak").await?;
        let consumers = ROLES.into_iter().map(|role| Consumer::new(&t, role)).collect::<Result<_>>()?;
        let stage =
            Self { t, flow: Flow::default(), consumers, partitions: Cell::new(2), logins: Cell::new(0) };
        let t = &stage.t;
        t.orders(json!({"partitions": stage.partitions.get()})).await?;
        t.api.create(SECRET, LOGIN, stage.create_login().await?).await?;
        sidecar::create_login(t).await?;
        for consumer in &stage.consumers {
            // Those with their own client roll at the same rotation, and so show whether a group takes turns.
            let mut group = json!({"update-sync-group": "soak"});
            if consumer.role.has_delivery() {
                t.stream(&consumer.role.letters(), json!({"partitions": 1})).await?;
                group = json!({});
            }
            let fields = json!({"metadata": {"annotations": group}, "spec": consumer.spec(t)});
            t.api.create(CONSUMER, &consumer.name(), fields).await?;
        }
        Ok(stage)
    }

    /// The consumers with these roles.
    pub(crate) fn those(&self, is_wanted: impl Fn(&Role) -> bool) -> Vec<&Consumer> {
        self.consumers.iter().filter(|consumer| is_wanted(&consumer.role)).collect()
    }

    pub(crate) fn the(&self, role: Role) -> Result<&Consumer> {
        self.those(|it| *it == role).pop().context("no consumer has that role")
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

    /// Has the watch on the promises hold every stop of a pod to the limits of a release, or to none.
    pub(crate) fn set_limits(&self, are_binding: bool) {
        for consumer in &self.consumers {
            let (slots, is_grouped) =
                (consumer.role.pods(self.partitions.get()), !consumer.role.has_delivery());
            match are_binding {
                true => {
                    self.t.promises.limit(&consumer.name(), Limits { slots, max_unavailable: 1, is_grouped })
                }
                false => self.t.promises.lift_limit(&consumer.name()),
            }
        }
    }

    /// Returns once another hundred messages are confirmed.
    pub(crate) async fn flowing(&self) -> Result<()> {
        let goal = self.flow.count() + 100;
        within(RECOVERY_TIMEOUT, "messages to flow", async || {
            (self.flow.count() >= goal)
                .then_some(())
                .with_context(|| self.flow.failure().unwrap_or_else(|| "too few do".to_owned()))
        })
        .await
    }

    /// Returns once the consumers with these roles have dealt with what is confirmed by now.
    pub(crate) async fn caught_up(&self, is_wanted: impl Fn(&Role) -> bool) -> Result<()> {
        let end = self.flow.end();
        for consumer in self.those(is_wanted) {
            within(RECOVERY_TIMEOUT, "the backlog to go", async || consumer.check_caught_up(&self.flow, end))
                .await?;
        }
        Ok(())
    }

    pub(crate) async fn recovered(&self) -> Result<()> {
        let t = &self.t;
        install::ready(&t.lab, &t.api).await?;
        self.flowing().await?;
        self.caught_up(|_| true).await?;
        for name in self.consumers.iter().map(Consumer::name) {
            let is_well = |it: &Value| {
                ["Ready", "Advancing"].iter().all(|type_| condition(it, type_)["status"] == "True")
            };
            t.when_within(RECOVERY_TIMEOUT, CONSUMER, &name, is_well).await?;
            t.settled(&name).await?;
        }
        let expected =
            self.partitions.get() * ROLES.iter().map(Role::subscriptions_on_a_partition).sum::<usize>();
        within(RECOVERY_TIMEOUT, "every pod to subscribe", async || {
            let count = items(&t.broker.get(&["stream", "consumers", "%"]).await?).len();
            ensure!(count == expected, "there are {count} subscriptions of {expected}");
            Ok(())
        })
        .await?;
        t.ready(STREAM, "orders").await.map(drop)
    }

    /// The broker's nodes, as the lab names them.
    pub(crate) fn broker_nodes(&self) -> Vec<String> {
        match self.t.lab.broker.nodes.len() {
            0 => vec!["broker".to_owned()],
            count => (0..count).map(|index| format!("broker-{index}")).collect(),
        }
    }

    /// Cuts off the node that leads the first partition, until `meanwhile` has ended.
    pub(crate) async fn without_the_leader(&self, meanwhile: impl Future<Output = Result<()>>) -> Result<()> {
        let leader = &self.broker_nodes()[self.leading_node().await?..][..1];
        outages::interrupt(&self.t, leader, ["cut-off", "reconnect"], meanwhile).await
    }

    /// The index of the node that leads the first partition.
    pub(crate) async fn leading_node(&self) -> Result<usize> {
        eventually("a leader", async || {
            let queue = self.t.broker.get(&["queues", "%", "orders-0"]).await?;
            self.t
                .lab
                .broker
                .nodes
                .iter()
                .position(|node| queue["leader"] == node.node_name)
                .context("there is none")
        })
        .await
    }
}
