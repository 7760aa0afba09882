//! A SuperStream as the controller goes by it.

use super::{
    spec::{DeletionPolicy, Growth},
    topology::Topology,
};
use crate::{object::Address, units::Age};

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
    pub reserve_first_offsets: bool,
    pub adopt: bool,
    pub deletion_policy: DeletionPolicy,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BrokerReference {
    Cluster(Address),
    Secret(Address),
}

impl std::fmt::Display for BrokerReference {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Cluster(address) => write!(f, "RabbitmqCluster {address}"),
            Self::Secret(address) => write!(f, "Secret {address}"),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Retention {
    pub max_age: Option<Age>,
    pub max_length_bytes: Option<u64>,
}

impl Retention {
    pub fn is_set(&self) -> bool {
        *self != Self::default()
    }
}
