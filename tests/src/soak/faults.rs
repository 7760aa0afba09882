//! The faults. Each returns once Weir and the consumers have recovered from it.

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::{
    api::{CONSUMER, LEASE, POD, STREAM, is_ready, name, text},
    command::{Run, command},
    lab::install,
    promises::Limits,
    scene::{Scene, image, uid},
    wait::eventually,
};

pub const CONSUMERS: [&str; 2] = ["fixed", "balanced"];
const MAX_PARTITIONS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    GoodRelease,
    BadRelease,
    Evict,
    KillConsumer,
    Grow,
    RotateCertificate,
    RestartBroker,
    KillWebhook,
    KillControllerInRelease,
    RestartApiServer,
}

pub struct Chaos<'a> {
    t: &'a Scene,
    rng: Rng,
    partitions: usize,
    version: u32,
}

impl<'a> Chaos<'a> {
    pub fn new(t: &'a Scene, seed: u64) -> Self {
        Self { t, rng: Rng::with_seed(seed), partitions: 2, version: 0 }
    }

    pub fn draw(&mut self, may_kill_weir: bool) -> Fault {
        use Fault::*;
        let grows = usize::from(self.partitions < MAX_PARTITIONS);
        let always = [
            (GoodRelease, 4),
            (BadRelease, 3),
            (Evict, 6),
            (KillConsumer, 4),
            (Grow, grows),
            (RotateCertificate, 2),
            (RestartBroker, 1),
        ];
        let fatal = [(KillWebhook, 3), (KillControllerInRelease, 3), (RestartApiServer, 1)]
            .into_iter()
            .filter(|_| may_kill_weir);
        let deck: Vec<Fault> =
            always.into_iter().chain(fatal).flat_map(|(fault, weight)| vec![fault; weight]).collect();
        self.rng.choice(deck).unwrap_or(Evict)
    }

    pub async fn deal(&mut self, fault: Fault) -> Result<()> {
        let (t, consumer) = (self.t, CONSUMERS[self.rng.usize(..2)]);
        let system = t.api.within(install::NAMESPACE);
        for (name, slots) in CONSUMERS.into_iter().zip([self.partitions, 2]) {
            t.promises.limit(name, Limits { slots, max_unavailable: 1, is_grouped: true });
        }
        let victim = self.rng.choice(t.pods(consumer).await?.into_values()).context("there is no pod")?;
        match fault {
            Fault::GoodRelease => self.release().await?,
            Fault::BadRelease => {
                t.set_image(consumer, "localhost/unpullable:1").await?;
                t.says(CONSUMER, consumer, "Reconciling=True/Updating", "cannot pull image").await?;
                // An old pod that is lost meanwhile must come back as it was.
                let pods = t.pods(consumer).await?;
                t.delete_pod(name(pods.values().find(|pod| is_ready(pod)).context("the release spread")?))
                    .await?;
                let is_back = |pod: &&Value| is_ready(pod) && pods.values().all(|old| uid(old) != uid(pod));
                t.pods_when(consumer, |now| {
                    now.values().find(is_back).is_some_and(|pod| image(pod).contains("example"))
                })
                .await?;
                t.edit(CONSUMER, consumer, t.example(&[("VERSION", &self.version.to_string())])).await?;
            }
            Fault::Evict => {
                eventually("the budget to allow it", async || {
                    t.evict(name(&victim)).await?.then_some(()).context("it does not")
                })
                .await?;
                t.pods_when(consumer, |pods| pods.values().all(|pod| uid(pod) != uid(&victim))).await?;
            }
            Fault::KillConsumer => kill(t, &t.api, &victim).await?,
            Fault::Grow => {
                self.partitions += 1;
                t.edit(STREAM, "orders", json!({"partitions": self.partitions})).await?;
                t.when(CONSUMER, "fixed", |it| it["status"]["desiredReplicas"] == self.partitions).await?;
            }
            Fault::RotateCertificate => install::issue_certificate(&[]).await?,
            Fault::RestartBroker | Fault::RestartApiServer => {
                let part = if fault == Fault::RestartBroker { "broker" } else { "apiserver" };
                t.lab.order("kill", part).await?;
                t.lab.order("start", part).await?;
                tokio::try_join!(crate::management::ready(&t.lab.broker), install::api_server_ready(&t.api))?;
            }
            Fault::KillWebhook => {
                let pod = self.rng.choice(system.list(POD, "app.kubernetes.io/name=weir-webhook").await?);
                kill(t, &system, &pod.context("there is no webhook")?).await?;
            }
            Fault::KillControllerInRelease => {
                self.release().await?;
                let lease = system.get(LEASE, "weir-controller").await?;
                let leader = text(&lease, "/spec/holderIdentity").split('_').next().unwrap_or_default();
                kill(t, &system, &system.get(POD, leader).await?).await?;
            }
        }
        self.recovered().await
    }

    async fn release(&mut self) -> Result<()> {
        self.version += 1;
        for name in CONSUMERS {
            self.t.edit(CONSUMER, name, self.t.example(&[("VERSION", &self.version.to_string())])).await?;
        }
        Ok(())
    }

    async fn recovered(&self) -> Result<()> {
        let t = self.t;
        install::ready(&t.lab, &t.api).await?;
        eventually("every pod to subscribe", async || {
            let rows = t.broker.get(&["stream", "consumers", "%"]).await?;
            let count = crate::api::items(&rows).len();
            ensure!(count == 3 * self.partitions, "there are {count} subscriptions");
            Ok(())
        })
        .await?;
        for name in CONSUMERS {
            t.settled(name).await?;
        }
        t.ready(STREAM, "orders").await.map(drop)
    }
}

/// Kills a pod's container as running out of memory would, and waits until the kubelet has restarted it.
async fn kill(t: &Scene, home: &crate::api::Api, pod: &Value) -> Result<()> {
    let container =
        |pod: &Value| text(pod, "/status/containerStatuses/0/containerID").replace("containerd://", "");
    t.promises.excuse(pod);
    command("ctr", ["--namespace=k8s.io", "tasks", "kill", "--signal=KILL", &container(pod)]).run().await?;
    eventually("its container to be restarted", async || {
        let now = home.get(POD, name(pod)).await?;
        ensure!(container(&now) != container(pod) && is_ready(&now), "its status is {}", now["status"]);
        Ok(())
    })
    .await
}
