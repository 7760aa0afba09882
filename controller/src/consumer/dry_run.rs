//! Asks the API server whether it would take a pod, before its predecessor is stopped.

use std::collections::HashMap;

use k8s_openapi::api::core::v1::Pod;
use serde_json::Value;
use weir_planner::{plan::Start, snapshot::Snapshot, state::Refusal};
use weir_shared::{naming::pod_name, object::Stored, units::parse_quantity};

use super::resources::{pod, refusal};
use crate::runtime::api::Cluster;

pub async fn refusal_of(
    cluster: &Cluster,
    snapshot: &Snapshot,
    start: &Start<'_>,
) -> kube::Result<Option<String>> {
    let Err(error) = pod::create(cluster, snapshot, start, true).await else { return Ok(None) };
    match refusal(&error).ok_or(error)? {
        // The name is checked last, after the spec and every admission rule.
        Refusal::NameTaken => Ok(None),
        // The pod that it will replace still counts against the quota.
        Refusal::Rejected(message) if message.contains("exceeded quota") => {
            let api = cluster.api::<Stored<Pod>>(&snapshot.address.namespace);
            let old = api.get_opt(&pod_name(&snapshot.address.name, start.number)).await?;
            let fits = old.is_some_and(|old| asks_no_more(start.template.spec, &old.spec, &message));
            Ok(if fits { None } else { Some(message) })
        }
        Refusal::Rejected(message) => Ok(Some(message)),
    }
}

/// The refusal tells what the successor asks for once defaults and sidecars are added, but only of the
/// first quota that it exceeds. Its spec tells the rest.
fn asks_no_more(successor: &Value, old: &Value, refusal: &str) -> bool {
    let held = demands(old);
    let listed = refusal.split_once("requested: ").and_then(|(_, rest)| rest.split_once(", used: "));
    let listed = listed.into_iter().flat_map(|(list, _)| list.split(',')).filter_map(|entry| {
        let (name, amount) =
            entry.split_once('=').filter(|(name, _)| !["pods", "count/pods"].contains(name))?;
        let is_qualified = name.starts_with("requests.") || name.starts_with("limits.");
        Some((
            if is_qualified { name.to_owned() } else { format!("requests.{name}") },
            parse_quantity(amount)?,
        ))
    });
    // Another priority class may fall under another quota.
    (successor["priorityClassName"].is_null() || successor["priorityClassName"] == old["priorityClassName"])
        && listed
            .chain(demands(successor))
            .all(|(name, amount)| amount <= held.get(&name).unwrap_or(&0.0) * (1.0 + 1e-9))
}

/// What a pod counts against a quota, such as `requests.cpu`.
fn demands(spec: &Value) -> HashMap<String, f64> {
    let of = |holder: &Value| {
        let mut demands = HashMap::new();
        // A limit stands for the request too, unless that is given.
        for (field, counts_as) in [("limits", "limits"), ("limits", "requests"), ("requests", "requests")] {
            for (name, amount) in holder["resources"][field].as_object().into_iter().flatten() {
                let amount = amount.as_f64().or_else(|| parse_quantity(amount.as_str()?));
                demands.extend(amount.map(|amount| (format!("{counts_as}.{name}"), amount)));
            }
        }
        demands
    };
    let containers = |list: &str| spec[list].as_array().into_iter().flatten();
    let (sidecars, initial): (Vec<_>, Vec<_>) =
        containers("initContainers").partition(|it| it["restartPolicy"] == "Always");
    let mut total = HashMap::<String, f64>::new();
    for (name, amount) in containers("containers").chain(sidecars).flat_map(of) {
        *total.entry(name).or_default() += amount;
    }
    for (name, amount) in initial.into_iter().chain([spec]).flat_map(of) {
        total.entry(name).and_modify(|total| *total = total.max(amount)).or_insert(amount);
    }
    total
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::asks_no_more;

    #[test]
    fn a_full_quota_passes_only_a_successor_that_asks_for_no_more() {
        let pod = |cpu: &str| json!({"containers": [{"resources": {"limits": {"cpu": cpu}}}]});
        let refusal = |requested: &str| {
            format!("exceeded quota: q, requested: {requested}, used: pods=1, limited: pods=1")
        };
        assert!(asks_no_more(&pod("0.5"), &pod("500m"), &refusal("cpu=500m,pods=1")));
        assert!(!asks_no_more(&pod("600m"), &pod("500m"), &refusal("pods=1")));
        // A LimitRange fills in what the successor leaves out.
        assert!(!asks_no_more(&json!({"containers": [{}]}), &pod("500m"), &refusal("limits.cpu=1")));
    }
}
