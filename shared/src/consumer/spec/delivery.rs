//! The fields that have Weir read the stream, and post each message to the program.
//!
//! A ControllerRevision stores them as they were written. So the fields are in the order of their names, and one that is
//! unset is left out: a field that is added later must change no hash.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::{IntoStaticStr, VariantArray};

use crate::pod_spec::PodSpec;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeliverySpec {
    /// How many requests may be in flight for each partition, from 1 to 1000. Defaults to 1. More needs a key, or
    /// ordering: None.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub concurrency: Option<i32>,
    /// The sidecar's login to the broker. Required.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub connection_secret: Option<LoginSpec>,
    /// Lets the handler, or a person, set a message aside.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dead_letter: Option<DeadLetterSpec>,
    /// Where a message has its key. Set one of the three.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<KeySpec>,
    /// The port on which the sidecar serves /metrics. Defaults to 19552.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metrics_port: Option<i32>,
    /// Which messages go one at a time, in order: all of a Partition, those of each Key, or None. Defaults to Key beside
    /// key, and otherwise to Partition.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ordering: Option<Ordering>,
    /// The path to post to. Defaults to "/".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The port on which the handler listens, at 127.0.0.1. Required.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<i32>,
    /// The sidecar's requests and limits. They are merged over requests of 50m and 32Mi, and limits of 1 and 256Mi.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<PodSpec>")]
    pub resources: Option<Arc<Value>>,
    /// How long one request may take, from 1 to 3600. Defaults to 20.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_seconds: Option<i32>,
}

impl DeliverySpec {
    /// The name of the SuperStream that takes its dead letters.
    pub fn dead_letter_stream(&self) -> Option<&str> {
        self.dead_letter.as_ref()?.super_stream()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeadLetterSpec {
    /// How many messages of a partition the handler may set aside with no success between them, from 1 to 1000000. A
    /// further one is a failed attempt. Defaults to 10.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_in_a_row: Option<i32>,
    /// The SuperStream whose first partition takes the letters. Required.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub super_stream_reference: Option<DeadLetterReferenceSpec>,
}

impl DeadLetterSpec {
    pub(crate) fn super_stream(&self) -> Option<&str> {
        self.super_stream_reference.as_ref()?.name.as_deref()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct DeadLetterReferenceSpec {
    /// A SuperStream of this namespace, on the broker and the vhost of the one that is read. It serves one consumer name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct LoginSpec {
    /// A Secret of this namespace with the keys streamUri, username and password, and optionally ca.crt, tls.crt and
    /// tls.key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct KeySpec {
    /// The name of an application property, an AMQP 0-9-1 header, or an annotation that begins with "x-". Case
    /// counts only between two that differ by nothing else.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub header: Option<String>,
    /// A JSON pointer into the body, such as /customer/id. It leads to a string, a number or a boolean.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub json: Option<String>,
    /// A standard property of AMQP 1.0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub property: Option<Property>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum Ordering {
    Partition,
    Key,
    None,
}

// In the order in which a message has them.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema, IntoStaticStr, VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Property {
    MessageId,
    UserId,
    To,
    Subject,
    ReplyTo,
    CorrelationId,
    ContentType,
    ContentEncoding,
    AbsoluteExpiryTime,
    CreationTime,
    GroupId,
    GroupSequence,
    ReplyToGroupId,
}

impl Property {
    pub const ALL: &[Self] = Self::VARIANTS;
}
