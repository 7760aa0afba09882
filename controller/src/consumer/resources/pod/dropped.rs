//! Which fields of a pod spec the API server did not keep. It drops those that it does not know with a warning, and
//! those behind a closed feature gate without one. So this compares what was sent with what was stored.

use serde_json::Value;
use weir_shared::fault::word;

/// More would not be shown, and would cost time with a bulky spec.
const MAX_FIELDS: usize = 5;
/// Any other switch is printed when it is false, as that may say something: `hostUsers` does.
const PRINTED_ONLY_IF_TRUE: [&str; 10] = [
    "chapAuthDiscovery",
    "chapAuthSession",
    "hostIPC",
    "hostNetwork",
    "hostPID",
    "readOnly",
    "sslEnabled",
    "stdin",
    "stdinOnce",
    "tty",
];

/// The paths of the first few.
pub(super) fn fields(sent: &Value, stored: &Value) -> Vec<String> {
    missing(sent, stored).into_iter().map(|path| format!("spec{path}")).collect()
}

fn missing(sent: &Value, stored: &Value) -> Vec<String> {
    let within =
        |step: String, paths: Vec<String>| paths.into_iter().map(move |path| format!("{step}{path}"));
    match (sent, stored) {
        (_, Value::Null) if !is_empty(sent) => vec![String::new()],
        (Value::Object(fields), Value::Object(_)) => fields
            .iter()
            .filter(|(name, field)| !is_unprinted(name, field))
            .flat_map(|(name, field)| within(format!(".{}", word(name)), missing(field, &stored[name])))
            .take(MAX_FIELDS)
            .collect(),
        (Value::Array(items), Value::Array(kept)) => items
            .iter()
            .enumerate()
            .flat_map(|(index, item)| within(format!("[{index}]"), missing_from_item(item, index, kept)))
            .take(MAX_FIELDS)
            .collect(),
        _ => Vec::new(),
    }
}

/// A mutating policy may have put other items first, so the item is compared with the stored one that is most like it.
fn missing_from_item(item: &Value, index: usize, kept: &[Value]) -> Vec<String> {
    let (before, from_index) = kept.split_at(index.min(kept.len()));
    let mut fewest: Option<Vec<String>> = None;
    for candidate in from_index.iter().chain(before).filter(|candidate| candidate["name"] == item["name"]) {
        let lacking = missing(item, candidate);
        if lacking.is_empty() {
            return lacking;
        }
        if fewest.as_ref().is_none_or(|fewest| lacking.len() < fewest.len()) {
            fewest = Some(lacking);
        }
    }
    fewest.unwrap_or_default()
}

/// Whether the API server leaves this field out of what it prints.
fn is_unprinted(name: &str, value: &Value) -> bool {
    is_empty(value) || (*value == false && PRINTED_ONLY_IF_TRUE.contains(&name))
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(_) => false,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.iter().all(|(name, field)| is_unprinted(name, field)),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_field_that_said_something_and_is_gone_counts() {
        let sent = json!({
            "resources": {"limits": {"cpu": 1}},
            "hostNetwork": false, "hostUsers": false, "priority": 0, "subdomain": "", "volumes": [], "os": {}, "overhead": null,
            "containers": [{
                "name": "app", "restartPolicy": "Never", "resources": {"limits": {"cpu": 0.5}},
                "envFrom": [{"secretRef": {"name": "login"}}], "args": ["a"],
            }],
        });
        let stored = json!({
            "dnsPolicy": "ClusterFirst",
            "containers": [{"name": "mesh", "restartPolicy": "Always"}, {
                "name": "app", "resources": {"limits": {"cpu": "500m"}},
                "envFrom": [{"configMapRef": {"name": "mesh"}}, {"secretRef": {"name": "login"}}], "args": ["b"],
            }],
        });
        assert_eq!(
            fields(&sent, &stored),
            ["spec.containers[0].restartPolicy", "spec.hostUsers", "spec.resources"]
        );
        assert_eq!(fields(&sent, &sent), [""; 0]);
    }
}
