//! Reads a super stream from its broker, in the same few calls however many partitions it has.

use std::{collections::HashSet, time::Instant};

use weir_broker::Broker;
use weir_shared::{
    management::{Binding, Error, Exchange, Queue},
    object::ObjectKey,
    stream::{Ownership, PartitionNaming, Stream, SuperStreamStatus, Topology},
};

use super::{
    listing::Share,
    plan::{
        Observed, adoption,
        claim::{self, MAX_CLAIMS},
        doubt::{self, Inquiry, Look},
        is_our_policy, layout, operator_policies, retention,
    },
};

/// The names that its partitions may have on the broker.
pub(crate) fn possible_names(stream: &Stream) -> HashSet<String> {
    let by_index = Topology { naming: PartitionNaming::Index, ..stream.topology.clone() };
    stream.topology.partitions().chain(by_index.partitions().filter(|_| stream.is_naming_open)).collect()
}

#[derive(Clone, Copy)]
pub(crate) struct Observer<'a> {
    pub me: &'a ObjectKey,
    pub broker: &'a Broker,
    pub stream: &'a Stream,
    pub status: &'a SuperStreamStatus,
}

impl Observer<'_> {
    /// Reads the queues from the vhost's listing, if that began after `since`. What `is_doubtful` is asked again.
    pub(crate) async fn observe(
        self,
        share: &mut Share,
        since: Instant,
        is_doubtful: impl Fn(&Look) -> bool,
    ) -> Look {
        let look = self.glance(share, since).await;
        if !is_doubtful(&look) {
            return look;
        }
        let mut inquiry = Inquiry::after(look);
        while !inquiry.is_settled() {
            let broker = self.broker.reconnected()?;
            let mut look = Observer { broker: &broker, ..self }.look_alone(share).await;
            if !is_doubtful(&look) {
                return look;
            }
            if matches!(look, Ok(_) | Err(Error::NotFound)) {
                look = doubt::with_nodes(look, broker.nodes(&self.stream.topology.vhost).await?);
            }
            inquiry.add(look);
        }
        inquiry.finding()
    }

    async fn glance(self, share: &mut Share, since: Instant) -> Look {
        // A listing may take long, so it is not waited for once a quick call has failed.
        let listing = async { Ok(share.queues(self.broker, since).await) };
        let (queues, routes) = tokio::try_join!(listing, self.routes())?;
        self.complete(queues?, routes).await
    }

    /// Makes one call after another, so that they share a connection, and so a node.
    async fn look_alone(self, share: &Share) -> Look {
        let routes = self.routes().await?;
        self.complete(share.queues_alone(self.broker).await?, routes).await
    }

    async fn routes(self) -> Result<(Option<Exchange>, Vec<Binding>), Error> {
        let Topology { name, vhost, .. } = &self.stream.topology;
        Ok((self.broker.exchange(vhost, name).await?, self.broker.bindings_from(vhost, name).await?))
    }

    async fn complete(
        self,
        queues: Vec<Queue>,
        (exchange, bindings): (Option<Exchange>, Vec<Binding>),
    ) -> Look {
        let stream = layout::as_found(self.stream, &bindings);
        let Topology { name, vhost, .. } = &stream.topology;
        let partitions: HashSet<String> = stream.topology.partitions().collect();
        let queues = queues.into_iter().filter(|queue| partitions.contains(&queue.name));
        let queues = queues.map(|queue| (queue.name.clone(), queue)).collect();
        let (address, cluster) = (self.broker.connection.endpoint.digest(), self.broker.cluster);
        let mut observed = Observed { address, queues, exchange, bindings, cluster, ..Observed::default() };
        let is_foreign = !adoption::unmarked(self.me, &stream.topology, &observed).is_empty();
        if is_foreign || self.status.ownership != Some(Ownership::Made) {
            while observed.claims.len() < MAX_CLAIMS
                && let Some(claim) =
                    self.broker.exchange(vhost, &claim::name(name, observed.claims.len())).await?
            {
                observed.claims.push(adoption::mark(&claim.arguments));
            }
        }
        if retention::needs_policies(&stream, self.status, &observed) {
            observed.policies =
                Some(match self.broker.policies(vhost, |policy| is_our_policy(name, policy)).await {
                    // This says nothing of the policies, and is one node's trouble if the broker has others.
                    Err(error @ Error::TimedOut(_)) => return Err(error),
                    policies => policies,
                });
        }
        if stream.retention.is_set() && operator_policies::are_needed(&observed) {
            match self.broker.operator_policies(vhost).await {
                Ok(found) => {
                    operator_policies::fill_in(&mut observed, found, stream.retention.max_length_bytes)
                }
                Err(error @ Error::TimedOut(_)) => return Err(error),
                Err(error) => observed.operator_policy_error = Some(error),
            }
        }
        Ok(observed)
    }
}
