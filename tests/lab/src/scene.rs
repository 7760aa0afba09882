//! A namespace and a vhost of one's own in the lab, and short ways to say what happens in them.

use std::{collections::BTreeMap, time::Duration};

use anyhow::{Context, Result, ensure};
use axum::http::Method;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{
    api::{self, Api, CONSUMER, EVENT, Kind, NAMESPACE, POD, SECRET, STREAM, condition, merged, text},
    environment::{
        Lab,
        broker::{PASSWORD, USER},
        install::connection_secret,
        simulator,
    },
    management::Management,
    messages,
    promises::Promises,
    wait::{TIMEOUT, eventually, within},
};

/// The simulated nodes that everyone may use.
pub const SHARED_POOL: &str = "shared";

pub type Pods = BTreeMap<String, Value>;

pub struct Scene {
    pub lab: Lab,
    pub api: Api,
    /// The lab's broker, in the vhost that has the namespace's name.
    pub broker: Management,
    pub promises: Promises,
}

/// A pod spec for a simulated node.
pub fn simulated(image: &str) -> Value {
    merged(simulator::placement(SHARED_POOL), &json!({"containers": [{"name": "app", "image": image}]}))
}

pub fn uid(object: &Value) -> &str {
    text(object, "/metadata/uid")
}

pub fn image(pod: &Value) -> &str {
    text(pod, "/spec/containers/0/image")
}

impl Scene {
    pub async fn new(lab: &Lab, namespace: &str) -> Result<Self> {
        let (api, broker) =
            (lab.api().await?.create_namespace(namespace).await?, Management::new(&lab.broker, namespace)?);
        broker.create_vhost().await?;
        api.create(SECRET, "broker", connection_secret(&lab.broker.url(), USER, PASSWORD)).await?;
        Ok(Self { lab: lab.clone(), api, broker, promises: Promises::default() })
    }

    pub async fn clear(&self) -> Result<()> {
        if self.api.cluster().exists(NAMESPACE, self.namespace()).await? {
            self.api.cluster().delete(NAMESPACE, self.namespace()).await?;
        }
        self.broker.delete(&["vhosts", "%"]).await
    }

    pub fn namespace(&self) -> &str {
        &self.api.namespace
    }

    /// Creates a SuperStream in this scene's vhost, with `spec` merged in.
    pub async fn stream(&self, name: &str, spec: Value) -> Result<Value> {
        let base = json!({"vhost": self.broker.vhost, "rabbitmqClusterReference": {"connectionSecret": {"name": "broker"}}});
        self.api.create(STREAM, name, json!({"spec": merged(base, &spec)})).await
    }

    /// Creates the SuperStream `orders`, and waits until it is Ready.
    pub async fn orders(&self, spec: Value) -> Result<Value> {
        self.stream("orders", spec).await?;
        self.ready(STREAM, "orders").await
    }

    /// The same, with no offsets reserved, so that each partition's first message lies at 0.
    pub async fn bare_orders(&self, spec: Value) -> Result<Value> {
        self.orders(merged(json!({"reserveFirstOffsets": false}), &spec)).await
    }

    /// Publishes `count` messages of so many `bytes` to one partition.
    pub async fn publish(&self, partition: &str, count: usize, bytes: usize) -> Result<()> {
        messages::publish_batch(&self.broker, partition, count, bytes).await
    }

    /// Stores each offset in turn, as the program with this consumer name would.
    pub async fn store(
        &self,
        name: &str,
        partition: &str,
        offsets: impl IntoIterator<Item = u64>,
    ) -> Result<()> {
        messages::store(&self.broker, name, partition, offsets).await
    }

    /// Opens `orders` to every namespace, and gives a scene in another.
    pub async fn other_team(&self) -> Result<Self> {
        self.annotate(STREAM, "orders", "rabbitmq.com/topology-allowed-namespaces", Some("*")).await?;
        Self::new(&self.lab, &format!("{}-team", self.namespace())).await
    }

    /// Creates a consumer of `orders` on the simulated nodes, with `spec` merged in.
    pub async fn consumer(&self, name: &str, spec: Value) -> Result<Value> {
        let mut base = json!({"superStreamReference": {"name": "orders"}, "consumerPodSpec": {"default": simulated("app:1")}});
        // By default, each release would wait ten seconds for its first pod.
        base["updateStrategy"] = json!({"minReadySeconds": 0});
        self.api.create(CONSUMER, name, json!({"spec": merged(base, &spec)})).await
    }

