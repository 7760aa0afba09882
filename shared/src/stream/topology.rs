//! Where a super stream is, and what it is made of.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::naming::partition_name;

/// Where a super stream is on its broker, and its partitions in order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Topology {
    pub name: String,
    pub vhost: String,
    pub routing_keys: Vec<String>,
    pub naming: PartitionNaming,
}

impl Topology {
    /// Of its partitions. A partition's position never changes.
    pub fn positions(&self) -> Range<u32> {
        0..u32::try_from(self.routing_keys.len()).unwrap_or(u32::MAX)
    }

    pub fn partitions(&self) -> impl Iterator<Item = String> {
        (0..self.routing_keys.len()).filter_map(|index| self.partition(index))
    }

    pub fn partition(&self, index: usize) -> Option<String> {
        Some(self.naming.partition(&self.name, index, self.routing_keys.get(index)?))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum PartitionNaming {
    #[default]
    Key,
    Index,
}

impl PartitionNaming {
    pub fn partition(self, super_stream: &str, index: usize, routing_key: &str) -> String {
        match self {
            Self::Key => partition_name(super_stream, routing_key),
            Self::Index => partition_name(super_stream, &index.to_string()),
        }
    }

    /// The naming that this partition shows. Both fit one whose key is its index.
    pub fn shown_by(partition: &str, super_stream: &str, index: usize, routing_key: &str) -> Option<Self> {
        let fits = |naming: Self| naming.partition(super_stream, index, routing_key) == partition;
        match (fits(Self::Key), fits(Self::Index)) {
            (true, false) => Some(Self::Key),
            (false, true) => Some(Self::Index),
            _ => None,
        }
    }
}
