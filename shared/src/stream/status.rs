use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::topology::Topology;
use crate::condition::Condition;

/// What the broker has confirmed.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct SuperStreamStatus {
    /// The generation of the spec that this status describes; -1 until the controller has seen it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// The super stream's name on the broker.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The virtual host that holds it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vhost: Option<String>,
    /// The partitions that were read back from the broker, in order. The list never shrinks.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub partitions: Vec<String>,
    /// The routing key of each of those partitions.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub routing_keys: Vec<String>,
    /// The number of those partitions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partition_count: Option<i32>,
    /// Ready; RetentionApplied while retention is set; Reconciling and Stalled while they are true.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
}

impl SuperStreamStatus {
    /// The topology as it was last read back whole, if it ever was.
    pub fn confirmed(&self) -> Option<Topology> {
        let (name, vhost) = (self.name.clone()?, self.vhost.clone()?);
        let routing_keys = self.routing_keys.clone();
        (!routing_keys.is_empty()).then_some(Topology { name, vhost, routing_keys })
    }

    /// The same from a stored status, whose other fields may be unreadable.
    pub fn confirmed_in(status: &Value) -> Option<Topology> {
        let fields =
            json!({"name": status["name"], "vhost": status["vhost"], "routingKeys": status["routingKeys"]});
        Self::deserialize(fields).ok()?.confirmed()
    }

    pub fn confirm(&mut self, topology: &Topology) {
        self.name = Some(topology.name.clone());
        self.vhost = Some(topology.vhost.clone());
        self.partitions = topology.partitions().collect();
        self.routing_keys = topology.routing_keys.clone();
        self.partition_count = topology.routing_keys.len().try_into().ok();
    }
}
