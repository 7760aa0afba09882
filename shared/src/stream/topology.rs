//! Where a super stream is, and what it is made of.

use crate::naming::partition_name;

/// Where a super stream is on its broker, and its partitions in order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Topology {
    pub name: String,
    pub vhost: String,
    pub routing_keys: Vec<String>,
}

impl Topology {
    pub fn partitions(&self) -> impl Iterator<Item = String> {
        self.routing_keys.iter().map(|key| partition_name(&self.name, key))
    }
}
