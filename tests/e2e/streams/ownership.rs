//! What Weir finds on the broker under its names.

use reqwest::Method;

use super::common::{add_super_stream, as_user, assert_messages_kept, fill, proxied, queues, secret};
use crate::support::{controller::Controller, prelude::*, proxy::Mode};

cases! {
    Shared: [
        an_existing_super_stream_is_adopted_and_grown_with_its_messages,
        another_resources_super_stream_is_a_conflict_while_that_lives,
        only_one_resource_adopts_a_super_stream,
        a_user_who_may_only_read_adopts_without_a_claim,
        parts_of_another_kind_or_order_are_a_conflict,
    ],
    OwnController: [of_two_adoptions_from_before_claims_the_older_wins],
}

async fn an_existing_super_stream_is_adopted_and_grown_with_its_messages(t: &Scene) -> Result<()> {
    add_super_stream(t, &t.broker.vhost, &["orders", "--partitions", "2", "--max-age", "P30D"]).await?;
    fill(&t.broker, "orders", 500).await?;
    t.stream("orders", json!({"partitions": 3, "deletionPolicy": "delete"})).await?;
    let refused = t.says(STREAM, "orders", "Stalled=True/AlreadyExists", "set adopt: true").await?;
    assert_eq!((queues(&t.broker).await?.len(), &refused["status"]["partitions"]), (2, &Value::Null));

    t.edit(STREAM, "orders", json!({"adopt": true})).await?;
    assert_eq!(
        t.ready(STREAM, "orders").await?["status"]["partitions"],
        json!(["orders-0", "orders-1", "orders-2"])
    );
    assert_messages_kept(&t.broker, "orders", 500).await?;

    t.api.delete(STREAM, "orders").await?;
    t.gone(STREAM, "orders").await?;
    t.announces(
        "orders",
        "Warning/DeletionSkipped",
        "exchange orders, stream orders-0, stream orders-1 was not made by",
    )
    .await?;
    assert_eq!(queues(&t.broker).await?.len(), 3);
    assert_messages_kept(&t.broker, "orders", 500).await
}

async fn another_resources_super_stream_is_a_conflict_while_that_lives(t: &Scene) -> Result<()> {
    t.orders(json!({"routingKeys": ["eu-1"]})).await?;
    let owner = format!("belongs to SuperStream {}/orders", t.namespace());
    t.stream("twin", json!({"name": "orders", "routingKeys": ["eu-1", "us"], "adopt": true})).await?;
    t.stream(
        "overlap",
        json!({"name": "orders-eu", "routingKeys": ["1"], "adopt": true, "deletionPolicy": "delete"}),
    )
    .await?;
    for rival in ["twin", "overlap"] {
        t.says(STREAM, rival, "Ready=False/Conflict", &owner).await?;
    }
    t.api.delete(STREAM, "overlap").await?;
    t.gone(STREAM, "overlap").await?;
    assert_eq!(queues(&t.broker).await?, ["orders-eu-1"]);
    assert_eq!(t.broker.get(&["exchanges", "%", "orders-eu"]).await?, Value::Null);

    t.api.delete(STREAM, "orders").await?;
    assert_eq!(t.ready(STREAM, "twin").await?["status"]["partitions"], json!(["orders-eu-1", "orders-us"]));

    // Its maker comes back, as after a revert in Git.
    t.stream(
        "orders",
        json!({"routingKeys": ["eu-1", "us"], "retention": {"maxAge": "1h"}, "deletionPolicy": "delete"}),
    )
    .await?;
    t.says(STREAM, "orders", "Stalled=True/Conflict", "/twin").await?;
    t.edit(STREAM, "twin", json!({"routingKeys": ["eu-1", "us", "apac"]})).await?;
    t.ready(STREAM, "twin").await?;
    t.api.delete(STREAM, "orders").await?;
    t.announces("orders", "Warning/DeletionSkipped", "/twin has adopted it").await?;
    assert_eq!((queues(&t.broker).await?.len(), t.broker.get(&["policies", "%"]).await?), (3, json!([])));
    Ok(())
}

async fn only_one_resource_adopts_a_super_stream(t: &Scene) -> Result<()> {
    add_super_stream(t, &t.broker.vhost, &["orders"]).await?;
    t.orders(json!({"adopt": true, "retention": {"maxAge": "7d"}})).await?;
    let by_tls = secret(t, "tls", &t.lab.broker.tls_url(), "guest", "guest").await?;
    let authority = std::fs::read_to_string(t.lab.broker.authority())?;
    t.api.patch(SECRET, "tls", json!({"stringData": {"ca.crt": authority}})).await?;
    t.stream(
        "another",
        merged(by_tls, &json!({"name": "orders", "adopt": true, "retention": {"maxAge": "1h"}})),
    )
    .await?;
    t.says(
        STREAM,
        "another",
        "Stalled=True/Conflict",
        &format!("belongs to SuperStream {}/orders", t.namespace()),
    )
    .await?;
    assert_eq!(t.broker.get(&["policies", "%"]).await?[0]["definition"]["max-age"], "7D");
    t.api.delete(STREAM, "orders").await?;
    assert_eq!(t.ready(STREAM, "another").await?["status"]["ownership"], "Claimed");

    t.stream("orders", json!({"adopt": true})).await?;
    t.says(STREAM, "orders", "Stalled=True/Conflict", "/another").await.map(drop)
}