    /// The same, and waits until it is Ready.
    pub async fn running(&self, name: &str, spec: Value) -> Result<Pods> {
        self.consumer(name, spec).await?;
        self.settled(name).await
    }

    /// The part of a consumer's spec that runs the example program on the real node.
    pub fn example(&self, variables: &[(&str, &str)]) -> Value {
        let broker = [
            ("RABBITMQ_HOST", self.lab.host()),
            ("RABBITMQ_USERNAME", USER),
            ("RABBITMQ_PASSWORD", PASSWORD),
        ];
        let env: Value = broker
            .iter()
            .chain(variables)
            .map(|(name, value)| json!({"name": name, "value": value}))
            .collect();
        let container = json!({"name": "app", "image": "localhost/weir-example:dev", "env": env});
        json!({"consumerPodSpec": {"default": {"containers": [container], "nodeSelector": null, "tolerations": null}}})
    }

    pub async fn edit(&self, kind: Kind, name: &str, spec: Value) -> Result<Value> {
        self.api.patch(kind, name, json!({"spec": spec})).await
    }

    pub async fn set_image(&self, consumer: &str, image: &str) -> Result<Value> {
        self.edit(
            CONSUMER,
            consumer,
            json!({"consumerPodSpec": {"default": {"containers": [{"name": "app", "image": image}]}}}),
        )
        .await
    }

    pub async fn annotate(&self, kind: Kind, name: &str, key: &str, value: Option<&str>) -> Result<Value> {
        self.api.patch(kind, name, json!({"metadata": {"annotations": {key: value}}})).await
    }

    /// The object, once its status describes its current spec and passes `check`.
    pub async fn when(&self, kind: Kind, name: &str, check: impl Fn(&Value) -> bool) -> Result<Value> {
        self.when_within(TIMEOUT, kind, name, check).await
    }

    pub async fn when_within(
        &self,
        timeout: Duration,
        kind: Kind,
        name: &str,
        check: impl Fn(&Value) -> bool,
    ) -> Result<Value> {
        within(timeout, &format!("{} {name}", kind.1), async || {
            let object = self.api.get(kind, name).await?;
            let is_current = object["status"]["observedGeneration"] == object["metadata"]["generation"];
            ensure!(is_current && check(&object), "its status is {:#}", object["status"]);
            Ok(object)
        })
        .await
    }

    pub async fn ready(&self, kind: Kind, name: &str) -> Result<Value> {
        self.when(kind, name, |it| condition(it, "Ready")["status"] == "True")
            .await
            .context("it should be Ready")
    }

    /// Waits for a condition, written as `Ready=False/Reason`, whose message holds `words`.
    pub async fn says(&self, kind: Kind, name: &str, expected: &str, words: &str) -> Result<Value> {
        let (type_, state) = expected.split_once('=').context("no =")?;
        let holds = |object: &Value| {
            let found = condition(object, type_);
            format!("{}/{}", text(found, "/status"), text(found, "/reason")) == state
                && text(found, "/message").contains(words)
        };
        self.when(kind, name, holds).await.with_context(|| format!("it should say {expected}: {words}"))
    }

    pub async fn pods(&self, consumer: &str) -> Result<Pods> {
        let pods = self.api.list(POD, &format!("weir.dev/consumer={consumer}")).await?;
        Ok(pods.into_iter().map(|pod| (api::name(&pod).to_owned(), pod)).collect())
    }

    pub async fn pods_when(&self, consumer: &str, check: impl Fn(&Pods) -> bool) -> Result<Pods> {
        eventually(&format!("the pods of {consumer}"), async || {
            let pods = self.pods(consumer).await?;
            let states = pods
                .iter()
                .map(|(name, pod)| (name, image(pod), api::is_ready(pod), text(pod, "/spec/nodeName")));
            ensure!(check(&pods), "they are {:?}", states.collect::<Vec<_>>());
            Ok(pods)
        })
        .await
    }

    /// The pods, once the consumer is Ready and they are all there is.
    pub async fn settled(&self, consumer: &str) -> Result<Pods> {
        let desired = self.ready(CONSUMER, consumer).await?["status"]["desiredReplicas"].clone();
        self.pods_when(consumer, |pods| desired == pods.len() && pods.values().all(api::is_ready)).await
    }

