//! `version`: the plugin's, and the cluster's.

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use anyhow::Result;
use http::Request;
use k8s_openapi::api::core::v1::Pod;
use kube::{Api, api::ListParams};
use serde_json::Value;
use weir_shared::{
    crd::{self, VERSION},
    text::printable,
};

use crate::{cluster::Cluster, error::explain};

const PROGRAMS: &str =
    "app.kubernetes.io/part-of=weir,app.kubernetes.io/name in (weir-controller,weir-webhook)";

pub(crate) fn show_own() -> Result<()> {
    Ok(writeln!(io::stdout(), "Plugin:  {VERSION}")?)
}

/// The CRDs give the version, as anyone may read them. The pods show an upgrade that has not ended.
pub(crate) async fn show_clusters(cluster: &Cluster) -> Result<()> {
    let request = Request::get(crd::openapi_path()).body(Vec::new())?;
    let published: Value = cluster.client().request(request).await.map_err(explain)?;
    // An install of streams alone leaves the other kinds as they were.
    let schema = &published["components"]["schemas"]["dev.weir.v1alpha1.SuperStream"];
    let version = crd::version_of(schema).unwrap_or("older than 0.2.0");
    writeln!(io::stdout(), "Cluster: {}", printable(version))?;

    let pods = match Api::<Pod>::all(cluster.client()).list(&ListParams::default().labels(PROGRAMS)).await {
        Err(kube::Error::Api(status)) if status.code == 403 => return Ok(()),
        listed => listed.map_err(explain)?.items,
    };
    for line in images(&pods) {
        writeln!(io::stdout(), "  {}", printable(&line))?;
    }
    Ok(())
}

/// A line for each image of each program.
fn images(pods: &[Pod]) -> Vec<String> {
    let mut readiness: BTreeMap<_, Vec<bool>> = BTreeMap::new();
    for pod in pods.iter().filter(|pod| pod.metadata.deletion_timestamp.is_none()) {
        let mut conditions = pod.status.iter().flat_map(|status| status.conditions.iter().flatten());
        let is_ready = conditions.any(|condition| condition.type_ == "Ready" && condition.status == "True");
        // A service mesh may have added a container.
        let mut containers = pod.spec.iter().flat_map(|spec| &spec.containers);
        if let Some(container) = containers.find(|it| ["controller", "webhook"].contains(&it.name.as_str())) {
            let namespace = pod.metadata.namespace.as_deref().unwrap_or_default();
            let image = container.image.as_deref().unwrap_or_default();
            readiness.entry((namespace, &container.name, image)).or_default().push(is_ready);
        }
    }
    let line = |((namespace, program, image), pods): (_, Vec<bool>)| {
        let ready = pods.iter().filter(|is_ready| **is_ready).count();
        format!("{namespace}/weir-{program}: {ready} of {} Ready, {image}", pods.len())
    };
    readiness.into_iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_upgrade_that_is_stuck_shows_both_images() {
        let pod = |image: &str, is_ready: &str, deleted_at: Option<&str>| {
            serde_json::from_value(json!({
                "metadata": {"namespace": "ops", "deletionTimestamp": deleted_at},
                "spec": {"containers": [{"name": "mesh", "image": "mesh"}, {"name": "controller", "image": image}]},
                "status": {"conditions": [{"type": "Ready", "status": is_ready}]},
            }))
            .unwrap()
        };
        let pods = [
            pod("weir:2", "False", None),
            pod("weir:1", "True", None),
            pod("weir:1", "True", None),
            pod("weir:0", "True", Some("2030-01-05T03:00:00Z")),
        ];
        assert_eq!(
            images(&pods),
            ["ops/weir-controller: 2 of 2 Ready, weir:1", "ops/weir-controller: 0 of 1 Ready, weir:2"]
        );
    }
}
