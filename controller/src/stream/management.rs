//! One vhost of a real broker, as a SuperStream's passes see it.

use std::{collections::HashSet, time::Duration};

use weir_broker::{
    Broker,
    stream::{self, Probe},
};
use weir_planner::{
    broker::offsets,
    stream::{execute::ManagementApi, inputs::Publishers, reservation::ReserveError, write::Write},
};
use weir_shared::management::{Binding, ClusterFacts, Error, Exchange, Nodes, Policy, Queue, StatusCode};

use crate::monitor::{Vhost, explain};

pub(crate) struct Management {
    pub broker: Broker,
    pub vhost: String,
}

impl Management {
    pub(super) fn for_monitor(&self) -> Vhost {
        Vhost::new(&self.broker, &self.vhost)
    }
}

impl ManagementApi for Management {
    const PARALLEL: usize = Broker::PARALLEL;

    fn address(&self) -> String {
        self.broker.connection.endpoint.digest()
    }

    fn cluster(&self) -> Option<ClusterFacts> {
        self.broker.cluster
    }

    fn has_answered_within(&self, span: Duration) -> bool {
        self.broker.has_answered_within(span)
    }

    fn reconnected(&self) -> Result<Self, Error> {
        Ok(Self { broker: self.broker.reconnected()?, vhost: self.vhost.clone() })
    }

    async fn exchange(&self, name: &str) -> Result<Option<Exchange>, Error> {
        self.broker.exchange(&self.vhost, name).await
    }

    async fn bindings_from(&self, exchange: &str) -> Result<Vec<Binding>, Error> {
        self.broker.bindings_from(&self.vhost, exchange).await
    }

    async fn queues(&self, names: &HashSet<String>) -> Result<Vec<Queue>, Error> {
        self.broker.queues(&self.vhost, |name| names.contains(name)).await
    }

    async fn policies(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<Policy>, Error> {
        self.broker.policies(&self.vhost, is_wanted).await
    }

    async fn operator_policies(&self) -> Result<Vec<Policy>, Error> {
        self.broker.operator_policies(&self.vhost).await
    }

    async fn nodes(&self) -> Result<Nodes, Error> {
        self.broker.nodes(&self.vhost).await
    }

    async fn publishers(&self, partitions: &HashSet<String>) -> Result<Publishers, Error> {
        match self.broker.publishers(&self.vhost, |stream| partitions.contains(stream)).await {
            Ok(shown) => Ok(Publishers { shown, are_all_shown: self.broker.is_monitoring().await? }),
            // The broker lacks the plugin, keeps no statistics or refuses the user. Waiting would not cure that.
            Err(Error::NotFound | Error::Unauthorized(_) | Error::Failed(StatusCode::BAD_REQUEST, _)) => {
                Ok(Publishers { shown: Vec::new(), are_all_shown: false })
            }
            Err(error) => Err(error),
        }
    }

    async fn last_offsets(&self, streams: &[String]) -> Result<Vec<Option<u64>>, String> {
        let streams = Vec::from_iter(streams.iter().map(String::as_str));
        offsets::last_messages(&self.for_monitor(), &streams).await
    }

    async fn reserve(&self, streams: &[String], timeout: Option<Duration>) -> Result<(), ReserveError> {
        let reserving = async {
            let mut probe = Probe::connect(&self.broker, &self.vhost).await?;
            probe.reserve(streams).await?;
            probe.close().await;
            Ok(())
        };
        let timeout = timeout.unwrap_or(Duration::MAX);
        let timed_out = Err(stream::Error::TimedOut(timeout.as_secs()));
        tokio::time::timeout(timeout, reserving).await.unwrap_or(timed_out).map_err(|error| ReserveError {
            cause: explain::stream_port(&error),
            // A broker that is too old ends the connection.
            is_final: matches!(error, stream::Error::Ended(_)),
        })
    }

    async fn write(&self, exchange: &str, write: &Write) -> Result<(), Error> {
        let Self { broker, vhost } = self;
        match write {
            Write::DeclareExchange { arguments } => broker.declare_exchange(vhost, exchange, arguments).await,
            Write::DeclareStream { name, arguments } => broker.declare_stream(vhost, name, arguments).await,
            Write::Bind { stream, key, arguments } => {
                broker.bind(vhost, exchange, stream, key, arguments).await
            }
            Write::Unbind { stream, key, arguments } => {
                broker.unbind(vhost, exchange, stream, key, arguments).await
            }
            Write::Claim { name, arguments } => broker.declare_exchange(vhost, name, arguments).await,
            Write::PutPolicy(policy) => broker.put_policy(vhost, policy).await,
            Write::DeletePolicy(name) => broker.delete("policies", vhost, name).await,
            Write::DeleteExchange => broker.delete("exchanges", vhost, exchange).await,
            Write::DeleteStream(name) | Write::DeleteDeadStream(name) => {
                broker.delete("queues", vhost, name).await
            }
        }
    }
}
