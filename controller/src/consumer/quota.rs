//! Whether a pod fits a full quota once its predecessor is gone.

use std::collections::HashMap;

use serde_json::{Map, Value};
use weir_shared::units::parse_quantity;

/// The refusal tells what the successor asks for once defaults and sidecars are added, but only of the
/// first quota that it exceeds. Its spec tells the rest.
pub(crate) fn asks_no_more(successor: &Value, old: &Value, refusal: &str) -> bool {
    let held = demands(old, &old["overhead"]);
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
    // Another priority class may fall under another quota, and another runtime class has another overhead.
    let keeps = |field: &str| successor[field].is_null() || successor[field] == old[field];
    let overhead = if successor["runtimeClassName"].is_null() { &Value::Null } else { &old["overhead"] };
    keeps("priorityClassName")
        && keeps("runtimeClassName")
        && listed
            .chain(demands(successor, overhead))
            .all(|(name, amount)| amount <= held.get(&name).unwrap_or(&0.0) * (1.0 + 1e-9))
}

/// Amounts by their names in a quota, such as `requests.cpu`.
type Demands = HashMap<String, f64>;

/// What a pod counts against a quota: the most that runs at any one time, and its overhead.
fn demands(spec: &Value, overhead: &Value) -> Demands {
    let containers = |list: &str| spec[list].as_array().into_iter().flatten();
    let (mut running, mut peak) = (Demands::new(), of_resources(spec));
    // A sidecar keeps running, beside each later init container and beside the containers.
    for container in containers("initContainers") {
        let with_it = sum(running.clone(), of_resources(container));
        if container["restartPolicy"] == "Always" {
            running = with_it;
        } else {
            peak = greater(peak, with_it);
        }
    }
    let mut total = greater(peak, containers("containers").map(of_resources).fold(running, sum));
    for (name, amount) in amounts(overhead.as_object()) {
        *total.entry(format!("requests.{name}")).or_default() += amount;
        total.entry(format!("limits.{name}")).and_modify(|limit| *limit += amount);
    }
    total
}

/// A limit stands for the request too, unless that is given.
fn of_resources(holder: &Value) -> Demands {
    let mut demands = Demands::new();
    for (field, counts_as) in [("limits", "limits"), ("limits", "requests"), ("requests", "requests")] {
        let written = amounts(holder["resources"][field].as_object());
        demands.extend(written.map(|(name, amount)| (format!("{counts_as}.{name}"), amount)));
    }
    demands
}

fn amounts(list: Option<&Map<String, Value>>) -> impl Iterator<Item = (&String, f64)> {
    let amount = |value: &Value| value.as_f64().or_else(|| parse_quantity(value.as_str()?));
    list.into_iter().flatten().filter_map(move |(name, value)| Some((name, amount(value)?)))
}

fn sum(total: Demands, more: Demands) -> Demands {
    combined(total, more, |a, b| a + b)
}

fn greater(total: Demands, other: Demands) -> Demands {
    combined(total, other, f64::max)
}

fn combined(mut total: Demands, other: Demands, combine: fn(f64, f64) -> f64) -> Demands {
    for (name, amount) in other {
        let entry = total.entry(name).or_default();
        *entry = combine(*entry, amount);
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

    #[test]
    fn overhead_and_sidecars_count() {
        let cpu = |amount: &str| json!({"resources": {"requests": {"cpu": amount}}});
        let refusal = |requested: &str| {
            format!("exceeded quota: q, requested: cpu={requested}, used: cpu=9, limited: cpu=9")
        };
        let sandboxed = json!({"runtimeClassName": "kata", "containers": [cpu("500m")]});
        let mut stored = sandboxed.clone();
        stored["overhead"] = json!({"cpu": "250m"});
        assert!(asks_no_more(&sandboxed, &stored, &refusal("750m")));
        assert!(!asks_no_more(&sandboxed, &json!({"containers": [cpu("500m")]}), &refusal("1m")));

        let sidecar = json!({"restartPolicy": "Always", "resources": {"requests": {"cpu": "200m"}}});
        let pod =
            |init: [&serde_json::Value; 2]| json!({"initContainers": init, "containers": [cpu("100m")]});
        let (beside, before) = (pod([&sidecar, &cpu("1")]), pod([&cpu("1"), &sidecar]));
        assert!(asks_no_more(&beside, &beside, &refusal("1200m")));
        assert!(!asks_no_more(&beside, &before, &refusal("1m")));
    }
}