    /// Waits for the last status that a new consumer gets while nobody reads its empty stream. Its starts are measured
    /// a poll after they were stored, which may be before or after its pods are Ready.
    pub async fn idle(&self, consumer: &str) -> Result<()> {
        let is_final = |it: &Value| {
            condition(it, "Ready")["status"] == "True"
                && it["status"]["lag"] == 0
                && it["status"]["worstPartitions"][0]["reason"] == "NoReader"
        };
        self.when(CONSUMER, consumer, is_final).await.map(drop)
    }

    /// Deletes a pod as a person would, and returns it as it was.
    pub async fn delete_pod(&self, name: &str) -> Result<Value> {
        let pod = self.api.get(POD, name).await?;
        self.promises.excuse(&pod);
        self.api.delete(POD, name).await.map(|()| pod)
    }

    /// Whether its budget let the pod be evicted.
    pub async fn evict(&self, name: &str) -> Result<bool> {
        let eviction = Kind("policy/v1", "Eviction", "").named(name, json!({}));
        match self.api.call(Method::POST, &format!("{}/{name}/eviction", self.api.path(POD)), &eviction).await
        {
            Err(kube::Error::Api(status)) if status.code == 429 => Ok(false),
            reply => Ok(reply.map(|_| true)?),
        }
    }

    /// Tells the simulated node what has become of a pod.
    pub async fn set_state(&self, pod: &str, state: &str) -> Result<Value> {
        self.annotate(POD, pod, simulator::STATE, Some(state)).await
    }

    /// The pod that has taken the name of `old`, once it is Ready.
    pub async fn successor(&self, old: &Value) -> Result<Value> {
        eventually(&format!("{} to be replaced", api::name(old)), async || {
            let pod = self.api.get(POD, api::name(old)).await?;
            ensure!(uid(&pod) != uid(old) && api::is_ready(&pod), "its status is {}", pod["status"]);
            Ok(pod)
        })
        .await
    }

    /// The events of this reason about the object `name`.
    pub async fn events(&self, name: &str, reason: &str) -> Result<Vec<Value>> {
        let mut events = self.api.list(EVENT, "").await?;
        events.retain(|event| event["involvedObject"]["name"] == name && event["reason"] == reason);
        Ok(events)
    }

    /// How often that event has happened, its repeats in a series included.
    pub async fn occurrences(&self, name: &str, reason: &str) -> Result<u64> {
        let events = self.events(name, reason).await?;
        Ok(events.iter().map(|event| event["series"]["count"].as_u64().unwrap_or(1)).sum())
    }

    /// Waits for an event, written as `Warning/Reason`, whose message holds `words`.
    pub async fn announces(&self, name: &str, expected: &str, words: &str) -> Result<()> {
        let (type_, reason) = expected.split_once('/').context("no /")?;
        eventually(&format!("the event {expected}: {words}"), async || {
            let events = self.events(name, reason).await?;
            ensure!(
                events.iter().any(|it| it["type"] == type_ && text(it, "/message").contains(words)),
                "there are {events:?}"
            );
            Ok(())
        })
        .await
    }

    pub async fn gone(&self, kind: Kind, name: &str) -> Result<()> {
        let api = if kind.1 == NAMESPACE.1 { self.api.cluster() } else { self.api.clone() };
        eventually(&format!("{} {name} to go", kind.1), async || {
            ensure!(!api.exists(kind, name).await?, "its status is {}", api.get(kind, name).await?["status"]);
            Ok(())
        })
        .await
    }

    /// The audit log's entries for the controllers' requests in this namespace.
    pub fn requests(&self) -> Result<Vec<Value>> {
        let (log, here) = (
            std::fs::read_to_string(self.lab.audit_log())?,
            format!("\"namespace\":\"{}\"", self.namespace()),
        );
        Ok(log
            .lines()
            .filter(|line| line.contains(&here))
            .filter_map(|line| serde_json::from_str(line).ok())
            .collect())
    }

    /// The paths of those that write, and were received after `since`. Counting the log twice would not do, as an entry
    /// may be logged after its effect can be seen.
    pub fn writes_since(&self, since: Timestamp) -> Result<Vec<String>> {
        let mut paths = Vec::new();
        for request in self.requests()? {
            let received: Timestamp = text(&request, "/requestReceivedTimestamp").parse()?;
            if received > since && !["get", "list", "watch"].contains(&text(&request, "/verb")) {
                paths.push(text(&request, "/requestURI").to_owned());
            }
        }
        Ok(paths)
    }
}
