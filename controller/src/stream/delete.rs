//! A pass over a SuperStream that is being deleted.

use std::{ops::ControlFlow, time::Instant};

use weir_broker::{Broker, Unresolved};
use weir_shared::stream::{DeletionPolicy, Stream, SuperStreamStatus};

use super::{
    apply::apply,
    observe::{Observer, possible_names},
    plan::{
        self,
        deletion::{self, Deletion, Obstacle},
        doubt, explain, layout, reference,
        status::Outcome,
    },
    resource::{MAX_ROUNDS, Resource},
};
use crate::runtime::errors::StepError;

/// Whether the resource has been let go.
pub(crate) async fn delete(resource: &mut Resource<'_>) -> Result<bool, StepError> {
    // The cache may not yet show a switch to retain, or that we have already let go.
    if !is_still_held(resource).await? {
        return Ok(true);
    }
    if resource.deletion_policy() == DeletionPolicy::Delete {
        match delete_from_broker(resource).await? {
            Deletion::Waits(why) => return resource.report(&Outcome::NotReady(why)).await.map(|()| false),
            Deletion::Ends(event) => resource.record([event]),
        }
    }
    resource.set_finalizer(false).await.map(|()| true)
}

async fn is_still_held(resource: &mut Resource<'_>) -> Result<bool, StepError> {
    Ok(resource.refresh().await? && resource.has_finalizer())
}

async fn delete_from_broker(resource: &mut Resource<'_>) -> Result<Deletion, StepError> {
    let stream = match plan::parse(resource.object.subject()) {
        Ok(stream) => stream,
        Err(why) => return Ok(deletion::meeting(Obstacle::InvalidSpec(why))),
    };
    match resource.resolve(&stream).await {
        Ok(broker) => delete_in_rounds(resource, &broker, &stream).await,
        Err(Unresolved::Gone(why)) => Ok(deletion::meeting(Obstacle::ReferenceGone(why))),
        Err(Unresolved::Unusable(why)) => Ok(deletion::meeting(Obstacle::BrokerUnusable(why))),
        Err(Unresolved::Api { object, source }) => Err(StepError::new(format!("read {object}"), source)),
    }
}

async fn delete_in_rounds(
    resource: &mut Resource<'_>,
    broker: &Broker,
    stream: &Stream,
) -> Result<Deletion, StepError> {
    let explain = |error| explain::failed_call(stream, broker.cluster, &error);
    let mut share =
        resource.context.listings.join(None, broker, &stream.topology.vhost, possible_names(stream));
    for _ in 0..MAX_ROUNDS {
        let status = resource.status()?;
        let observer = Observer { me: resource.address, broker, stream, status: &status };
        let observed =
            match observer.observe(&mut share, Instant::now(), |look| doubt::is_partial(look, &status)).await
            {
                Ok(observed) => observed,
                Err(error) => return Ok(deletion::meeting(Obstacle::ReadFailed(explain(error)))),
            };
        if reference::check(stream, &status, &observed).is_err() {
            return Ok(deletion::meeting(Obstacle::OtherBroker));
        }
        // Once the partitions have begun to go, their absence must not be taken for another broker's.
        if reference::has_changed(stream, &status, &observed.address) {
            let confirmed_through = Some(stream.broker.to_string());
            let address_digest = Some(observed.address.clone());
            resource.write_status(&SuperStreamStatus { confirmed_through, address_digest, ..status }).await?;
        }
        resource.set_source(broker, stream);
        // A slow broker may have kept us for long, and there is no taking a deletion back.
        let policy =
            if is_still_held(resource).await? { resource.deletion_policy() } else { DeletionPolicy::Retain };
        let topology = layout::as_found(stream, &observed.bindings).topology;
        let writes = match deletion::next_round(resource.address, &topology, policy, &observed) {
            ControlFlow::Continue(writes) => writes,
            ControlFlow::Break(end) => return Ok(end),
        };
        if let Err(error) = apply(broker, &topology, writes).await {
            return Ok(deletion::meeting(Obstacle::BrokerUnusable(explain(error))));
        }
    }
    Ok(deletion::meeting(Obstacle::BrokerUnusable(explain::writes_vanish(stream))))
}
