//! Ways to read a stream, for the tests of several folders.

use std::collections::HashMap;

use rabbitmq_stream_client::types::OffsetSpecification;
use weir_broker::{Broker, Call, ConnectionPools, Hooks};
use weir_lab::management::Management;
use weir_shared::{object::ObjectKey, stream::BrokerReference};

use super::prelude::*;

struct ReadOnly;

impl Hooks for ReadOnly {
    fn may_write(&self) -> bool {
        false
    }

    fn on_call(&self, _: Call) {}
}

/// A subscription from outside any pod, which lasts until it is closed.
pub(crate) async fn subscribe(
    at: &Management,
    stream: &str,
    name: &str,
) -> Result<rabbitmq_stream_client::Consumer> {
    let builder = messages::connect(at).await?.consumer().offset(OffsetSpecification::First);
    Ok(builder.properties(HashMap::from([("name".to_owned(), name.to_owned())])).build(stream).await?)
}

/// The broker that this Secret leads to, once it has these further keys.
pub(crate) async fn broker_of(t: &Scene, secret: &str, keys: Value) -> Result<Broker> {
    t.api.patch(SECRET, secret, json!({"stringData": keys})).await?;
    let reference = BrokerReference::Secret(ObjectKey::new(t.namespace(), secret));
    let resolved =
        weir_broker::resolve(t.api.client(), &ConnectionPools::new(ReadOnly), &reference, t.namespace())
            .await;
    resolved.map_err(|unresolved| anyhow::anyhow!("{unresolved:?}"))
}

/// The part of a spec that reads as `ours`, and is stuck after three seconds.
pub(crate) fn impatient(progress: Value) -> Value {
    json!({"consumerName": "ours", "progress": merged(json!({"stuckAfterSeconds": 3}), &progress)})
}
