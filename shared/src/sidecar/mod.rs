//! What the sidecar has in common with the controller, which adds it to pods, and the plugin, which reads its log and
//! runs commands in it.

pub mod dialogue;

use std::time::Duration;

use serde_json::{Value, json};

use crate::text::printable;

pub const CONTAINER: &str = "weir";
pub const PROGRAM: &str = "weir-sidecar";
/// The shipped PodMonitor finds the port by this name.
pub const METRICS_PORT_NAME: &str = "weir-metrics";
/// It holds the tenant's connection Secret.
pub const LOGIN_VOLUME: &str = "weir-login";
pub const LOGIN_FOLDER: &str = "/var/run/weir/login";
/// It holds the socket through which the sidecar is told to stop. No other container mounts it.
pub const CONTROL_VOLUME: &str = "weir-control";
pub const CONTROL_FOLDER: &str = "/var/run/weir/control";
/// How long a stop or a handover waits for the requests in flight. The broker allows a handover a minute.
pub const MAX_DRAIN: Duration = Duration::from_secs(45);

/// What a container needs to pass PodSecurity `restricted`. The user is left to the pod, or to a platform that assigns one.
pub fn security_context() -> Value {
    json!({
        "allowPrivilegeEscalation": false,
        "capabilities": {"drop": ["ALL"]},
        "readOnlyRootFilesystem": true,
        "runAsNonRoot": true,
        "seccompProfile": {"type": "RuntimeDefault"},
    })
}

/// The volume of the login. One that cannot be mounted shows only in an event, so it is optional.
pub fn login_volume(secret: &str) -> Value {
    json!({"name": LOGIN_VOLUME, "secret": {"secretName": secret, "optional": true}})
}

pub fn variables(secret: &str) -> Value {
    json!([
        {"name": "WEIR_MEMORY_LIMIT", "valueFrom": {"resourceFieldRef": {"resource": "limits.memory"}}},
        // Nothing reads this. It makes the kubelet name a missing Secret in the pod's status.
        {"name": "WEIR_USERNAME", "valueFrom": {"secretKeyRef": {"name": secret, "key": "username"}}},
    ])
}

/// What follows the time and the level in each line of the log that is about the partition of this key.
pub fn log_prefix(routing_key: &str) -> String {
    format!("partition {}: ", printable(&Value::from(routing_key).to_string()))
}

/// The time and the words of the last line in `log` that is about that partition.
pub fn last_line<'a>(log: &'a str, routing_key: &str) -> Option<(&'a str, &'a str)> {
    let prefix = log_prefix(routing_key);
    log.lines().rev().find_map(|line| {
        let (time, rest) = line.split_once(' ')?;
        let (_level, rest) = rest.trim_start().split_once(' ')?;
        Some((time, rest.strip_prefix(&prefix)?))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_belongs_only_to_the_partition_that_it_begins_with() {
        let line = |time, partition, words: &str| format!("{time}  WARN {}{words}\n", log_prefix(partition));
        let log = [line(1, "a", "old"), line(2, "a", "new"), line(3, "a\": b\n", "partition \"a\": other")]
            .concat();
        assert_eq!(last_line(&log, "a"), Some(("2", "new")));
        assert_eq!(last_line(&log, "a\": b\n"), Some(("3", "partition \"a\": other")));
        assert_eq!(last_line(&log, "b"), None);
    }
}
