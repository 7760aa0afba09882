//! How many pods there are.

use serde_json::Value;

use super::{
    pod_rules::containers_without_request,
    spec::{AssignmentKind, AutoscalingSpec, ResourceName, SuperStreamConsumerSpec},
    template::Template,
};
use crate::{
    defaults::Defaults,
    fault::{Findings, some_of, word},
    pod_spec::PodSpec,
    units::within,
};

pub const MAX_REPLICAS: u32 = 1000;
const DEFAULT_REPLICAS: u32 = 2;
const DEFAULT_MAX_REPLICAS: u32 = 4;
const DEFAULT_UTILIZATION: u32 = 90;
const MAX_UTILIZATION: u32 = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assignment {
    PerPartition,
    Balanced { replicas: u32, autoscaling: Option<Autoscaling> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Autoscaling {
    pub min_replicas: u32,
    pub max_replicas: u32,
    pub target: ScaleTarget,
}

impl Autoscaling {
    /// The most pods to run: those beyond the number of partitions would have nothing to read.
    pub fn ceiling(&self, partitions: usize) -> u32 {
        self.max_replicas.min(partitions.try_into().unwrap_or(u32::MAX)).max(self.min_replicas)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScaleTarget {
    Resource { name: ResourceName, utilization: u32 },
    Lag(u64),
}

/// The written `replicas`. The definition's CEL rules say the same of writes to the scale subresource.
pub(super) fn replicas(spec: &SuperStreamConsumerSpec) -> Result<Option<u32>, String> {
    match (spec.replicas, spec.assignment.unwrap_or_default()) {
        (None, _) => Ok(None),
        (Some(count), AssignmentKind::Balanced) => within(count, 0..=MAX_REPLICAS).map(Some),
        (Some(count), AssignmentKind::PerPartition) => Err(format!(
            "{count} is for Balanced, as PerPartition has one pod per partition: \
             remove it, or set assignment: Balanced on a new consumer"
        )),
    }
}

pub(super) fn assignment(
    spec: &SuperStreamConsumerSpec,
    template: &Template,
    findings: &mut Findings,
) -> Assignment {
    let replicas = findings.accept("spec.replicas", replicas(spec)).flatten().unwrap_or(DEFAULT_REPLICAS);
    if spec.assignment.unwrap_or_default() == AssignmentKind::PerPartition {
        if spec.autoscaling.is_some() {
            let message = "is for Balanced, as PerPartition has one pod per partition: \
                           remove it, or set assignment: Balanced on a new consumer";
            findings.deny("spec.autoscaling", message);
        }
        return Assignment::PerPartition;
    }
    let autoscaling = spec.autoscaling.as_ref().and_then(|written| autoscaling(written, findings));
    if let Some(Autoscaling { target: ScaleTarget::Resource { name, .. }, .. }) = autoscaling {
        warn_of_missing_requests(template, name.as_str(), findings);
    }
    Assignment::Balanced { replicas, autoscaling }
}

fn autoscaling(written: &AutoscalingSpec, findings: &mut Findings) -> Option<Autoscaling> {
    let mut number = |field: &str, written: Option<i32>, default, range| match written {
        Some(number) => findings.accept(format_args!("spec.autoscaling.{field}"), within(number, range)),
        None => Some(default),
    };
    // Only lag can wake a consumer that has no pods.
    let fewest = u32::from(written.target_lag.is_none());
    let min = number("minReplicas", written.min_replicas, DEFAULT_REPLICAS, fewest..=MAX_REPLICAS);
    let max = number("maxReplicas", written.max_replicas, DEFAULT_MAX_REPLICAS, 1..=MAX_REPLICAS);
    let utilization =
        number("resourceUtilization", written.resource_utilization, DEFAULT_UTILIZATION, 1..=MAX_UTILIZATION);
    let target = match written.target_lag {
        Some(lag) => findings.accept("spec.autoscaling.targetLag", target_lag(lag, written)),
        None => {
            let name = written.resource_name.unwrap_or_default();
            utilization.map(|utilization| ScaleTarget::Resource { name, utilization })
        }
    };
    let (min_replicas, max_replicas) = (min?, max?);
    if min_replicas > max_replicas {
        let show =
            |value, written: Option<i32>| format!("{value}{}", written.map_or(" (the default)", |_| ""));
        let (min, max) = (show(min_replicas, written.min_replicas), show(max_replicas, written.max_replicas));
        let message = format!("{min} is above maxReplicas, {max}: lower it, or raise maxReplicas");
        findings.deny("spec.autoscaling.minReplicas", message);
    }
    Some(Autoscaling { min_replicas, max_replicas, target: target? })
        .filter(|_| written.enabled != Some(false))
}

fn target_lag(lag: i64, written: &AutoscalingSpec) -> Result<ScaleTarget, String> {
    if written.resource_name.is_some() || written.resource_utilization.is_some() {
        return Err(format!(
            "{lag} excludes resourceName and resourceUtilization: scale on lag or on a resource"
        ));
    }
    let messages = u64::try_from(lag).ok().filter(|lag| *lag > 0);
    messages.map(ScaleTarget::Lag).ok_or_else(|| format!("{lag} is out of range: write 1 or more messages"))
}

fn warn_of_missing_requests(template: &Template, resource: &str, findings: &mut Findings) {
    let spec = template.default.as_ref().map(PodSpec::known_fields);
    let lacking = spec.as_ref().map(|spec| containers_without_request(spec, resource));
    if let Some(lacking) = lacking.filter(|lacking| !lacking.is_empty()) {
        let message = format!(
            "utilisation is a share of the request, and container {} requests no {resource}, so nothing will \
             scale: set resources.requests.{resource}",
            some_of(lacking.into_iter().map(word))
        );
        findings.warn("spec.autoscaling.resourceUtilization", message);
    }
}

/// Stores `replicas`, without which the scale subresource cannot be read, and keeps an autoscaler's choice.
pub(super) fn default_replicas(
    spec: &Value,
    stored: Option<i64>,
    defaults: &mut Defaults,
    findings: &mut Findings,
) {
    let autoscaling = &spec["autoscaling"];
    let autoscaled = autoscaling.is_object() && autoscaling["enabled"] != false;
    let floor = autoscaling["minReplicas"]
        .as_i64()
        .filter(|min| autoscaled && (0..=MAX_REPLICAS.into()).contains(min))
        .map(|min| min.max(1));
    defaults.field("replicas", stored.or(floor).unwrap_or(DEFAULT_REPLICAS.into()));
    let Some(written) = spec["replicas"].as_i64().filter(|written| autoscaled && Some(*written) != stored)
    else {
        return;
    };
    let message = match stored {
        Some(stored) => {
            defaults.replace("replicas", stored);
            format!("{written} is ignored while autoscaling is on, and {stored} is kept: leave the field out")
        }
        None => format!("{written} holds only until autoscaling sets another count: leave the field out"),
    };
    findings.warn("spec.replicas", message);
}
