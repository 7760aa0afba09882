//! The rules for a SuperStream on its own.

use std::collections::HashMap;

use super::{
    retention::Retention,
    spec::SuperStreamSpec,
    status::SuperStreamStatus,
    topology::{PartitionNaming, Topology},
    validated::{BrokerReference, Stream},
};
use crate::{
    draft::Draft,
    fault::{Findings, quote},
    naming::{check_broker_name, check_namespace, check_object_name, check_stream_path, partition_name},
    object::{ObjectKey, Subject},
    units::{Age, parse_size, within},
};

pub const MAX_PARTITIONS: u32 = 1000;
const DEFAULT_PARTITIONS: u32 = 3;
pub(super) const DEFAULT_VHOST: &str = "/";
const REFERENCE: &str = "spec.rabbitmqClusterReference";
const MAX_SEGMENT_BYTES: u64 = 3_000_000_000;
const MAX_CLUSTER_SIZE: u32 = 255;

/// Each part of a spec that is valid by itself.
#[derive(Default)]
pub(super) struct Parts {
    pub name: Option<String>,
    pub vhost: Option<String>,
    pub routing_keys: Option<Vec<String>>,
    /// The keys even if some are at fault, so that one fault does not hide another.
    pub written_keys: Option<Vec<String>>,
    /// As written, or else as the confirmed partitions show it.
    pub naming: Option<PartitionNaming>,
    broker: Option<BrokerReference>,
    pub retention: Retention,
    pub initial_cluster_size: Option<u32>,
    pub max_segment_size_bytes: Option<u64>,
}

impl Parts {
    pub(crate) fn into_stream(self, spec: &SuperStreamSpec) -> Option<Stream> {
        Some(Stream {
            topology: Topology {
                name: self.name?,
                vhost: self.vhost?,
                routing_keys: self.routing_keys?,
                naming: self.naming.unwrap_or_default(),
            },
            is_naming_open: self.naming.is_none(),
            growth: spec.growth.unwrap_or_default(),
            broker: self.broker?,
            retention: self.retention,
            initial_cluster_size: self.initial_cluster_size,
            max_segment_size_bytes: self.max_segment_size_bytes,
            reserve_first_offsets: spec.reserve_first_offsets,
            adopt: spec.adopt.unwrap_or(false),
            deletion_policy: spec.deletion_policy.unwrap_or_default(),
        })
    }
}

pub(super) fn read(subject: Subject, draft: &Draft<SuperStreamSpec>, findings: &mut Findings) -> Parts {
    let spec = &draft.spec;
    let name = name(subject, spec, findings).filter(|_| draft.is_whole("spec.name"));
    let keys_are_whole = draft.is_whole("spec.routingKeys") && draft.is_whole("spec.partitions");
    let cluster_size = spec.initial_cluster_size.map(|size| within(size, 1..=MAX_CLUSTER_SIZE));
    let naming = spec.partition_naming.or_else(|| SuperStreamStatus::naming_in(subject.status));
    let written_keys =
        routing_keys(name.as_deref(), naming.unwrap_or_default(), spec, findings).filter(|_| keys_are_whole);
    warn_of_further_arguments(spec, findings);
    let vhost = vhost(spec, findings).filter(|_| draft.is_whole("spec.vhost"));
    if let (Some(name), Some(vhost), Some(keys)) = (&name, &vhost, &written_keys) {
        let (name, vhost, routing_keys) = (name.clone(), vhost.clone(), keys.clone());
        check_new_partitions(
            subject,
            spec,
            &Topology { name, vhost, routing_keys, naming: naming.unwrap_or_default() },
            findings,
        );
    }
    Parts {
        vhost,
        routing_keys: written_keys.clone().filter(|_| !findings.denies("spec.routingKeys")),
        written_keys,
        naming,
        name,
        broker: broker(subject, spec, findings).filter(|_| draft.is_whole(REFERENCE)),
        retention: retention(spec, findings),
        initial_cluster_size: cluster_size.and_then(|size| findings.accept("spec.initialClusterSize", size)),
        max_segment_size_bytes: segment_size(spec, findings),
    }
}

