use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    barrier::{AutoGrowth, Barrier},
    retention::Retention,
    topology::{PartitionNaming, Topology},
};
use crate::{condition::Condition, numbers::Numbers, units::Age};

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
    /// The Secret or the RabbitmqCluster through which they were last confirmed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confirmed_through: Option<String>,
    /// A hash of the management API's address at that time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address_digest: Option<String>,
    /// Made, if this resource made every part. For one that it adopted: Claimed, or Unclaimed if the broker's user
    /// may not store the claim.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ownership: Option<Ownership>,
    /// The positions of the partitions that bear a SuperStream's mark, as ranges. One that loses it was made anew.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub marked_partitions: Option<Numbers>,
    /// How often partitions had vanished from the broker and were made again, empty.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recreations: Option<i32>,
    /// Each growth under Ordered, from the oldest. They stay, for consumers that are created later.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub barriers: Vec<Barrier>,
    /// The same for each growth under Auto.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub growths: Vec<AutoGrowth>,
    /// The limits that are in force while a tighter one waits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kept_retention: Option<KeptRetention>,
    /// Ready; RetentionApplied while retention is set; Reconciling, Stalled and UnderReplicated while they are true.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum Ownership {
    Made,
    Claimed,
    Unclaimed,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct KeptRetention {
    /// How long messages are kept. Absent if there is no such limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_age: Option<String>,
    /// How much each partition keeps. Absent if there is no such limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_length_bytes: Option<i64>,
}

impl KeptRetention {
    pub fn of(retention: Retention) -> Self {
        Self {
            max_age: retention.max_age.map(|age| age.to_string()),
            max_length_bytes: retention.max_length_bytes.and_then(|bytes| bytes.try_into().ok()),
        }
    }

    pub fn limits(&self) -> Retention {
        Retention {
            max_age: self.max_age.as_deref().and_then(|text| Age::parse(&text.into()).ok()),
            max_length_bytes: self.max_length_bytes.and_then(|bytes| bytes.try_into().ok()),
        }
    }
}

impl SuperStreamStatus {
    /// The topology as it was last read back whole, if it ever was.
    pub fn confirmed(&self) -> Option<Topology> {
        let (name, vhost) = (self.name.clone()?, self.vhost.clone()?);
        let (routing_keys, naming) = (self.routing_keys.clone(), self.naming().unwrap_or_default());
        (!routing_keys.is_empty()).then_some(Topology { name, vhost, routing_keys, naming })
    }

    /// The same from a stored status, whose other fields may be unreadable.
    pub fn confirmed_in(status: &Value) -> Option<Topology> {
        Self::topology_fields(status)?.confirmed()
    }

    /// The barriers of a stored status, whose other fields may be unreadable.
    pub fn barriers_in(status: &Value) -> serde_json::Result<Vec<Barrier>> {
        Option::deserialize(&status["barriers"]).map(Option::unwrap_or_default)
    }

    pub fn waits_for_producers(&self) -> bool {
        self.barriers.iter().any(Barrier::is_open)
    }

    /// The naming that the confirmed partitions show, if only one fits them.
    pub fn naming(&self) -> Option<PartitionNaming> {
        let name = self.name.as_deref()?;
        let mut partitions = self.partitions.iter().zip(&self.routing_keys).enumerate();
        partitions
            .find_map(|(index, (partition, key))| PartitionNaming::shown_by(partition, name, index, key))
    }

    pub(super) fn naming_in(status: &Value) -> Option<PartitionNaming> {
        Self::topology_fields(status)?.naming()
    }

    fn topology_fields(status: &Value) -> Option<Self> {
        let fields = ["name", "vhost", "routingKeys", "partitions"].into_iter();
        Self::deserialize(Value::from_iter(
            fields.filter_map(|field| Some((field, status.get(field)?.clone()))),
        ))
        .ok()
    }

    pub fn confirm(&mut self, topology: &Topology) {
        self.name = Some(topology.name.clone());
        self.vhost = Some(topology.vhost.clone());
        self.partitions = topology.partitions().collect();
        self.routing_keys = topology.routing_keys.clone();
        self.partition_count = topology.routing_keys.len().try_into().ok();
    }
}
