//! `suspend` and `resume`.

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};
use weir_shared::{
    consumer::{SuperStreamConsumer, SuperStreamConsumerStatus},
    fault::{some_of, word},
};

use crate::{cli::Selection, cluster::Cluster, error::explain, text};

/// Each write of the status loses us the compare-and-swap.
const MAX_ATTEMPTS: usize = 10;

pub(crate) async fn run(cluster: &Cluster, selection: &Selection, suspends: bool) -> Result<()> {
    for _ in 0..MAX_ATTEMPTS {
        let (consumer, status) = cluster.consumer(&selection.name).await?;
        let mut patch = json!({"spec": change(&consumer.spec, &status, &selection.keys, suspends)?});
        // The list is replaced whole, so it must not undo somebody else's edit.
        if !selection.keys.is_empty() {
            patch["metadata"] = json!({"resourceVersion": consumer.metadata.resource_version});
        }
        match cluster.patch::<SuperStreamConsumer>(&selection.name, &patch).await {
            Err(kube::Error::Api(status)) if status.is_conflict() => continue,
            Err(error) => return Err(explain(error)),
            Ok(patched) => {
                let field = "suspendedRoutingKeys";
                let is_kept = selection.keys.is_empty() || patched.spec[field] == patch["spec"][field];
                ensure!(is_kept, "the cluster's Weir cannot suspend single partitions: upgrade it");
                return Ok(text::print(&text::paragraph(&describe(&selection.name, &patched.spec), 0))?);
            }
        }
    }
    bail!("{} keeps changing: try again", selection.name)
}

fn suspended_keys(spec: &Value) -> Vec<&str> {
    spec["suspendedRoutingKeys"].as_array().into_iter().flatten().filter_map(Value::as_str).collect()
}

/// A merge patch of the spec.
fn change(
    spec: &Value,
    status: &SuperStreamConsumerStatus,
    keys: &[String],
    suspends: bool,
) -> Result<Value> {
    if keys.is_empty() {
        return Ok(json!({"suspend": suspends.then_some(true)}));
    }
    let mut listed = suspended_keys(spec);
    let known = || status.partitions.iter().map(|row| row.routing_key.as_str());
    let knows_all = !status.partitions.is_empty() && status.omitted_partitions.is_none();
    for key in keys.iter().map(String::as_str) {
        let exists = !knows_all || listed.contains(&key) || known().any(|it| it == key);
        ensure!(
            exists,
            "no partition has the key {}: the keys are {}",
            word(key),
            some_of(known().map(word))
        );
        match (suspends, listed.contains(&key)) {
            (true, false) => listed.push(key),
            (true, true) => {}
            (false, _) => listed.retain(|it| *it != key),
        }
    }
    Ok(json!({"suspendedRoutingKeys": (!listed.is_empty()).then_some(listed)}))
}

fn describe(name: &str, spec: &Value) -> String {
    match some_of(suspended_keys(spec).into_iter().map(word)) {
        _ if spec["suspend"] == true => format!("{name} is suspended."),
        keys if keys.is_empty() => format!("{name} runs on all its partitions."),
        keys => format!("{name} runs, and these keys are suspended: {keys}."),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_named_changes() {
        let status =
            serde_json::from_value(json!({"partitions": [{"routingKey": "eu"}, {"routingKey": "us"}]}))
                .unwrap();
        let spec = json!({"suspendedRoutingKeys": ["eu", "typo"]});
        let after = |keys: &str, suspends| {
            let keys = Vec::from_iter(keys.split_whitespace().map(str::to_owned));
            let mut spec = spec.clone();
            change(&spec, &status, &keys, suspends).map_or_else(
                |error| error.to_string(),
                |patch| {
                    json_patch::merge(&mut spec, &patch);
                    describe("app", &spec)
                },
            )
        };
        assert_eq!(after("", true), "app is suspended.");
        assert_eq!(after("", false), "app runs, and these keys are suspended: eu, typo.");
        assert_eq!(after("us eu us", true), "app runs, and these keys are suspended: eu, typo, us.");
        assert_eq!(after("eu typo", false), "app runs on all its partitions.");
        assert_eq!(after("ue", true), "no partition has the key ue: the keys are eu, us");
    }
}
