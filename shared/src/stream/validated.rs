//! A SuperStream as the controller goes by it.

use super::{
    retention::Retention,
    spec::{DeletionPolicy, Growth},
    topology::Topology,
};
use crate::object::ObjectKey;

/// A SuperStream whose spec passed every rule, with its defaults resolved.
#[derive(Clone, Debug, PartialEq)]
pub struct Stream {
    pub topology: Topology,
    /// Neither the spec nor a confirmed partition has settled the naming, so the broker's may be followed.
    pub is_naming_open: bool,
    pub growth: Growth,
    pub broker: BrokerReference,
    pub retention: Retention,
    pub initial_cluster_size: Option<u32>,
    pub max_segment_size_bytes: Option<u64>,
    /// Absent for the default, which is to try, and not to wait for long.
    pub reserve_first_offsets: Option<bool>,
    pub adopt: bool,
    pub deletion_policy: DeletionPolicy,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BrokerReference {
    Cluster(ObjectKey),
    Secret(ObjectKey),
}

impl std::fmt::Display for BrokerReference {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Cluster(address) => write!(f, "RabbitmqCluster {address}"),
            Self::Secret(address) => write!(f, "Secret {address}"),
        }
    }
}
