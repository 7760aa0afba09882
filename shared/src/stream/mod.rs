//! The SuperStream resource.

mod rules;
mod spec;
mod status;
mod update;

pub use spec::*;
pub use status::*;

use crate::{
    admission::{Defaulted, Kind},
    crd::spec_shape,
    defaults::Defaults,
    draft::Draft,
    fault::{Fault, Findings},
    naming::partition_name,
    object::{Address, Subject},
    units::Age,
};

pub const MOST_PARTITIONS: u32 = 1000;
const DEFAULT_PARTITIONS: u32 = 3;
const DEFAULT_VHOST: &str = "/";

/// A SuperStream whose spec passed every rule, with its defaults resolved.
#[derive(Clone, Debug, PartialEq)]
pub struct Stream {
    pub topology: Topology,
    pub broker: BrokerReference,
    pub retention: Retention,
    pub initial_cluster_size: Option<u32>,
    pub max_segment_size_bytes: Option<u64>,
    pub adopt: bool,
    pub deletion_policy: DeletionPolicy,
}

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

impl Stream {
    /// Applies every rule. What the status says the broker has confirmed counts as the previous version,
    /// so an edit that got past the webhook still cannot move a partition.
    pub fn parse(subject: Subject) -> Result<Self, Vec<Fault>> {
        let draft = draft(subject);
        let mut findings = Findings::default();
        let parts = rules::read(subject, &draft, &mut findings);
        update::check_topology(&update::Baseline::confirmed(subject), &parts, &draft, &mut findings);
        let faults = draft.complete(findings).faults;
        parts.into_stream(&draft.spec).filter(|_| faults.is_empty()).ok_or(faults)
    }
}

/// The deletion policy alone, which must be honoured even when the rest of the spec is invalid.
pub fn deletion_policy(subject: Subject) -> DeletionPolicy {
    draft(subject).spec.deletion_policy.unwrap_or_default()
}

fn draft(subject: Subject) -> Draft<SuperStreamSpec> {
    Draft::read(subject.spec, spec_shape(Kind::SuperStream))
}

pub(crate) fn breaks_schema(subject: Subject) -> bool {
    draft(subject).is_misshapen()
}

pub(crate) fn defaults(subject: Subject) -> Defaulted {
    let mut defaults = Defaults::new(subject.spec);
    if let Some(name) = subject.name {
        defaults.field("name", name);
    }
    defaults.field("vhost", DEFAULT_VHOST);
    defaults.field("deletionPolicy", "retain");
    Defaulted { patch: defaults.operations, findings: Findings::default() }
}

/// The findings on `new`, and the faults that `old` already had.
pub(crate) fn judge(new: Subject, old: Option<Subject>) -> (Findings, Vec<Fault>) {
    let draft = self::draft(new);
    let mut findings = Findings::default();
    let parts = rules::read(new, &draft, &mut findings);
    let mut inherited = Vec::new();
    let previous = old.map(|old| {
        inherited = Stream::parse(old).err().unwrap_or_default();
        let draft = self::draft(old);
        let parts = rules::read(old, &draft, &mut Findings::default());
        update::Baseline::stored(old, parts, &draft.spec)
    });
    if let Some(previous) = &previous {
        update::check(previous, &parts, &draft, &mut findings);
    }
    update::warn_of_adoption(previous.as_ref(), &parts, &draft.spec, &mut findings);
    (draft.complete(findings), inherited)
}
