//! What the broker holds.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::lenient::{name, names, table};

#[derive(Clone, Debug, Deserialize)]
pub struct Exchange {
    pub r#type: String,
    pub durable: bool,
    #[serde(deserialize_with = "table")]
    pub arguments: Map<String, Value>,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Queue {
    pub name: String,
    pub vhost: Option<String>,
    pub r#type: String,
    #[serde(deserialize_with = "table")]
    pub arguments: Map<String, Value>,
    /// The one policy in force.
    #[serde(default, deserialize_with = "name")]
    pub policy: Option<String>,
    #[serde(default, deserialize_with = "name")]
    pub operator_policy: Option<String>,
    /// What those two come to together. Older brokers show neither this nor the operator policy.
    #[serde(default, deserialize_with = "table")]
    pub effective_policy_definition: Map<String, Value>,
    /// `running`, `down` or `minority`, where the broker tells.
    #[serde(default, deserialize_with = "name")]
    pub state: Option<String>,
    /// The nodes that hold a copy.
    #[serde(default, deserialize_with = "names")]
    pub members: Vec<String>,
    #[serde(default, deserialize_with = "names")]
    pub online: Vec<String>,
}

impl Queue {
    pub fn is_running(&self) -> bool {
        !matches!(self.state.as_deref(), Some("down" | "minority" | "stopped" | "crashed"))
    }
}

#[derive(Clone, Debug, Deserialize)]
pub struct Binding {
    pub destination: String,
    pub destination_type: String,
    pub routing_key: String,
    #[serde(deserialize_with = "table")]
    pub arguments: Map<String, Value>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Policy {
    pub name: String,
    pub pattern: String,
    #[serde(deserialize_with = "table")]
    pub definition: Map<String, Value>,
    pub priority: i64,
    #[serde(rename = "apply-to")]
    pub apply_to: String,
}

/// Which nodes run, as the node that answers sees it. Both are empty if the broker does not tell.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Nodes {
    pub running: BTreeSet<String>,
    /// Running or not. Only a user with the monitoring tag is shown them.
    pub members: BTreeSet<String>,
}

/// A connection that has a publisher.
#[derive(Clone, Debug, PartialEq)]
pub struct Publisher {
    /// As the management UI shows it, with the client's address and port first.
    pub connection: String,
    pub user: String,
    /// By the broker's clock. Absent for a connection that is too new to be listed, or has just closed.
    pub connected_at_millis: Option<i64>,
}

/// What a RabbitmqCluster says of its broker, beside the way in.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ClusterFacts {
    pub replicas: usize,
    pub are_all_ready: bool,
    /// A broker that does so at its first start does not make the default user.
    pub imports_definitions: bool,
    pub has_vault_tls: bool,
}
