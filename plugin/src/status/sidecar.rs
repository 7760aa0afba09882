//! What the sidecars of `delivery` say. Only their logs know why a message fails.

use std::collections::{BTreeSet, HashMap};

use futures::future::join_all;
use k8s_openapi::api::core::v1::Pod;
use kube::{Api, api::LogParams};
use weir_shared::sidecar::{CONTAINER, last_line};

use super::report::{LogLine, Partition, Report};
use crate::cluster::Cluster;

const MAX_LOGS: usize = 10;
/// A state that lasts is logged each minute, so this does for the hundreds of partitions that a pod may have.
const TAIL_LINES: i64 = 2000;

/// A log that cannot be read adds nothing. The status then says why the pod does not run.
pub(super) async fn add_last_lines(cluster: &Cluster, report: &mut Report) {
    let api = Api::<Pod>::namespaced(cluster.client(), &cluster.namespace);
    let params = LogParams {
        container: Some(CONTAINER.to_owned()),
        tail_lines: Some(TAIL_LINES),
        ..LogParams::default()
    };
    let pods = BTreeSet::from_iter(
        report.partitions.iter().filter_map(|it| pod_to_ask(&report.pods_with_sidecars, it)),
    );
    let read = async |pod: &str| Some((pod.to_owned(), api.logs(pod, &params).await.ok()?));
    let logs = join_all(pods.into_iter().take(MAX_LOGS).map(read)).await;
    add(report, &logs.into_iter().flatten().collect());
}

/// `logs` are by the names of their pods.
pub(super) fn add(report: &mut Report, logs: &HashMap<String, String>) {
    for partition in &mut report.partitions {
        partition.sidecar = pod_to_ask(&report.pods_with_sidecars, partition).and_then(|pod| {
            let (time, words) = last_line(logs.get(pod)?, &partition.routing_key)?;
            Some(LogLine { pod: pod.to_owned(), at: time.parse().ok()?, words: words.to_owned() })
        });
    }
}

/// A Balanced partition that nobody reads has no pod, and each pod has tried it.
fn pod_to_ask<'a>(pods_with_sidecars: &'a [String], partition: &Partition) -> Option<&'a str> {
    let is_its_own = |name: &&String| partition.pod.as_ref().is_none_or(|pod| pod.name == **name);
    pods_with_sidecars.iter().find(is_its_own).filter(|_| partition.is_troubled()).map(String::as_str)
}