pub(super) fn has_written_keys(spec: &SuperStreamSpec) -> bool {
    spec.routing_keys.as_ref().is_some_and(|keys| !keys.is_empty())
}

/// A partition that is confirmed cannot be renamed, so its status tells instead.
fn check_new_partitions(
    subject: Subject,
    spec: &SuperStreamSpec,
    topology: &Topology,
    findings: &mut Findings,
) {
    let confirmed = SuperStreamStatus::confirmed_in(subject.status).map_or(0, |it| it.routing_keys.len());
    let has_keys_in_names = topology.naming != PartitionNaming::Index && has_written_keys(spec);
    let mut too_long = topology.partitions().enumerate().skip(confirmed).filter_map(|(index, partition)| {
        Some((index, check_stream_path(&topology.vhost, &partition).err()?))
    });
    if has_keys_in_names {
        for (index, why) in too_long {
            let field = format!("spec.routingKeys[{index}]");
            if !findings.denies(&field) {
                findings.deny(
                    field,
                    format_args!("its partition {why}: shorten the key, spec.name or spec.vhost"),
                );
            }
        }
    } else if let Some((_, why)) = too_long.next() {
        findings.deny("spec.name", format_args!("its partition {why}: shorten spec.name or spec.vhost"));
    }
}

fn warn_of_further_arguments(spec: &SuperStreamSpec, findings: &mut Findings) {
    let arguments = [
        ("spec.initialClusterSize", "x-initial-cluster-size", spec.initial_cluster_size.is_some()),
        (
            "spec.maxSegmentSizeBytes",
            "x-stream-max-segment-size-bytes",
            spec.max_segment_size_bytes.is_some(),
        ),
    ];
    for (field, argument, is_set) in arguments {
        if is_set && spec.partition_naming == Some(PartitionNaming::Index) {
            let cost = "an application that declares the partitions too must give the same, or the broker refuses it";
            findings.warn(field, format!("becomes the argument {argument}: {cost}"));
        }
    }
}

fn name(subject: Subject, spec: &SuperStreamSpec, findings: &mut Findings) -> Option<String> {
    let name = spec.name.as_deref().or(subject.name)?;
    findings.accept("spec.name", check_broker_name(name))?;
    if name.starts_with("amq.") {
        let message = "starts with \"amq.\", which the broker keeps for itself: set another spec.name";
        findings.deny("spec.name", format_args!("{} {message}", quote(name)));
        return None;
    }
    Some(name.to_owned())
}

fn vhost(spec: &SuperStreamSpec, findings: &mut Findings) -> Option<String> {
    let vhost = spec.vhost.as_deref().unwrap_or(DEFAULT_VHOST);
    findings.accept("spec.vhost", check_broker_name(vhost)).map(|()| vhost.to_owned())
}

fn routing_keys(
    name: Option<&str>,
    naming: PartitionNaming,
    spec: &SuperStreamSpec,
    findings: &mut Findings,
) -> Option<Vec<String>> {
    let count =
        spec.partitions.map(|count| findings.accept("spec.partitions", within(count, 1..=MAX_PARTITIONS)));
    let Some(keys) = spec.routing_keys.as_ref().filter(|keys| !keys.is_empty()) else {
        let keys: Vec<_> = (0..count.unwrap_or(Some(DEFAULT_PARTITIONS))?).map(|n| n.to_string()).collect();
        let longest = partition_name(name.unwrap_or_default(), keys.last()?);
        findings
            .accept("spec.name", check_broker_name(&longest).map_err(|why| format!("its partition {why}")))?;
        return Some(keys);
    };
    check_keys(name, naming, keys, findings);
    if let Some(Some(count)) = count
        && count as usize != keys.len()
    {
        let message = format!(
            "{count} differs from the number of routing keys, {}: give one key for each partition, \
             or leave partitions out",
            keys.len()
        );
        findings.deny("spec.partitions", message);
    }
    Some(keys.clone())
}

