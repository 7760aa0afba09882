//! Starting, replacing and rolling pods, beside a StatefulSet.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use axum::http::Method;
use futures::{StreamExt, stream::LocalBoxStream};
use serde_json::{Value, json};
use weir_lab::{
    api::{CONSUMER, Kind, POD, STATEFUL_SET, condition, is_ready, merged, name},
    scene::{self, Scene, uid},
};

use crate::{
    bench::Bench,
    figures::{Rounds, percentile, timed},
};

/// A watch, so that an end is timed by its event and not by a poll.
pub(crate) struct Progress(LocalBoxStream<'static, (Value, bool)>);

impl Progress {
    pub(crate) fn of(t: &Scene, kind: Kind) -> Self {
        Self(t.api.watch(kind).boxed_local())
    }

    pub(crate) async fn until(&mut self, mut is_reached: impl FnMut(&Value) -> bool) -> Result<Value> {
        self.until_event(|object, is_gone| !is_gone && is_reached(object)).await
    }

    async fn until_event(&mut self, mut is_reached: impl FnMut(&Value, bool) -> bool) -> Result<Value> {
        let reached = async {
            while let Some((object, is_gone)) = self.0.next().await {
                if is_reached(&object, is_gone) {
                    return Some(object);
                }
            }
            None
        };
        tokio::time::timeout(Duration::from_secs(900), reached).await?.context("the watch ended")
    }

    /// Until this many distinct pods of `version` have been seen Ready.
    pub(crate) async fn pods_ready(&mut self, count: usize, version: &str) -> Result<()> {
        let mut ready = std::collections::HashSet::new();
        let is_last = |pod: &Value| {
            ready.extend(
                (is_ready(pod) && pod["metadata"]["labels"]["version"] == version)
                    .then(|| uid(pod).to_owned()),
            );
            ready.len() == count
        };
        self.until(is_last).await.map(drop)
    }
}

pub(crate) fn is_ready_now(object: &Value) -> bool {
    condition(object, "Ready")["status"] == "True"
        && object["status"]["observedGeneration"] == object["metadata"]["generation"]
}

/// One of the two that are compared. Its objects and its pods have its name.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Side {
    Weir,
    Peer,
}

pub(crate) const SIDES: [Side; 2] = [Side::Weir, Side::Peer];

impl Side {
    pub(crate) fn name(self) -> &'static str {
        if self == Self::Weir { "weir" } else { "peer" }
    }

    /// The peer's pods get the affinity that Weir adds, as the scheduler's work depends on it.
    pub(crate) async fn create(
        self,
        t: &Scene,
        pods: usize,
        spec: &Value,
        is_balanced: bool,
    ) -> Result<Value> {
        if self == Self::Weir {
            let mut consumer =
                json!({"superStreamReference": {"name": "orders"}, "consumerPodSpec": {"default": spec}});
            consumer["updateStrategy"] = json!({"minReadySeconds": 0});
            consumer["podMetadata"] = json!({"labels": {"version": "0"}});
            let balanced =
                if is_balanced { json!({"assignment": "Balanced", "replicas": pods}) } else { json!({}) };
            return t.api.create(CONSUMER, "weir", json!({"spec": merged(consumer, &balanced)})).await;
        }
        let selector = json!({"matchLabels": {"app": "peer"}});
        let apart = |weight, key| json!({"weight": weight, "podAffinityTerm": {"topologyKey": key, "labelSelector": selector}});
        let terms = [apart(100, "kubernetes.io/hostname"), apart(99, "topology.kubernetes.io/zone")];
        let spec = merged(
            spec.clone(),
            &json!({"affinity": {"podAntiAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": terms}}}),
        );
        let template = json!({"metadata": {"labels": {"app": "peer", "version": "0"}}, "spec": spec});
        let set = json!({"replicas": pods, "podManagementPolicy": "Parallel", "selector": selector, "template": template});
        t.api.create(STATEFUL_SET, "peer", json!({"spec": set})).await
    }

    pub(crate) async fn roll(self, t: &Scene, pods: usize, version: &str) -> Result<f64> {
        // The other side's pods are in the same namespace, and must not count.
        let version = &format!("{}-{version}", self.name());
        let (labels, mut progress) = (json!({"labels": {"version": version}}), Progress::of(t, POD));
        progress.until(|_| true).await?;
        timed(async {
            match self {
                Self::Weir => t.edit(CONSUMER, "weir", json!({"podMetadata": labels})).await?,
                Self::Peer => t.edit(STATEFUL_SET, "peer", json!({"template": {"metadata": labels}})).await?,
            };
            progress.pods_ready(pods, version).await
        })
        .await
    }
}

