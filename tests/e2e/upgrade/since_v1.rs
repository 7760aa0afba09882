//! Carrying on with what every recording has: releases, an update group, and the streams' owners.

use crate::{
    streams::common::{assert_messages_kept, queues},
    support::prelude::*,
};

pub(crate) async fn finish_the_group(t: &Scene) -> Result<()> {
    for name in ["halfway", "queued"] {
        t.promises.limit(name, Limits { slots: 3, max_unavailable: 1, is_grouped: true });
    }
    t.says(CONSUMER, "queued", "Reconciling=True/WaitingForUpdateGroup", "halfway holds the turn").await?;
    // Only the recorded ControllerRevision knows this image.
    assert_eq!(image(&t.successor(&t.delete_pod("halfway-2").await?).await?), "app:1");

    t.set_state("halfway-1", "ready").await?;
    t.pods_when("halfway", |pods| pods.len() == 3 && pods.values().all(|pod| image(pod) == "unready:2"))
        .await?;
    t.set_state("halfway-2", "ready").await?;
    t.settled("halfway").await?;
    assert!(t.settled("queued").await?.values().all(|pod| image(pod) == "app:2"));
    assert_eq!(t.promises.stops(), ["halfway-2", "queued-0", "queued-1", "queued-2"]);
    Ok(())
}

/// Its revision holds an ampersand, which as first written kept the garbage collector from orphaning it.
pub(crate) async fn a_consumer_can_be_orphaned(t: &Scene) -> Result<()> {
    kubectl(["delete", "ssc", "finished", "--cascade=orphan", "--timeout=120s"])
        .args(["--namespace", t.namespace()])
        .run()
        .await?;
    assert_eq!(t.pods("finished").await?.len(), 3);
    Ok(())
}

pub(crate) async fn streams_keep_their_owners(t: &Scene) -> Result<()> {
    t.stream("second", json!({"name": "legacy", "partitions": 2, "adopt": true})).await?;
    t.says(STREAM, "second", "Stalled=True/Conflict", &format!("SuperStream {}/legacy", t.namespace()))
        .await?;
    assert_messages_kept(&t.broker, "orders", 30).await?;

    let mut others = queues(&t.broker).await?;
    others.retain(|queue| !queue.starts_with("orders-"));
    assert!(others.iter().any(|queue| queue == "legacy-1"));
    // Weir deletes only what bears its mark, and only the policy that has its name.
    t.api.delete(STREAM, "orders").await?;
    t.gone(STREAM, "orders").await?;
    assert_eq!(queues(&t.broker).await?, others);
    assert_eq!(items(&t.broker.get(&["policies", "%"]).await?).len(), 1);
    assert_messages_kept(&t.broker, "legacy", 30).await
}
