//! A consumer, as far as its messages go: where they lie, and which pods can reach them.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use weir_shared::{
    consumer::{Assignment, Consumer, Delivery, SuperStreamConsumer, SuperStreamConsumerStatus},
    fault::{quote, some_of, summarise, word},
    naming::{CONSUMER_LABEL, READS_ANNOTATION, redrive_name},
    object::Stored,
    sidecar::{CONTAINER, dialogue::Place},
    stream::{SuperStream, SuperStreamStatus},
};

use crate::{
    cluster::Cluster,
    pod::{is_ready, items},
};

pub(super) struct Target<'a> {
    pub cluster: &'a Cluster,
    pub name: &'a str,
    pub object: Stored<SuperStreamConsumer>,
    pub consumer: Consumer,
    pub delivery: Option<Delivery>,
    pub status: SuperStreamConsumerStatus,
}

/// A pod whose sidecar runs.
pub(super) struct SidecarPod {
    pub name: String,
    pub uid: String,
    /// Absent if it may read any partition.
    partition: Option<String>,
}

impl SidecarPod {
    pub(super) fn may_read(&self, partition: &str) -> bool {
        self.partition.as_ref().is_none_or(|own| own == partition)
    }
}

impl<'a> Target<'a> {
    pub(super) async fn read(cluster: &'a Cluster, name: &'a str) -> Result<Self> {
        let (object, status) = cluster.consumer(name).await?;
        let invalid = |faults: Vec<_>| anyhow!("the spec of {name} is not valid: {}", summarise(&faults));
        let consumer = Consumer::parse(object.subject()).map_err(invalid)?;
        let delivery =
            consumer.template.delivery.as_ref().map(Delivery::parse).transpose().map_err(invalid)?;
        Ok(Self { cluster, name, object, consumer, delivery, status })
    }

    /// How long a request may take, with one that was in flight before it.
    pub(super) fn patience(&self) -> Duration {
        self.delivery.as_ref().map_or(Duration::ZERO, |it| 2 * it.timeout) + Duration::from_secs(60)
    }

    /// The name of the partition with this routing key. Status may leave it out, and the SuperStream may be out of reach.
    pub(super) async fn partition(&self, key: &str) -> Result<String> {
        if let Some(row) = self.status.partitions.iter().find(|row| row.routing_key == key) {
            return Ok(row.partition.clone());
        }
        let stream = &self.consumer.stream;
        let (_, status): (Stored<SuperStream>, SuperStreamStatus) =
            self.cluster.within(&stream.namespace).read(&stream.name, "kubectl get sst").await?;
        let found = status.routing_keys.iter().zip(status.partitions).find(|(known, _)| *known == key);
        found.map(|(_, partition)| partition).with_context(|| {
            let keys = some_of(status.routing_keys.iter().map(|key| word(key)));
            format!(
                "SuperStream {stream} has no partition with the routing key {}: it has {keys}",
                quote(key)
            )
        })
    }

    /// `secret` takes the place of the consumer's own login.
    pub(super) fn messages(&self, partition: String, secret: Option<&str>) -> Result<Place> {
        let name = self.name;
        let secret = secret.or(self.delivery.as_ref().map(|delivery| &*delivery.secret)).with_context(|| {
            format!(
                "{name} has no delivery, so Weir knows no login of yours: give --secret the name of a Secret with the \
                 keys streamUri, username and password"
            )
        })?;
        let vhost = self.status.vhost.clone();
        let vhost = vhost.with_context(|| {
            format!("Weir has yet to find the stream of {name}: see `kubectl weir status {name}`")
        })?;
        Ok(Place {
            secret: secret.to_owned(),
            vhost,
            stream: partition,
            name: self.consumer.consumer_name.clone(),
        })
    }

    pub(super) fn letters(&self, secret: Option<&str>) -> Result<Place> {
        let name = self.name;
        let stream = self.consumer.dead_letter_stream();
        let stream = stream
            .with_context(|| format!("{name} has no place for dead letters: set delivery.deadLetter"))?;
        let record = self.status.dead_letter_streams.iter().find(|record| record.super_stream == stream);
        let record = record.with_context(|| {
            format!("Weir cannot use SuperStream {stream} yet: see `kubectl weir status {name}`")
        })?;
        Ok(Place {
            name: redrive_name(&self.consumer.consumer_name),
            ..self.messages(record.partition.clone(), secret)?
        })
    }

    /// Those that are Ready come first, as a pod on a lost node still seems to run.
    pub(super) async fn sidecars(&self) -> Result<Vec<SidecarPod>> {
        let mut pods = self.cluster.list::<Pod>(&format!("{CONSUMER_LABEL}={}", self.name)).await?;
        pods.sort_by_key(|pod| !is_ready(pod));
        let runs_sidecar = |pod: &&Stored<Pod>| {
            let mut statuses = items(&pod.status["initContainerStatuses"]);
            pod.metadata.deletion_timestamp.is_none()
                && statuses.any(|it| it["name"] == CONTAINER && it["state"]["running"].is_object())
        };
        let has_own_partition = self.consumer.assignment == Assignment::PerPartition;
        let describe = |pod: &Stored<Pod>| SidecarPod {
            name: pod.name_any(),
            uid: pod.uid().unwrap_or_default(),
            partition: pod.annotations().get(READS_ANNOTATION).filter(|_| has_own_partition).cloned(),
        };
        Ok(pods.iter().filter(runs_sidecar).map(describe).collect())
    }
}
