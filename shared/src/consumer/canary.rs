//! The pods that a release tries first.

use std::collections::BTreeSet;

use jiff::SignedDuration;

use super::{
    availability::MAX_SECONDS,
    scaling::MAX_REPLICAS,
    spec::{AssignmentKind, SuperStreamConsumerSpec},
};
use crate::{
    fault::{Findings, some_of, word},
    naming::check_key_list,
    units::within,
};

const FIELD: &str = "spec.updateStrategy.canary";
pub(super) const KEYS: &str = "spec.updateStrategy.canary.routingKeys";

#[derive(Clone, Debug, PartialEq)]
pub struct Canary {
    pub pods: CanaryPods,
    /// Without it, the release waits to be promoted.
    pub hold: Option<SignedDuration>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CanaryPods {
    Keys(BTreeSet<String>),
    Count(u32),
}

pub(super) fn canary(spec: &SuperStreamConsumerSpec, findings: &mut Findings) -> Option<Canary> {
    let written = spec.update_strategy.as_ref()?.canary.clone()?;
    let hold = written.hold_seconds.and_then(|seconds| {
        findings.accept(format_args!("{FIELD}.holdSeconds"), within(seconds, 0..=MAX_SECONDS))
    });
    let pods = match (written.routing_keys.filter(|keys| !keys.is_empty()), written.pods) {
        (Some(keys), None) => Ok(CanaryPods::Keys(read_keys(keys, spec, findings))),
        (None, Some(count)) => Ok(CanaryPods::Count(
            findings.accept(format_args!("{FIELD}.pods"), within(count, 1..=MAX_REPLICAS))?,
        )),
        (Some(_), Some(_)) => Err("has both routingKeys and pods: keep one".to_owned()),
        (None, None) => Err("names no pod: set routingKeys, or pods: 1".to_owned()),
    };
    let hold = hold.map(|seconds| SignedDuration::from_secs(seconds.into()));
    Some(Canary { pods: findings.accept(FIELD, pods)?, hold })
}

fn read_keys(keys: Vec<String>, spec: &SuperStreamConsumerSpec, findings: &mut Findings) -> BTreeSet<String> {
    if spec.assignment == Some(AssignmentKind::Balanced) {
        findings.deny(KEYS, "is for PerPartition, as any Balanced pod may read any partition: write pods: 1");
    }
    check_key_list(KEYS, &keys, findings);
    let keys = BTreeSet::from_iter(keys);
    let suspended = spec.suspended_routing_keys.iter().flatten().filter(|key| keys.contains(*key));
    let names = some_of(suspended.map(|key| word(key)));
    if !names.is_empty() {
        findings.warn(KEYS, format_args!("{names} is suspended, and a canary with no pod moves nothing"));
    }
    keys
}
