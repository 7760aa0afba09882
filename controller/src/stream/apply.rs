//! Makes a round of writes to the broker.

use std::time::{Duration, Instant};

use futures::{StreamExt, stream::FuturesUnordered};
use weir_broker::Broker;
use weir_shared::{management::Error, stream::Topology};

use super::plan::Write;

/// The broker matches every queue against every policy at each change of one, so a round of them can take minutes.
/// The rest is left to the next pass, and an edit need not wait for it.
const POLICY_BUDGET: Duration = Duration::from_secs(2);

/// Streams are made and deleted several at a time. All else goes in order: while bindings are being made,
/// clients must see a prefix of the partitions.
pub(crate) async fn apply(broker: &Broker, topology: &Topology, writes: Vec<Write>) -> Result<(), Error> {
    let is_unordered =
        writes.iter().all(|write| matches!(write, Write::DeclareStream { .. } | Write::DeleteStream(_)));
    let width = if is_unordered { Broker::PARALLEL } else { 1 };
    let (mut writes, mut running, mut outcome) = (writes.into_iter(), FuturesUnordered::new(), Ok(()));
    loop {
        // After a failure nothing more is begun, but what is under way is waited for.
        let room = if outcome.is_ok() { width - running.len() } else { 0 };
        running.extend(writes.by_ref().take(room).map(|write| make(broker, topology, write)));
        match running.next().await {
            Some(made) => outcome = outcome.and(made),
            None => return outcome,
        }
    }
}

/// Makes the first of these writes, for as long as its budget lasts.
pub(crate) async fn apply_policies(
    broker: &Broker,
    topology: &Topology,
    writes: Vec<Write>,
) -> Result<(), Error> {
    let began = Instant::now();
    for write in writes.into_iter().take_while(|_| began.elapsed() < POLICY_BUDGET) {
        make(broker, topology, write).await?;
    }
    Ok(())
}

async fn make(broker: &Broker, topology: &Topology, write: Write) -> Result<(), Error> {
    let Topology { name: exchange, vhost, .. } = topology;
    let made = match &write {
        Write::DeclareExchange { arguments } => broker.declare_exchange(vhost, exchange, arguments).await,
        Write::DeclareStream { name, arguments } => broker.declare_stream(vhost, name, arguments).await,
        Write::Bind { stream, key, arguments } => broker.bind(vhost, exchange, stream, key, arguments).await,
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
    };
    match &made {
        Ok(()) => tracing::info!(step = write.to_string(), cause = write.cause(), "wrote to the broker"),
        Err(error) => tracing::warn!(error = error.to_string(), "cannot {write}"),
    }
    made
}