pub(crate) async fn thousand(bench: &Bench) -> Result<()> {
    bench.restart_controller().await?;
    let (mut times, mut writes) = (Rounds::default(), Rounds::default());
    for round in 0..3 {
        let (weir, peer) =
            (start_many(bench, Side::Weir, round).await?, start_many(bench, Side::Peer, round).await?);
        times.push(weir.0, peer.0);
        writes.push(weir.1, peer.1);
    }
    times.report("1000 pods to Ready", "s");
    writes.report("the controller's writes for that", "a pod");
    for (stopped, started) in [("manager", "throttled-manager"), ("throttled-manager", "manager")] {
        bench.lab.order("kill", stopped).await?;
        bench.lab.order("start", started).await?;
        if started != "manager" {
            println!(
                "the StatefulSet at its default rate limit: {:.1} s",
                start_many(bench, Side::Peer, 9).await?.0
            );
        }
    }

    Ok(())
}

pub(crate) async fn hundred(bench: &Bench) -> Result<()> {
    bench.restart_controller().await?;
    let t = Scene::new(&bench.lab, "hundred").await?;
    t.orders(json!({"partitions": 100})).await?;
    for side in SIDES {
        side.create(&t, 100, &scene::simulated("app:1"), false).await?;
    }
    Progress::of(&t, POD).pods_ready(200, "0").await?;
    let [mut medians, mut tails, mut rolls] = <[Rounds; 3]>::default();
    for version in ["1", "2", "3"] {
        let [weir, peer] = replacements(&t).await?;
        medians.push(percentile(&weir, 50), percentile(&peer, 50));
        tails.push(percentile(&weir, 99), percentile(&peer, 99));
        rolls.push(Side::Weir.roll(&t, 100, version).await?, Side::Peer.roll(&t, 100, version).await?);
    }
    medians.report("replacing a pod, p50", "ms");
    tails.report("replacing a pod, p99", "ms");
    rolls.report("rolling 100 pods", "s");
    remove(&t).await
}

/// The seconds that it takes, and the writes for each pod.
async fn start_many(bench: &Bench, side: Side, round: usize) -> Result<(f64, f64)> {
    let t = Scene::new(&bench.lab, &format!("thousand-{}-{round}", side.name())).await?;
    t.orders(json!({})).await?;
    let (mut progress, began) = (Progress::of(&t, POD), jiff::Timestamp::now());
    let seconds = timed(async {
        side.create(&t, 1000, &scene::simulated("app:1"), true).await?;
        progress.pods_ready(1000, "0").await
    });
    let figures = (seconds.await?, t.writes_since(began)?.len() as f64 / 1000.0);
    remove(&t).await.map(|()| figures)
}

/// Leaves nothing that could weigh on the next measurement.
pub(crate) async fn remove(t: &Scene) -> Result<()> {
    for kind in [CONSUMER, STATEFUL_SET, POD] {
        t.api.call(Method::DELETE, &t.api.path(kind), &json!({"gracePeriodSeconds": 0})).await?;
    }
    weir_lab::wait::eventually("the pods to go", async || {
        t.api.list(POD, "").await?.is_empty().then_some(()).context("some remain")
    })
    .await?;
    t.clear().await
}

/// For each side, the milliseconds between the events of each pod's removal and of its successor's creation.
async fn replacements(t: &Scene) -> Result<[Vec<f64>; 2]> {
    let (mut progress, mut times) = (Progress::of(t, POD), [Vec::new(), Vec::new()]);
    progress.until(|_| true).await?;
    for number in 0..100 {
        for (side, times) in SIDES.into_iter().zip(&mut times) {
            let pod = format!("{}-{number}", side.name());
            let (path, at_once) = (format!("{}/{pod}", t.api.path(POD)), json!({"gracePeriodSeconds": 0}));
            let replaced = async {
                progress.until_event(|it, is_gone| is_gone && name(it) == pod).await?;
                let removed = Instant::now();
                progress.until(|it| name(it) == pod).await?;
                times.push(1000.0 * removed.elapsed().as_secs_f64());
                progress.until(|it| name(it) == pod && is_ready(it)).await
            };
            tokio::try_join!(replaced, async { Ok(t.api.call(Method::DELETE, &path, &at_once).await?) })?;
        }
    }
    Ok(times)
}
