//! A SuperStream's spec as users write it. The doc comments become `kubectl explain` and the reference.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{status::SuperStreamStatus, topology::PartitionNaming};
use crate::units::Scalar;

/// The super stream that should exist on the broker.
#[derive(CustomResource, Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[kube(
    group = "weir.dev",
    version = "v1alpha1",
    kind = "SuperStream",
    namespaced,
    status = "SuperStreamStatus",
    shortname = "sst",
    category = "weir",
    doc = "A RabbitMQ super stream: an exchange, and one stream for each partition.",
    printcolumn = r#"{"name":"Partitions","type":"integer","jsonPath":".status.partitionCount"}"#,
    printcolumn = r#"{"name":"Ready","type":"string","jsonPath":".status.conditions[?(@.type==\"Ready\")].status"}"#,
    printcolumn = r#"{"name":"Reason","type":"string","jsonPath":".status.conditions[?(@.type==\"Ready\")].reason"}"#,
    printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#,
    printcolumn = r#"{"name":"Message","type":"string","priority":1,"jsonPath":".status.conditions[?(@.type==\"Ready\")].message"}"#
)]
#[serde(rename_all = "camelCase")]
pub struct SuperStreamSpec {
    /// The name on the broker. Defaults to metadata.name. Immutable.
    pub name: Option<String>,
    /// The virtual host, which must exist. Defaults to "/". Immutable.
    pub vhost: Option<String>,
    /// The number of partitions, from 1 to 1000. It can only grow. Defaults to the number of routing keys,
    /// or else to 3.
    pub partitions: Option<i32>,
    /// One key for each partition, in order. Keys can only be appended. Defaults to "0", "1" and so on.
    pub routing_keys: Option<Vec<String>>,
    /// What keeps the order of each hashed key when partitions are added. Under Auto, the default, a new partition's
    /// pod waits while its consumer is behind. Under Ordered, the count can only be multiplied, and that pod waits for
    /// the producers' restart and every older message. Under Unordered nothing waits. May change at any time.
    pub growth: Option<Growth>,
    /// How partitions are named: Key gives <name>-<key>, and Index gives <name>-0, <name>-1 and so on, as Spring
    /// does. Defaults to Key, or to the naming of the super stream that is adopted. Immutable.
    pub partition_naming: Option<PartitionNaming>,
    /// The broker, given by exactly one of name and connectionSecret. Required. It may change to another way to
    /// the same broker.
    pub rabbitmq_cluster_reference: Option<ClusterReferenceSpec>,
    /// When the broker may drop old messages. Without it, it keeps them all. A tighter limit waits while it could drop
    /// unhandled messages.
    pub retention: Option<RetentionSpec>,
    /// The number of nodes that hold a copy of each partition made from now on. Defaults to the broker's
    /// choice.
    pub initial_cluster_size: Option<i32>,
    /// The size of the segment files of each partition made from now on, such as 100Mi; at most 3G.
    /// Retention drops whole segments. Defaults to the broker's choice.
    pub max_segment_size_bytes: Option<Scalar>,
    /// Whether to use up offsets 0 and 1 of each partition made from now on, so that there is an offset to store
    /// before its first message. Left unset, Weir tries for 30 seconds, and then makes them without; true waits.
    pub reserve_first_offsets: Option<bool>,
    /// Whether to take over a super stream that already exists on the broker. Defaults to false.
    pub adopt: Option<bool>,
    /// What deleting this resource does on the broker: retain, the default, leaves everything; delete
    /// removes the super stream with its messages, if Weir made every part of it.
    pub deletion_policy: Option<DeletionPolicy>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClusterReferenceSpec {
    /// The name of a RabbitmqCluster (rabbitmq.com/v1beta1).
    pub name: Option<String>,
    /// The namespace of the RabbitmqCluster or the Secret. Defaults to this resource's. In another
    /// namespace, the target needs the annotation rabbitmq.com/topology-allowed-namespaces.
    pub namespace: Option<String>,
    /// A Secret with the keys uri (of the management API), username, password and, optionally, ca.crt.
    pub connection_secret: Option<SecretReferenceSpec>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
pub struct SecretReferenceSpec {
    /// The name of the Secret.
    pub name: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RetentionSpec {
    /// How long messages are kept, such as 7d, 168h or P7D. 1M is a month, and 1m a minute.
    pub max_age: Option<Scalar>,
    /// How much each partition keeps, such as 20Gi, 20GB or 20000000000.
    pub max_length_bytes: Option<Scalar>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum DeletionPolicy {
    #[default]
    Retain,
    Delete,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum Growth {
    #[default]
    Auto,
    Unordered,
    Ordered,
}
