//! A SuperStreamConsumer's spec as users write it. The doc comments become `kubectl explain` and the
//! reference.

mod delivery;
mod pods;
mod strategy;

pub use delivery::*;
use kube::CustomResource;
pub use pods::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use strategy::*;

use super::status::SuperStreamConsumerStatus;
use crate::units::Scalar;

/// The pods that should read a super stream.
#[derive(CustomResource, Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[kube(
    group = "weir.dev",
    version = "v1alpha1",
    kind = "SuperStreamConsumer",
    namespaced,
    status = "SuperStreamConsumerStatus",
    shortname = "ssc",
    category = "weir",
    doc = "The pods that read a SuperStream, with one reader at a time on each partition.",
    scale(
        spec_replicas_path = ".spec.replicas",
        status_replicas_path = ".status.replicas",
        label_selector_path = ".status.selector"
    ),
    printcolumn = r#"{"name":"Stream","type":"string","jsonPath":".spec.superStreamReference.name"}"#,
    printcolumn = r#"{"name":"Desired","type":"integer","jsonPath":".status.desiredReplicas"}"#,
    printcolumn = r#"{"name":"Ready","type":"integer","jsonPath":".status.readyReplicas"}"#,
    printcolumn = r#"{"name":"Updated","type":"integer","jsonPath":".status.updatedReplicas"}"#,
    printcolumn = r#"{"name":"Lag","type":"integer","jsonPath":".status.lag"}"#,
    printcolumn = r#"{"name":"Status","type":"string","jsonPath":".status.conditions[?(@.type==\"Ready\")].reason"}"#,
    printcolumn = r#"{"name":"Summary","type":"string","jsonPath":".status.summary"}"#,
    printcolumn = r#"{"name":"Behind","type":"date","jsonPath":".status.oldestUnhandledAt"}"#,
    printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#,
    printcolumn = r#"{"name":"Consuming","type":"string","priority":1,"jsonPath":".status.conditions[?(@.type==\"Consuming\")].status"}"#,
    printcolumn = r#"{"name":"Message","type":"string","priority":1,"jsonPath":".status.conditions[?(@.type==\"Ready\")].message"}"#
)]
#[serde(rename_all = "camelCase")]
pub struct SuperStreamConsumerSpec {
    /// The SuperStream to read. Required. Immutable.
    pub super_stream_reference: Option<StreamReferenceSpec>,
    /// How partitions are shared out. PerPartition, the default, runs one pod for each. Balanced runs equal
    /// pods, among which the broker picks each partition's single active consumer. Immutable.
    pub assignment: Option<AssignmentKind>,
    /// The name that offsets are stored under. Defaults to "namespace.name". Immutable, except under StartNotChosen.
    pub consumer_name: Option<String>,
    /// Whether to run no pods at all. It outranks strategy, groups, budgets and autoscaling. Defaults to false.
    pub suspend: Option<bool>,
    /// The partitions that get no pod, by their keys. Their lag is still measured. PerPartition only.
    pub suspended_routing_keys: Option<Vec<String>>,
    /// Where to begin on a partition on which the name has no offset. For First and End, Weir stores that offset before
    /// the pod starts; Program leaves it to the client. Left unset it is First, and no pod waits for over 30 seconds.
    /// Under delivery only End needs a store.
    pub start_from: Option<StartFrom>,
    /// What the pods run. Required.
    pub consumer_pod_spec: Option<PodSpecs>,
    /// Has a sidecar read the stream, post each message to the program over HTTP, and store the offsets. A change begins
    /// a release.
    pub delivery: Option<DeliverySpec>,
    /// Labels and annotations for the pods. A change restarts them.
    pub pod_metadata: Option<PodMetadata>,
    /// How a change reaches the pods.
    pub update_strategy: Option<StrategySpec>,
    /// The Secrets and ConfigMaps of this namespace whose data the pods read. A change to one begins a release.
    pub restart_on: Option<RestartOnSpec>,
    /// Each gives every partition the PersistentVolumeClaim "template-consumer-number", as a volume with the template's
    /// name. Weir never deletes one. At most 10. PerPartition only.
    pub volume_claim_templates: Option<Vec<ClaimTemplateSpec>>,
    /// How many pods a drain may evict. On by default, as maxUnavailable: 1.
    pub pod_disruption_budget: Option<BudgetSpec>,
    /// A ClusterIP Service over the pods, named as this resource.
    pub service: Option<ServiceSpec>,
    /// The number of pods, from 0 to 1000. Balanced only. Defaults to 2; left out of an update, it keeps its
    /// value. Ignored while autoscaling is on.
    pub replicas: Option<i32>,
    /// Sets replicas from load or from lag. Balanced only.
    pub autoscaling: Option<AutoscalingSpec>,
    /// How Weir judges by the stored offsets whether messages are being handled. No change restarts a pod.
    pub progress: Option<ProgressSpec>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProgressSpec {
    /// Whether to read the stored offsets. Set false if the program keeps its offsets elsewhere. Defaults to true.
    pub enabled: Option<bool>,
    /// How long messages may wait with no offset being stored before a partition is Stuck. Defaults to 300.
    pub stuck_after_seconds: Option<i32>,
    /// How many unhandled messages count as caught up, for a program that stores every Nth offset. Defaults to 0.
    pub tolerance: Option<i64>,
    /// When to replace a Ready pod: Never, the default; WhenUnread, if its partition has had no reader for
    /// stuckAfterSeconds; or WhenStuck, also if its partition is Stuck.
    pub restart: Option<Restart>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum Restart {
    #[default]
    Never,
    WhenUnread,
    WhenStuck,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum StartFrom {
    First,
    End,
    Program,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
pub struct StreamReferenceSpec {
    /// The name of the SuperStream resource.
    pub name: Option<String>,
    /// Its namespace. Defaults to this resource's. In another namespace, the SuperStream needs the annotation
    /// rabbitmq.com/topology-allowed-namespaces.
    pub namespace: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum AssignmentKind {
    #[default]
    PerPartition,
    Balanced,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BudgetSpec {
    /// Whether to keep a PodDisruptionBudget. Defaults to true.
    pub enabled: Option<bool>,
    /// How many pods must stay: a count, or a percentage that rounds up. Excludes maxUnavailable.
    pub min_available: Option<Scalar>,
    /// How many pods may be down: a count, or a percentage that rounds up. Excludes minAvailable.
    pub max_unavailable: Option<Scalar>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
pub struct ServiceSpec {
    /// The ports to serve; at least one.
    pub ports: Option<Vec<PortSpec>>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PortSpec {
    /// The port's name. Required when there are several.
    pub name: Option<String>,
    /// The Service's port. Required.
    pub port: Option<i32>,
    /// The pods' port, by number or by name. Defaults to port.
    pub target_port: Option<Scalar>,
    /// The protocol. Defaults to TCP.
    pub protocol: Option<Protocol>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Protocol {
    #[default]
    Tcp,
    Udp,
    Sctp,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AutoscalingSpec {
    /// Whether autoscaling is on. Defaults to true when this block is present.
    pub enabled: Option<bool>,
    /// The fewest pods. With targetLag it may be 0, and the consumer then sleeps while it has nothing to do.
    /// Defaults to 2.
    pub min_replicas: Option<i32>,
    /// The most pods; the number of partitions caps it further. Defaults to 4.
    pub max_replicas: Option<i32>,
    /// The resource whose use is held at its target by a HorizontalPodAutoscaler. Defaults to cpu.
    pub resource_name: Option<ResourceName>,
    /// That target, as a percentage of the pods' requests. Defaults to 90.
    pub resource_utilization: Option<i32>,
    /// Scales on lag instead of on a resource: the number of messages that each pod may be behind.
    pub target_lag: Option<i64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ResourceName {
    #[default]
    Cpu,
    Memory,
}

impl ResourceName {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Memory => "memory",
        }
    }
}

impl SuperStreamConsumerSpec {
    pub(super) fn dead_letter_stream(&self) -> Option<&str> {
        self.delivery.as_ref()?.dead_letter_stream()
    }
}
