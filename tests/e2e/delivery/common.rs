//! What the tests of this folder share.

use std::collections::BTreeMap;

use weir_lab::{consumed::Line, sidecar};

use crate::support::prelude::*;

pub(crate) const LOGIN: &str = "stream-login";

pub(crate) async fn create_login(t: &Scene) -> Result<Value> {
    t.api.create(SECRET, LOGIN, json!({"stringData": sidecar::login(&t.lab.broker)})).await
}

pub(crate) fn delivery() -> Value {
    json!({"delivery": {"port": 8080, "connectionSecret": {"name": LOGIN}}})
}

/// The part of a consumer's spec that runs the example handler on the real node, with `spec` merged in.
pub(crate) fn handler(variables: &[(&str, &str)], spec: Value) -> Value {
    let env: Value = variables.iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
    let container = json!({"name": "app", "image": "localhost/weir-example:dev", "command": ["example-handler"], "env": env});
    let mut fields = merged(delivery(), &spec);
    fields["consumerPodSpec"]["default"]["containers"] = json!([container]);
    // A null takes away what puts a pod on the simulated nodes.
    for name in ["nodeSelector", "tolerations"] {
        fields["consumerPodSpec"]["default"][name] = Value::Null;
    }
    fields
}

/// How many times a message came again. No message may come for the first time before an earlier one of its partition.
pub(crate) fn repeats(lines: &[Line]) -> usize {
    let (mut furthest, mut seen, mut count) = (BTreeMap::new(), std::collections::BTreeSet::new(), 0);
    for line in lines {
        if seen.insert((&line.partition, line.offset)) {
            assert!(
                furthest.insert(&line.partition, line.offset) < Some(line.offset),
                "out of order: {line:?}"
            );
        } else {
            count += 1;
        }
    }
    count
}

pub(crate) fn restarts(pod: &Value, list: &str) -> u64 {
    pod["status"][list][0]["restartCount"].as_u64().unwrap()
}

pub(crate) async fn kill_sidecar(pod: &Value) -> Result<()> {
    let container =
        text(pod, "/status/initContainerStatuses/0/containerID").trim_start_matches("containerd://");
    command("ctr", ["--namespace=k8s.io", "task", "kill", "--signal=KILL", container]).run().await.map(drop)
}
