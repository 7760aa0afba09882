//! Makes a round of writes to the broker.

use futures::{StreamExt, stream::FuturesUnordered};
use weir_broker::{Broker, Error};
use weir_shared::stream::Topology;

use super::plan::Write;

pub struct Applied {
    pub made: Vec<Write>,
    /// What ended the round early.
    pub error: Option<Error>,
}

/// Streams are made and deleted several at a time. All else goes in order: while bindings are being made,
/// clients must see a prefix of the partitions.
pub async fn apply(broker: &Broker, topology: &Topology, writes: Vec<Write>) -> Applied {
    let is_unordered =
        writes.iter().all(|write| matches!(write, Write::DeclareStream { .. } | Write::DeleteStream(_)));
    let width = if is_unordered { Broker::PARALLEL } else { 1 };
    let (mut writes, mut running) = (writes.into_iter(), FuturesUnordered::new());
    let mut applied = Applied { made: Vec::new(), error: None };
    loop {
        // After a failure nothing more is begun, but what is under way is waited for.
        let room = if applied.error.is_none() { width - running.len() } else { 0 };
        running.extend(writes.by_ref().take(room).map(|write| make(broker, topology, write)));
        match running.next().await {
            Some(Ok(write)) => applied.made.push(write),
            Some(Err(error)) => applied.error = applied.error.or(Some(error)),
            None => return applied,
        }
    }
}

async fn make(broker: &Broker, topology: &Topology, write: Write) -> Result<Write, Error> {
    let Topology { name: exchange, vhost, .. } = topology;
    let made = match &write {
        Write::DeclareExchange { arguments } => broker.declare_exchange(vhost, exchange, arguments).await,
        Write::DeclareStream { name, arguments } => broker.declare_stream(vhost, name, arguments).await,
        Write::Bind { stream, key, arguments } => broker.bind(vhost, exchange, stream, key, arguments).await,
        Write::PutPolicy(policy) => broker.put_policy(vhost, policy).await,
        Write::DeletePolicy(name) => broker.delete("policies", vhost, name).await,
        Write::DeleteExchange => broker.delete("exchanges", vhost, exchange).await,
        Write::DeleteStream(name) => broker.delete("queues", vhost, name).await,
    };
    match &made {
        Ok(()) => tracing::info!(step = write.to_string(), cause = write.cause(), "wrote to the broker"),
        Err(error) => tracing::warn!(error = error.to_string(), "cannot {write}"),
    }
    made.map(|()| write)
}
