//! Reads a super stream from its broker, in the same few calls however many partitions it has.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use weir_broker::{Broker, Error, Policy};
use weir_shared::{
    object::{Address, Stored},
    stream::{Stream, SuperStream, SuperStreamStatus, Topology},
};

use super::plan::{Observed, adoption::MarkOwner, retention};
use crate::runtime::{api::Cluster, errors::StepError};

pub async fn observe(
    broker: &Broker,
    stream: &Stream,
    status: &SuperStreamStatus,
) -> Result<Observed, Error> {
    let Topology { name, vhost, .. } = &stream.topology;
    let (queues, exchange, bindings) =
        tokio::join!(broker.queues(vhost), broker.exchange(vhost, name), broker.bindings_from(vhost, name));
    let partitions: HashSet<String> = stream.topology.partitions().collect();
    let queues = queues?.into_iter().filter(|queue| partitions.contains(&queue.name));
    let queues = queues.map(|queue| (queue.name.clone(), queue)).collect();
    let mut observed = Observed { queues, exchange: exchange?, bindings: bindings?, policies: None };
    if retention::needs_policies(stream, status, &observed) {
        let ours = |all: Vec<Policy>| {
            all.into_iter().filter(|it| retention::is_our_policy(name, &it.name)).collect()
        };
        observed.policies = Some(broker.policies(vhost).await.map(ours));
    }
    Ok(observed)
}

/// What has become of the SuperStreams that these marks name.
pub async fn mark_owners(
    cluster: &Cluster,
    marks: BTreeSet<Address>,
) -> Result<BTreeMap<Address, MarkOwner>, StepError> {
    let mut owners = BTreeMap::new();
    for mark in marks {
        let owner = match cluster.api::<Stored<SuperStream>>(&mark.namespace).get_opt(&mark.name).await {
            Ok(None) => MarkOwner::Gone,
            Ok(Some(other)) => {
                Stream::parse(other.subject()).map_or(MarkOwner::Unknown, |it| MarkOwner::Keeps(it.topology))
            }
            Err(kube::Error::Api(status)) if status.code == 403 => MarkOwner::Unknown,
            Err(error) => return Err(StepError::new(format!("read SuperStream {mark}"), error)),
        };
        owners.insert(mark, owner);
    }
    Ok(owners)
}
