//! Answers a plan's questions about the broker. A look takes the same few calls however many partitions there are.

use std::collections::HashSet;

use futures::future::try_join;
use jiff::Timestamp;
use weir_shared::{
    management::{Binding, Error, Exchange, Queue},
    stream::{Ownership, PartitionNaming, Stream, SuperStreamStatus, Topology},
};

use super::environment::{Environment, ManagementApi};
use crate::{
    driver::CallError,
    stream::{
        adoption,
        answers::{Answers, Detail, Listing},
        claim::{self, MAX_CLAIMS},
        inputs::{Observed, Others},
        layout, operator_policies,
        policies::is_our_policy,
        recheck::{self, Look, Recheck},
        reference, retention,
        snapshot::Snapshot,
        transient::TransientError,
    },
};

pub(super) struct Observer<'o, E: Environment> {
    pub environment: &'o E,
    pub snapshot: &'o Snapshot,
    pub stream: &'o Stream,
    pub status: &'o SuperStreamStatus,
    pub broker: &'o E::Broker,
}

impl<E: Environment> Observer<'_, E> {
    /// Adds to the look in `answers`. Figures for `Detail::Needs` must be from `needs_since` or later.
    pub(super) async fn add_detail(
        &self,
        detail: Detail,
        needs_since: Timestamp,
        answers: &mut Answers,
    ) -> Result<(), CallError<E::Error>> {
        let Some((Ok(observed), _)) = &mut answers.look else { return Ok(()) };
        let topology = layout::as_found(self.stream, &observed.bindings).topology;
        match detail {
            Detail::Others => answers.others = Some(self.others(&topology, observed).await?),
            Detail::Nodes => match self.broker.nodes().await {
                Ok(nodes) => observed.nodes = Some(nodes),
                Err(error) => {
                    answers.interruption = Some(TransientError::of_call(self.stream, answers.cluster, &error))
                }
            },
            Detail::Publishers => {
                observed.publishers = Some(self.broker.publishers(&topology.partitions().collect()).await)
            }
            Detail::LastOffsets(streams) => {
                observed.last_offsets = Some(self.broker.last_offsets(&streams).await)
            }
            Detail::Needs => {
                observed.needs = Some(self.environment.needs(&self.snapshot.key, needs_since).await)
            }
        }
        Ok(())
    }

    async fn others(&self, topology: &Topology, observed: &Observed) -> Result<Others, CallError<E::Error>> {
        let mut others = Others::default();
        for other in adoption::named(&self.snapshot.key, observed) {
            let owner = self.environment.mark_owner(&other).await;
            let owner =
                owner.map_err(|source| CallError::new(format!("read SuperStream {other}"), source))?;
            others.named.insert(other, owner);
        }
        if self.stream.adopt {
            others.unclaimed_adopters = self.environment.unclaimed_adopters(topology).await;
        }
        Ok(others)
    }

    pub(super) async fn look(&self, listing: Listing) -> (Look, Listing) {
        let names = &possible_names(self.stream);
        let (mut look, listing) = self.read_once(names, listing).await;
        if self.is_doubtful(&look) {
            look = self.recheck(names, look).await;
        }
        if !self.snapshot.is_deleted() {
            look = reference::with_missing_vhost(self.stream, self.status, self.broker.address(), look);
        }
        (look, listing)
    }

    fn is_doubtful(&self, look: &Look) -> bool {
        match self.snapshot.is_deleted() {
            true => recheck::is_partial(look, self.status),
            false => recheck::is_bad_news(look, self.status),
        }
    }

    async fn read_once(&self, names: &HashSet<String>, listing: Listing) -> (Look, Listing) {
        // A listing may take long, so it is not waited for once a quick call has failed.
        let queues = async { Ok(self.environment.shared_queues(self.broker, names, listing).await) };
        match try_join(queues, self.routes(self.broker)).await {
            Ok(((Ok(queues), listing), routes)) => {
                (self.complete(self.broker, queues, routes).await, listing)
            }
            Ok(((Err(error), listing), _)) => (Err(error), listing),
            Err(error) => (Err(error), listing),
        }
    }

    /// Each further look makes one call after another on a new connection, so that they reach one node.
    async fn recheck(&self, names: &HashSet<String>, first: Look) -> Look {
        let mut recheck = Recheck::after(first);
        while !recheck.is_settled() {
            let broker = &self.broker.reconnected()?;
            let mut look = self.read_alone(broker, names).await;
            if !self.is_doubtful(&look) {
                return look;
            }
            if matches!(look, Ok(_) | Err(Error::NotFound)) {
                look = recheck::with_nodes(look, broker.nodes().await?);
            }
            recheck.add(look);
        }
        recheck.finding()
    }

    async fn read_alone(&self, broker: &E::Broker, names: &HashSet<String>) -> Look {
        let routes = self.routes(broker).await?;
        let queues = broker.queues(names).await?;
        self.complete(broker, queues, routes).await
    }

    async fn routes(&self, broker: &E::Broker) -> Result<(Option<Exchange>, Vec<Binding>), Error> {
        let name = &self.stream.topology.name;
        Ok((broker.exchange(name).await?, broker.bindings_from(name).await?))
    }

    async fn complete(
        &self,
        broker: &E::Broker,
        queues: Vec<Queue>,
        (exchange, bindings): (Option<Exchange>, Vec<Binding>),
    ) -> Look {
        let stream = layout::as_found(self.stream, &bindings);
        let name = &stream.topology.name;
        let partitions: HashSet<String> = stream.topology.partitions().collect();
        let queues = queues.into_iter().filter(|queue| partitions.contains(&queue.name));
        let mut observed = Observed {
            address: broker.address(),
            cluster: broker.cluster(),
            queues: queues.map(|queue| (queue.name.clone(), queue)).collect(),
            exchange,
            bindings,
            ..Observed::default()
        };
        let is_foreign = !adoption::unmarked(&self.snapshot.key, &stream.topology, &observed).is_empty();
        if is_foreign || self.status.ownership != Some(Ownership::Made) {
            while observed.claims.len() < MAX_CLAIMS
                && let Some(claim) = broker.exchange(&claim::name(name, observed.claims.len())).await?
            {
                observed.claims.push(adoption::mark(&claim.arguments));
            }
        }
        if retention::needs_policies(&stream, self.status, &observed) {
            observed.policies = Some(match broker.policies(|policy| is_our_policy(name, policy)).await {
                // This says nothing of the policies, and is one node's trouble if the broker has others.
                Err(error @ Error::TimedOut(_)) => return Err(error),
                policies => policies,
            });
        }
        if stream.retention.is_set() && operator_policies::are_needed(&observed) {
            match broker.operator_policies().await {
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

/// The names that its partitions may have on the broker.
fn possible_names(stream: &Stream) -> HashSet<String> {
    let mut names = HashSet::from_iter(stream.topology.partitions());
    if stream.is_naming_open {
        names.extend(Topology { naming: PartitionNaming::Index, ..stream.topology.clone() }.partitions());
    }
    names
}
