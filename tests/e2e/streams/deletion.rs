//! Only `deletionPolicy: delete` removes data, and nothing hangs on a finalizer.

use std::cell::Cell;

use super::common::{assert_messages_kept, fill, listed, proxied, queues, secret};
use crate::support::{
    controller::{Controller, dying_after_each_write},
    prelude::*,
    proxy::Mode,
};

cases! {
    Shared: [
        retain_leaves_everything_for_the_next_resource_of_that_name,
        delete_removes_just_its_own_parts,
        a_namespace_is_deleted_whole_under_both_policies,
        delete_waits_for_an_unreachable_broker_but_not_for_a_missing_secret,
    ],
    OwnController: [
        #[slow] killed_after_each_write_it_reaches_the_same_end,
        a_switch_to_retain_stops_a_deletion_that_a_slow_broker_has_held_up,
    ],
}

async fn retain_leaves_everything_for_the_next_resource_of_that_name(t: &Scene) -> Result<()> {
    let spec = json!({"retention": {"maxAge": "7d"}});
    assert_eq!(t.orders(spec.clone()).await?["metadata"]["finalizers"], Value::Null);
    fill(&t.broker, "orders", 100).await?;
    t.api.delete(STREAM, "orders").await?;
    assert!(!t.api.exists(STREAM, "orders").await?);
    assert_eq!(items(&t.broker.get(&["policies", "%"]).await?).len(), 1);
    t.orders(spec).await?;
    assert_messages_kept(&t.broker, "orders", 100).await
}

async fn delete_removes_just_its_own_parts(t: &Scene) -> Result<()> {
    t.orders(json!({"deletionPolicy": "delete", "retention": {"maxAge": "7d"}})).await?;
    t.stream("orders-0", json!({"partitions": 1})).await?;
    t.ready(STREAM, "orders-0").await?;
    t.api.delete(STREAM, "orders").await?;
    t.gone(STREAM, "orders").await?;
    assert_eq!(queues(&t.broker).await?, ["orders-0-0"]);
    assert_eq!(t.broker.get(&["exchanges", "%", "orders"]).await?, Value::Null);
    assert_eq!(t.broker.get(&["policies", "%"]).await?, json!([]));
    Ok(())
}

async fn a_namespace_is_deleted_whole_under_both_policies(t: &Scene) -> Result<()> {
    t.orders(json!({})).await?;
    t.stream("doomed", json!({"deletionPolicy": "delete"})).await?;
    t.ready(STREAM, "doomed").await?;
    t.running("app", json!({})).await?;
    t.running("other", json!({"superStreamReference": {"name": "doomed"}, "assignment": "Balanced"})).await?;
    fill(&t.broker, "orders", 100).await?;
    t.api.cluster().delete(NAMESPACE, t.namespace()).await?;
    t.gone(NAMESPACE, t.namespace()).await?;
    assert_messages_kept(&t.broker, "orders", 100).await
}

async fn delete_waits_for_an_unreachable_broker_but_not_for_a_missing_secret(t: &Scene) -> Result<()> {
    for name in ["waits", "orphan"] {
        let reference = secret(t, name, &t.lab.broker.url(), "guest", "guest").await?;
        t.stream(name, merged(reference, &json!({"partitions": 1, "deletionPolicy": "delete"}))).await?;
        t.ready(STREAM, name).await?;
    }
    t.api.delete(SECRET, "orphan").await?;
    t.api.delete(STREAM, "orphan").await?;
    t.gone(STREAM, "orphan").await?;
    t.announces("orphan", "Warning/DeletionSkipped", "does not exist").await?;

    t.api.patch(SECRET, "waits", json!({"stringData": {"uri": format!("{}:1", t.lab.host())}})).await?;
    t.api.delete(STREAM, "waits").await?;
    t.says(STREAM, "waits", "Ready=False/BrokerUnreachable", "deletion waits; set deletionPolicy: retain")
        .await?;
    t.edit(STREAM, "waits", json!({"deletionPolicy": "retain"})).await?;
    t.gone(STREAM, "waits").await?;
    assert_eq!(queues(&t.broker).await?, ["orphan-0", "waits-0"]);
    Ok(())
}

async fn killed_after_each_write_it_reaches_the_same_end(t: &Scene) -> Result<()> {
    let (fuse, deaths) = (Fuse::default(), Cell::new(0));
    let (_proxy, reference) = proxied(t, "proxy", Some(fuse.clone())).await?;
    let story = async {
        t.orders(merged(
            reference,
            &json!({"routingKeys": ["b", "a"], "deletionPolicy": "delete", "retention": {"maxAge": "7d"}}),
        ))
        .await?;
        assert_eq!(listed(&t.broker, "orders").await?, ["orders-b", "orders-a"]);
        fill(&t.broker, "orders", 100).await?;

        t.edit(STREAM, "orders", json!({"routingKeys": ["b", "a", "d", "c"]})).await?;
        t.ready(STREAM, "orders").await?;
        t.says(STREAM, "orders", "RetentionApplied=True/PolicyInForce", "").await?;
        assert_eq!(listed(&t.broker, "orders").await?, ["orders-b", "orders-a", "orders-d", "orders-c"]);
        assert_messages_kept(&t.broker, "orders", 100).await?;

        t.api.delete(STREAM, "orders").await?;
        t.gone(STREAM, "orders").await
    };
    dying_after_each_write(t, &fuse, &deaths, story).await?;
    // Creation takes 8 writes, growth 6, and deletion 7, of which the last ends the story.
    assert!(deaths.get() >= 20, "{}", deaths.get());
    assert_eq!((queues(&t.broker).await?.len(), t.broker.get(&["policies", "%"]).await?), (0, json!([])));
    assert_eq!(t.broker.get(&["exchanges", "%", "orders"]).await?, Value::Null);
    Ok(())
}

async fn a_switch_to_retain_stops_a_deletion_that_a_slow_broker_has_held_up(t: &Scene) -> Result<()> {
    let _controller = Controller::start(t, &["--resync=1h"])?;
    let (proxy, reference) = proxied(t, "proxy", None).await?;
    t.orders(merged(reference, &json!({"deletionPolicy": "delete"}))).await?;
    proxy.set(Mode::Delay);
    let calls = proxy.calls().len();
    t.api.delete(STREAM, "orders").await?;
    eventually("the deletion to begin", async || {
        (proxy.calls().len() > calls).then_some(()).context("no call")
    })
    .await?;
    t.edit(STREAM, "orders", json!({"deletionPolicy": "retain"})).await?;
    proxy.set(Mode::Pass);
    t.gone(STREAM, "orders").await?;
    assert_eq!((proxy.count("DELETE"), queues(&t.broker).await?.len()), (0, 3));
    Ok(())
}
