//! A watch on one namespace that fails at the first broken promise.
//!
//! It judges by the order of the API server's own events, and shares nothing with the controller.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use anyhow::{Result, ensure};
use futures::StreamExt;
use parking_lot::{Mutex, MutexGuard};
use serde_json::Value;

use crate::api::{Api, POD, STREAM, condition, is_ready, is_terminating, items, name, text};

/// What a test declares of a consumer while its size is steady.
#[derive(Clone, Debug)]
pub struct Limits {
    pub slots: usize,
    pub max_unavailable: usize,
    pub is_grouped: bool,
}

#[derive(Clone, Default)]
pub struct Promises(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    limits: HashMap<String, Limits>,
    /// The uids of the pods that the test itself took down.
    excused: BTreeSet<String>,
    pods: HashMap<String, Value>,
    partitions: HashMap<String, Vec<Value>>,
    /// The grouped consumer that has had a healthy pod stopped, and is not yet whole again.
    updating: Option<String>,
    stops: Vec<String>,
}

impl Promises {
    pub fn limit(&self, consumer: &str, limits: Limits) {
        self.state().limits.insert(consumer.to_owned(), limits);
    }

    pub fn lift_limit(&self, consumer: &str) {
        self.state().limits.remove(consumer);
    }

    pub fn excuse(&self, pod: &Value) {
        self.state().excused.insert(text(pod, "/metadata/uid").to_owned());
    }

    /// The names of the healthy pods that Weir has stopped, in order.
    pub fn stops(&self) -> Vec<String> {
        self.state().stops.clone()
    }

    /// Runs `story`, and cuts it short if a promise is broken.
    pub async fn hold_during<T>(&self, api: &Api, story: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            outcome = story => outcome,
            broken = self.watch(api) => Err(broken),
        }
    }

    /// Returns only when a promise is broken.
    pub async fn watch(&self, api: &Api) -> anyhow::Error {
        // What an earlier watch saw may have changed unseen.
        self.state().forget_pods();
        let pods = api.watch(POD).map(|(pod, is_gone)| self.state().see_pod(pod, is_gone));
        let streams = api
            .watch(STREAM)
            .map(|(stream, is_gone)| if is_gone { Ok(()) } else { self.state().see_stream(&stream) });
        let broken = futures::stream::select(pods, streams).filter_map(|seen| std::future::ready(seen.err()));
        std::pin::pin!(broken)
            .next()
            .await
            .unwrap_or_else(|| anyhow::anyhow!("the watch ended"))
            .context("a promise was broken")
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock()
    }
}

fn consumer_of(pod: &Value) -> &str {
    pod["metadata"]["labels"]["weir.dev/consumer"].as_str().unwrap_or_default()
}

fn partition_of(pod: &Value) -> Option<&Value> {
    let variables = items(&pod["spec"]["containers"][0]["env"]);
    variables.iter().find(|it| it["name"] == "SUPER_STREAM_PARTITION").map(|it| &it["value"])
}

/// The images that the tests use for a release that can never work.
fn is_doomed(pod: &Value) -> bool {
    ["unpullable", "crashing"].iter().any(|word| text(pod, "/spec/containers/0/image").contains(word))
}

impl State {
    fn forget_pods(&mut self) {
        self.pods.clear();
        self.updating = None;
    }

    fn see_stream(&mut self, stream: &Value) -> Result<()> {
        let now = items(&stream["status"]["partitions"]);
        let before = self
            .partitions
            .insert(text(stream, "/metadata/uid").to_owned(), now.to_vec())
            .unwrap_or_default();
        ensure!(
            now.starts_with(&before),
            "the partitions of {} went from {before:?} to {now:?}",
            name(stream)
        );
        Ok(())
    }

    fn see_pod(&mut self, pod: Value, is_gone: bool) -> Result<()> {
        let (uid, consumer) = (text(&pod, "/metadata/uid").to_owned(), consumer_of(&pod));
        if consumer.is_empty() || pod["metadata"]["ownerReferences"].is_null() {
            return Ok(());
        }
        let was_ready = self.pods.remove(&uid).as_ref().is_some_and(is_ready);
        let others: Vec<&Value> = self.pods.values().filter(|other| consumer_of(other) == consumer).collect();
        let twin = others
            .iter()
            .find(|other| partition_of(&pod).is_some() && partition_of(other) == partition_of(&pod));
        ensure!(
            twin.is_none(),
            "{} and {:?} both hold {:?}",
            name(&pod),
            twin.map(|it| name(it)),
            partition_of(&pod)
        );

        let is_evicted = !condition(&pod, "DisruptionTarget").is_null();
        let was_stopped =
            was_ready && (is_gone || is_terminating(&pod)) && !is_evicted && !self.excused.contains(&uid);
        self.stops.extend(was_stopped.then(|| name(&pod).to_owned()));
        if let Some(limits) = self.limits.get(consumer) {
            let all = || others.iter().copied().chain((!is_gone).then_some(&pod));
            let down = limits.slots.saturating_sub(all().filter(|pod| is_ready(pod)).count());
            ensure!(
                !was_stopped || down <= limits.max_unavailable,
                "stopping {} left {down} pods down",
                name(&pod)
            );
            let doomed = all().filter(|pod| is_doomed(pod) && !is_terminating(pod)).count();
            ensure!(doomed <= limits.max_unavailable, "a bad release of {consumer} reached {doomed} pods");
            if limits.is_grouped && was_stopped {
                let holder = self.updating.get_or_insert_with(|| consumer.to_owned());
                ensure!(holder == consumer, "{} was stopped while {holder} was updating", name(&pod));
            }
            self.updating.take_if(|holder| holder == consumer && down == 0);
        }
        if !is_gone {
            self.pods.insert(uid, pod);
        }
        Ok(())
    }
}
