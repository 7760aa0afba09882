//! Reads a super stream from its broker, in the same few calls however many partitions it has.

use std::collections::HashSet;

use weir_shared::{
    object::{Address, Stored},
    stream::{Stream, SuperStream, Topology},
};

use super::plan::{Observed, foreign_marks, is_our_policy};
use crate::{
    broker::{Broker, Error, Queue},
    kubernetes::Cluster,
};

/// `had_retention` asks for the policies even if none of ours is in force: another may hide it.
pub async fn observe(broker: &Broker, stream: &Stream, had_retention: bool) -> Result<Observed, Error> {
    let Topology { name, vhost, .. } = &stream.topology;
    let (queues, exchange, bindings) =
        tokio::join!(broker.queues(vhost), broker.exchange(vhost, name), broker.bindings_from(vhost, name));
    let partitions: HashSet<String> = stream.topology.partitions().collect();
    let queues = queues?.into_iter().filter(|queue| partitions.contains(&queue.name));
    let queues = queues.map(|queue| (queue.name.clone(), queue)).collect();
    let mut observed = Observed { queues, exchange: exchange?, bindings: bindings?, ..Observed::default() };

    let has_our_policy =
        |queue: &Queue| queue.policy.as_ref().is_some_and(|policy| is_our_policy(name, policy));
    if stream.retention.is_set() || had_retention || observed.queues.values().any(has_our_policy) {
        let ours = |all: Vec<_>| {
            all.into_iter().filter(|it: &crate::broker::Policy| is_our_policy(name, &it.name)).collect()
        };
        observed.policies = Some(broker.policies(vhost).await.map(ours));
    }
    Ok(observed)
}

/// Fills in which of the marks on the parts belong to a resource that still claims one of them.
pub async fn find_rivals(
    cluster: &Cluster,
    owner: &Address,
    ours: &Topology,
    observed: &mut Observed,
) -> kube::Result<()> {
    for mark in foreign_marks(owner, observed) {
        let claims = match cluster.api::<Stored<SuperStream>>(&mark.namespace).get_opt(&mark.name).await {
            Ok(None) => false,
            Ok(Some(other)) => {
                Stream::parse(other.subject()).ok().is_none_or(|other| overlap(ours, &other.topology))
            }
            // Beyond our sight, it may well be alive.
            Err(kube::Error::Api(status)) if status.code == 403 => true,
            Err(error) => return Err(error),
        };
        observed.rivals.extend(claims.then_some(mark));
    }
    Ok(())
}

/// `a` with the key `b-c` and `a-b` with the key `c` share a partition, though not a name.
fn overlap(ours: &Topology, theirs: &Topology) -> bool {
    let partitions: HashSet<String> = ours.partitions().collect();
    ours.vhost == theirs.vhost
        && (ours.name == theirs.name || theirs.partitions().any(|it| partitions.contains(&it)))
}
