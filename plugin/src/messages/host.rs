//! The pod in which a command reads from the broker: one of the consumer's, or else one that lives as long as the command.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use k8s_openapi::api::core::v1::Pod;
use kube::{
    Resource, ResourceExt,
    api::{DeleteParams, PostParams},
};
use serde_json::json;
use tokio::signal::unix::{SignalKind, signal};
use weir_shared::{
    consumer::{Resources, SuperStreamConsumer},
    naming::PEEK_LABEL,
    object::Stored,
    sidecar::{self, CONTAINER, LOGIN_FOLDER, LOGIN_VOLUME, PROGRAM, dialogue},
};

use super::target::Target;
use crate::{
    cluster::Cluster,
    error::explain,
    pod::items,
    wait::{self, Poll},
};

const START_TIMEOUT: Duration = Duration::from_secs(120);
/// It ends by itself, in case the plugin is killed outright.
const MAX_LIFE_SECONDS: u32 = 900;

/// Gives `work` the name of a pod that has the login of `secret`. With `is_chosen`, no sidecar's will do.
pub(super) async fn within<T>(
    target: &Target<'_>,
    (secret, is_chosen): (&str, bool),
    work: impl AsyncFnOnce(&str) -> Result<T>,
) -> Result<T> {
    delete_leftovers(target).await?;
    if let Some(pod) = target.sidecars().await?.first().filter(|_| !is_chosen) {
        return work(&pod.name).await;
    }
    let cluster = target.cluster;
    // From here on a signal waits its turn, so none comes between making the pod and knowing its name.
    let [interrupt, terminate, hangup] =
        [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()].map(signal);
    let (mut interrupt, mut terminate, mut hangup) = (interrupt?, terminate?, hangup?);
    let pod = manifest(target, secret)?;
    let created = cluster.api().create(&PostParams::default(), &pod).await.map_err(explain);
    let name = created.context("no sidecar runs, and a pod to read through cannot be made")?.name_any();
    let outcome = tokio::select! {
        outcome = async { await_start(cluster, &name).await?; work(&name).await } => outcome,
        _ = interrupt.recv() => Err(anyhow!("interrupted")),
        _ = terminate.recv() => Err(anyhow!("terminated")),
        _ = hangup.recv() => Err(anyhow!("the terminal has gone")),
    };
    delete(cluster, &name).await.and(outcome)
}

fn manifest(target: &Target, secret: &str) -> Result<Stored<Pod>> {
    let image = target
        .status
        .sidecar_image
        .as_ref()
        .context("Weir has yet to name its image in the consumer's status")?;
    // Whatever lets the consumer's pods pull their images may be needed for this one.
    let template = &target.consumer.template;
    let theirs = template.default.iter().chain(template.per_routing_key.values()).next();
    let theirs = theirs.map(|spec| spec.known_fields()).unwrap_or_default();
    let owner = json!({
        "apiVersion": SuperStreamConsumer::api_version(&()),
        "kind": SuperStreamConsumer::kind(&()),
        "name": target.name,
        "uid": target.object.uid(),
    });
    let container = json!({
        "name": CONTAINER,
        "image": image,
        "command": [PROGRAM, dialogue::IDLE],
        "env": sidecar::variables(secret),
        "resources": target.delivery.as_ref().map_or_else(Resources::standard, |it| it.resources.clone()),
        "securityContext": sidecar::security_context(),
        "volumeMounts": [{"name": LOGIN_VOLUME, "mountPath": LOGIN_FOLDER, "readOnly": true}],
    });
    let metadata = json!({
        "generateName": format!("{}-peek-", target.name),
        "labels": {PEEK_LABEL: target.name},
        "ownerReferences": [owner],
    });
    let spec = json!({
        "activeDeadlineSeconds": MAX_LIFE_SECONDS,
        "automountServiceAccountToken": false,
        "containers": [container],
        "imagePullSecrets": theirs["imagePullSecrets"],
        "restartPolicy": "Never",
        "serviceAccountName": theirs["serviceAccountName"],
        // With 0, the pod would vanish under a kubelet that is still at work on it, and some kubelets crash at that.
        "terminationGracePeriodSeconds": 1,
        "volumes": [sidecar::login_volume(secret)],
    });
    Ok(Stored::new(serde_json::from_value(metadata)?, spec))
}

async fn await_start(cluster: &Cluster, name: &str) -> Result<()> {
    let look = async || {
        let status = cluster.api::<Pod>().get(name).await.map_err(explain)?.status;
        let waiting = &status["containerStatuses"][0]["state"]["waiting"];
        let conditions = items(&status["conditions"]);
        let words = [waiting, &status].into_iter().chain(conditions).find_map(|it| it["message"].as_str());
        let words = words.unwrap_or("it is pending").to_owned();
        match (status["phase"].as_str(), waiting["reason"].as_str()) {
            (Some("Running"), _) => Ok(Poll::Ready(())),
            (Some("Pending"), None | Some("ContainerCreating" | "PodInitializing")) => {
                Ok(Poll::Pending(words))
            }
            _ => bail!("the pod to read through does not start: {words}"),
        }
    };
    match wait::until(START_TIMEOUT, look).await? {
        Poll::Ready(()) => Ok(()),
        Poll::Pending(words) => bail!("the pod to read through has not started in time: {words}"),
    }
}

/// Those of a plugin that was killed outright.
async fn delete_leftovers(target: &Target<'_>) -> Result<()> {
    for pod in target.cluster.list::<Pod>(&format!("{PEEK_LABEL}={}", target.name)).await? {
        if pod.status["phase"] == "Failed" {
            delete(target.cluster, &pod.name_any()).await?;
        }
    }
    Ok(())
}

async fn delete(cluster: &Cluster, name: &str) -> Result<()> {
    match cluster.api::<Pod>().delete(name, &DeleteParams::default()).await {
        Err(kube::Error::Api(status)) if status.code == 404 => Ok(()),
        deleted => deleted.map(drop).map_err(explain).with_context(|| format!("delete pod {name} yourself")),
    }
}
