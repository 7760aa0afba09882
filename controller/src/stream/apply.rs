//! Makes a round of writes to the broker.

use futures::StreamExt;
use weir_shared::stream::Topology;

use super::plan::Step;
use crate::broker::{Broker, Error};

/// The steps that were taken, and the failure that ended the round, if one did.
///
/// Streams are made and deleted several at a time. All else goes in order: while bindings are being made,
/// clients must see a prefix of the partitions.
pub async fn apply(broker: &Broker, topology: &Topology, steps: Vec<Step>) -> (Vec<Step>, Result<(), Error>) {
    let is_unordered =
        steps.iter().all(|step| matches!(step, Step::DeclareStream { .. } | Step::DeleteStream(_)));
    let width = if is_unordered { Broker::PARALLEL } else { 1 };
    let (mut steps, mut running) = (steps.into_iter(), futures::stream::FuturesUnordered::new());
    let (mut taken, mut outcome) = (Vec::new(), Ok(()));
    loop {
        // After a failure nothing more is begun, but what is under way is waited for.
        let room = if outcome.is_ok() { width - running.len() } else { 0 };
        running.extend(steps.by_ref().take(room).map(|step| take(broker, topology, step)));
        match running.next().await {
            Some(Ok(step)) => taken.push(step),
            Some(Err(error)) => outcome = outcome.and(Err(error)),
            None => return (taken, outcome),
        }
    }
}

async fn take(
    broker: &Broker,
    Topology { name: exchange, vhost, .. }: &Topology,
    step: Step,
) -> Result<Step, Error> {
    match &step {
        Step::DeclareExchange { arguments } => broker.declare_exchange(vhost, exchange, arguments).await,
        Step::DeclareStream { name, arguments } => broker.declare_stream(vhost, name, arguments).await,
        Step::Bind { stream, key, arguments } => broker.bind(vhost, exchange, stream, key, arguments).await,
        Step::PutPolicy(policy) => broker.put_policy(vhost, policy).await,
        Step::DeletePolicy(name) => broker.delete("policies", vhost, name).await,
        Step::DeleteExchange => broker.delete("exchanges", vhost, exchange).await,
        Step::DeleteStream(name) => broker.delete("queues", vhost, name).await,
    }
    .map(|()| step)
}
