//! The faults in which a process dies, stands still or cannot be heard.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use weir_lab::{
    api::{CONSUMER, LEASE, POD, is_ready, name, text},
    command::{Run, command},
    container::Container::{self, Program},
    environment::install,
    management,
    scene::{Scene, uid},
    wait::{eventually, within},
};

/// A partition that has been restarted lately waits longer for its next restart.
const HEALING_TIMEOUT: Duration = Duration::from_secs(600);

pub(crate) async fn evict(t: &Scene, pod: &Value) -> Result<()> {
    eventually("the budget to allow it", async || {
        t.evict(name(pod)).await?.then_some(()).context("it does not")
    })
    .await?;
    eventually("it to go", async || has_gone(t, pod).await).await
}

/// Kills a pod's container as running out of memory would.
pub(crate) async fn kill(t: &Scene, pod: &Value, container: Container) -> Result<()> {
    t.promises.excuse(pod);
    container.signal(pod, "KILL").await?;
    restarted(t, pod, container).await
}

/// The program stands still while its pod stays Ready and subscribed. Only Weir can end that, and only if it is asked to.
pub(crate) async fn hang(t: &Scene, consumer: &str, pod: &Value) -> Result<()> {
    t.edit(CONSUMER, consumer, json!({"progress": {"stuckAfterSeconds": 15, "restart": "WhenStuck"}}))
        .await?;
    Program.signal(pod, "STOP").await?;
    within(HEALING_TIMEOUT, "Weir to replace the hung pod", async || has_gone(t, pod).await).await?;
    t.edit(CONSUMER, consumer, json!({"progress": null})).await.map(drop)
}

pub(crate) async fn pause(pod: &Value, meanwhile: impl Future<Output = Result<()>>) -> Result<()> {
    Program.signal(pod, "STOP").await?;
    meanwhile.await?;
    Program.signal(pod, "CONT").await
}

pub(crate) async fn leader(t: &Scene) -> Result<Value> {
    let system = t.api.within(install::NAMESPACE);
    let lease = system.get(LEASE, "weir-controller").await?;
    system.get(POD, text(&lease, "/spec/holderIdentity").split('_').next().unwrap_or_default()).await
}

/// The leader wakes while its successor is at work, and must then exit.
pub(crate) async fn freeze_leader(t: &Scene) -> Result<()> {
    let frozen = leader(t).await?;
    Program.signal(&frozen, "STOP").await?;
    eventually("another replica to lead", async || {
        ensure!(uid(&leader(t).await?) != uid(&frozen), "none does");
        Ok(())
    })
    .await?;
    Program.signal(&frozen, "CONT").await?;
    restarted(t, &frozen, Program).await
}

/// Drops every packet of the connections that `pod` has open, until `meanwhile` has ended. New ones work.
pub(crate) async fn silence(pod: &Value, meanwhile: impl Future<Output = Result<()>>) -> Result<()> {
    let address = text(pod, "/status/podIP");
    let sockets = command("ss", ["-Htn", "state", "established", "dst", address]).run().await?;
    // By both ports, as the pod may give the same one to a new connection that goes elsewhere.
    let ports = sockets.lines().filter_map(|line| {
        let mut ports = line.split_whitespace().rev().filter_map(|end| end.rsplit(':').next());
        ports.next().zip(ports.next())
    });
    let rules = Vec::from_iter(ports.flat_map(|(of_pod, of_host)| {
        [
            ["INPUT", "--source", address, "--sport", of_pod, "--dport", of_host],
            ["OUTPUT", "--destination", address, "--dport", of_pod, "--sport", of_host],
        ]
    }));
    ensure!(!rules.is_empty(), "{} has no connection", name(pod));
    let change = async |action| {
        for [chain, matches @ ..] in &rules {
            let mut iptables = command("iptables", ["--wait", action, chain, "--protocol", "tcp"]);
            iptables.args(matches).args(["--jump", "DROP"]).run().await?;
        }
        anyhow::Ok(())
    };
    change("--insert").await?;
    meanwhile.await?;
    change("--delete").await
}

/// Gives the first of `orders` to these parts of the lab, and the second once `meanwhile` has ended.
pub(crate) async fn interrupt(
    t: &Scene,
    parts: &[String],
    orders: [&str; 2],
    meanwhile: impl Future<Output = Result<()>>,
) -> Result<()> {
    for part in parts {
        t.lab.order(orders[0], part).await?;
    }
    meanwhile.await?;
    for part in parts {
        t.lab.order(orders[1], part).await?;
    }
    tokio::try_join!(management::ready(&t.lab.broker), install::api_server_ready(&t.api)).map(drop)
}

/// Returns once that container is a new one, and Ready, or Weir has replaced the pod.
async fn restarted(t: &Scene, pod: &Value, container: Container) -> Result<()> {
    eventually("its container to be restarted", async || {
        let Some(now) = find(t, pod).await? else { return Ok(()) };
        ensure!(container.id(&now) != container.id(pod) && is_ready(&now), "its status is {}", now["status"]);
        Ok(())
    })
    .await
}

async fn has_gone(t: &Scene, pod: &Value) -> Result<()> {
    ensure!(find(t, pod).await?.is_none(), "{} is still there", name(pod));
    Ok(())
}

async fn find(t: &Scene, pod: &Value) -> Result<Option<Value>> {
    let home = t.api.within(text(pod, "/metadata/namespace"));
    Ok(home.list(POD, "").await?.into_iter().find(|it| uid(it) == uid(pod)))
}