async fn a_user_who_may_only_read_adopts_without_a_claim(t: &Scene) -> Result<()> {
    add_super_stream(t, &t.broker.vhost, &["orders"]).await?;
    let spec = merged(
        as_user(t, "policymaker", "^$").await?,
        &json!({"adopt": true, "retention": {"maxAge": "7d"}}),
    );
    assert_eq!(t.orders(spec).await?["status"]["ownership"], "Unclaimed");
    t.says(STREAM, "orders", "RetentionApplied=False/Unauthorized", "orders-weir-claim-0").await?;
    assert_eq!(t.broker.get(&["policies", "%"]).await?, json!([]));
    t.broker.create_user(t.namespace(), "policymaker", "^orders(-.*)?$").await?;
    t.says(STREAM, "orders", "RetentionApplied=True/PolicyInForce", "").await.map(drop)
}

async fn of_two_adoptions_from_before_claims_the_older_wins(t: &Scene) -> Result<()> {
    add_super_stream(t, &t.broker.vhost, &["orders", "--partitions", "1"]).await?;
    let (slow, by_proxy) = proxied(t, "proxy", None).await?;
    let ready = json!({"type": "Ready", "status": "True", "reason": "Confirmed", "message": "", "lastTransitionTime": "2025-01-01T00:00:00Z"});
    let status = json!({"name": "orders", "vhost": t.broker.vhost, "partitions": ["orders-0"], "routingKeys": ["0"], "observedGeneration": 1, "conditions": [ready]});
    for (name, way, age) in [("first", by_proxy, "7d"), ("second", json!({}), "1h")] {
        t.stream(
            name,
            merged(
                way,
                &json!({"name": "orders", "partitions": 1, "adopt": true, "retention": {"maxAge": age}}),
            ),
        )
        .await?;
        t.api.patch(STREAM, &format!("{name}/status"), json!({"status": status})).await?;
    }
    slow.set(Mode::Delay);
    let _controller = Controller::start(t, &[])?;
    t.says(STREAM, "second", "RetentionApplied=False/PolicyPending", "/first may have adopted the same")
        .await?;
    slow.set(Mode::Pass);
    t.says(STREAM, "second", "Stalled=True/Conflict", "/first").await?;
    t.says(STREAM, "first", "RetentionApplied=True/PolicyInForce", "").await?;
    assert_eq!(t.broker.get(&["policies", "%"]).await?[0]["definition"]["max-age"], "7D");
    Ok(())
}

async fn parts_of_another_kind_or_order_are_a_conflict(t: &Scene) -> Result<()> {
    let stream = json!({"durable": true, "arguments": {"x-queue-type": "stream"}});
    let bind = async |exchange: &str, queue: &str, key: &str, order: Value| {
        t.broker.put(&["exchanges", "%", exchange], json!({"type": "direct", "durable": true})).await?;
        t.broker.put(&["queues", "%", queue], stream.clone()).await?;
        let binding = json!({"routing_key": key, "arguments": {"x-stream-partition-order": order}});
        t.broker.call(Method::POST, &["bindings", "%", "e", exchange, "q", queue], binding).await
    };
    t.broker.put(&["exchanges", "%", "fanout"], json!({"type": "fanout", "durable": true})).await?;
    t.broker.put(&["queues", "%", "classic-1"], json!({"durable": true})).await?;
    bind("order", "order-0", "0", json!(1)).await?;
    bind("key", "key-0", "x", json!(0)).await?;
    bind("stray", "elsewhere", "0", json!(0)).await?;
    let before = t.broker.get(&["bindings", "%"]).await?;
    let conflicts = [
        ("fanout", "is not a durable direct exchange"),
        ("classic", "classic-1 is a queue and not a stream"),
        ("order", "binding to order-0 with key \"0\" and order 1"),
        ("key", "binding to key-0 with key \"x\""),
        ("stray", "binding to elsewhere"),
    ];
    for (name, words) in conflicts {
        t.stream(name, json!({"adopt": true})).await?;
        t.says(STREAM, name, "Stalled=True/Conflict", words).await?;
    }
    assert_eq!(t.broker.get(&["bindings", "%"]).await?, before);

    // As RabbitMQ's topology operator leaves one: no x-super-stream, and here with its order as text.
    bind("theirs", "theirs-0", "0", json!("0")).await?;
    t.stream("theirs", json!({"adopt": true, "partitions": 2})).await?;
    t.ready(STREAM, "theirs").await?;
    assert_eq!(items(&t.broker.get(&["exchanges", "%", "theirs", "bindings", "source"]).await?).len(), 2);
    Ok(())
}