fn check_keys(name: Option<&str>, naming: PartitionNaming, keys: &[String], findings: &mut Findings) {
    if keys.len() > MAX_PARTITIONS as usize {
        let message =
            format!("{} keys are too many: a super stream has at most {MAX_PARTITIONS}", keys.len());
        return findings.deny("spec.routingKeys", message);
    }
    let mut positions = HashMap::with_capacity(keys.len());
    for (index, key) in keys.iter().enumerate() {
        let first = *positions.entry(key).or_insert(index);
        let checked = if key.is_empty() {
            Err("\"\" is empty: a key names its partition, so write one or remove the item".to_owned())
        } else if first != index {
            Err(format!("{} repeats routingKeys[{first}]: give each partition its own key", quote(key)))
        } else {
            let partition = naming.partition(name.unwrap_or_default(), index, key);
            let checked = check_broker_name(&partition).map_err(|why| format!("its partition {why}"));
            // A key that is no part of its partition's name has not been checked along with it.
            if naming == PartitionNaming::Index { checked.and(check_broker_name(key)) } else { checked }
        };
        findings.accept(format_args!("spec.routingKeys[{index}]"), checked);
    }
}

fn broker(subject: Subject, spec: &SuperStreamSpec, findings: &mut Findings) -> Option<BrokerReference> {
    // RabbitMQ's own kinds treat an empty text as absent, and their manifests must work here.
    let given = |text: &Option<String>| text.clone().filter(|text| !text.is_empty());
    let reference = spec.rabbitmq_cluster_reference.clone().unwrap_or_default();
    let namespace = match given(&reference.namespace) {
        Some(other) => {
            findings.accept(format!("{REFERENCE}.namespace"), check_namespace(&other)).map(|()| other)
        }
        None => Some(subject.namespace.to_owned()),
    };
    match (given(&reference.name), reference.connection_secret.and_then(|secret| given(&secret.name))) {
        (Some(cluster), None) => {
            findings.accept(format!("{REFERENCE}.name"), check_object_name(&cluster))?;
            Some(BrokerReference::Cluster(ObjectKey::new(namespace?, cluster)))
        }
        (None, Some(secret)) => {
            findings.accept(format!("{REFERENCE}.connectionSecret.name"), check_object_name(&secret))?;
            Some(BrokerReference::Secret(ObjectKey::new(namespace?, secret)))
        }
        (Some(cluster), Some(secret)) => {
            let (cluster, secret) = (quote(&cluster), quote(&secret));
            findings
                .deny(REFERENCE, format!("has both name {cluster} and connectionSecret {secret}: keep one"));
            None
        }
        (None, None) => {
            findings
                .deny(REFERENCE, "names no broker: set name (a RabbitmqCluster) or connectionSecret.name");
            None
        }
    }
}

fn retention(spec: &SuperStreamSpec, findings: &mut Findings) -> Retention {
    let written = spec.retention.clone().unwrap_or_default();
    let max_age = written.max_age.and_then(|text| {
        let age = findings.accept("spec.retention.maxAge", Age::parse(&text))?;
        if age < Age::HOUR {
            let message =
                "is under an hour: a consumer that stops for longer loses messages (m is minutes, M months)";
            findings.warn("spec.retention.maxAge", format_args!("{text} {message}"));
        }
        Some(age)
    });
    let size = written.max_length_bytes.as_ref().map(parse_size);
    Retention {
        max_age,
        max_length_bytes: size.and_then(|it| findings.accept("spec.retention.maxLengthBytes", it)),
    }
}

fn segment_size(spec: &SuperStreamSpec, findings: &mut Findings) -> Option<u64> {
    let written = spec.max_segment_size_bytes.as_ref()?;
    let size = parse_size(written).and_then(|bytes| match bytes {
        ..=MAX_SEGMENT_BYTES => Ok(bytes),
        _ => Err(format!("{written} is above the broker's limit: write at most 3G")),
    });
    findings.accept("spec.maxSegmentSizeBytes", size)
}
