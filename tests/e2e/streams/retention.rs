//! Retention, as the broker shows it in force.

use std::{collections::BTreeMap, time::Duration};

use super::common::{as_user, proxied};
use crate::support::{controller::Controller, prelude::*, proxy::Mode};

cases! {
    Shared: [
        it_can_be_changed_and_removed_and_touches_no_other_stream,
        an_administrators_policy_is_not_displaced,
        each_feature_works_with_the_least_permissions,
        a_lower_limit_from_elsewhere_is_reported,
    ],
    OwnController: [growth_does_not_wait_for_the_policies],
    PairWithOwnController: [#[slow] it_holds_for_a_thousand_long_keys],
}

/// At each change of a policy, the broker matches every queue against every policy. With a thousand queues and
/// another test at work, that adds up to minutes.
const BROKER_TIMEOUT: Duration = Duration::from_secs(600);

/// For each queue, the definition of the policy in force on it.
async fn in_force(t: &Scene) -> Result<BTreeMap<String, Value>> {
    let policies = t.broker.get(&["policies", "%"]).await?;
    let definition = |name: &Value| {
        items(&policies)
            .iter()
            .find(|it| it["name"] == *name)
            .map_or(Value::Null, |it| it["definition"].clone())
    };
    Ok(items(&t.broker.get(&["queues", "%"]).await?)
        .iter()
        .map(|it| (text(it, "/name").to_owned(), definition(&it["policy"])))
        .collect())
}

async fn set_retention(t: &Scene, retention: Value, partitions: usize, definition: Value) -> Result<()> {
    t.edit(STREAM, "orders", json!({"retention": retention})).await?;
    let applied = if definition.is_null() { Value::Null } else { json!("True") };
    t.when_within(BROKER_TIMEOUT, STREAM, "orders", |it| {
        condition(it, "Ready")["status"] == "True" && condition(it, "RetentionApplied")["status"] == applied
    })
    .await?;
    let in_force = in_force(t).await?;
    let (ours, others): (Vec<_>, Vec<_>) =
        in_force.iter().partition(|(name, _)| name.starts_with("or.ers-") && !name.ends_with("other"));
    assert_eq!(ours.iter().filter(|(_, found)| **found == definition).count(), partitions);
    assert!(others.iter().all(|(_, found)| found.is_null()), "{others:?}");
    Ok(())
}

async fn it_can_be_changed_and_removed_and_touches_no_other_stream(t: &Scene) -> Result<()> {
    for neighbour in ["orders-a", "or.ers-aother", "or.ers-other", "xor.ers-a"] {
        t.broker
            .put(
                &["queues", "%", neighbour],
                json!({"durable": true, "arguments": {"x-queue-type": "stream"}}),
            )
            .await?;
    }
    t.orders(json!({"name": "or.ers", "routingKeys": ["a", ".*"]})).await?;
    assert_eq!(t.broker.get(&["policies", "%"]).await?, json!([]));
    set_retention(
        t,
        json!({"maxAge": "P7D", "maxLengthBytes": "20Gi"}),
        2,
        json!({"max-age": "7D", "max-length-bytes": 20_u64 << 30}),
    )
    .await?;
    t.edit(STREAM, "orders", json!({"routingKeys": ["a", ".*", "|"]})).await?;
    set_retention(t, json!({"maxAge": "90m", "maxLengthBytes": null}), 3, json!({"max-age": "90m"})).await?;
    set_retention(t, Value::Null, 3, Value::Null).await?;
    assert_eq!(t.broker.get(&["policies", "%"]).await?, json!([]));
    Ok(())
}

async fn it_holds_for_a_thousand_long_keys(t: &Scene) -> Result<()> {
    let _controller = Controller::start(t, &["--resync=5s"])?;
    let keys: Vec<String> = (0..1000).map(|n| format!("{n}{}", "k".repeat(32))).collect();
    t.stream("orders", json!({"name": "or.ers", "routingKeys": keys})).await?;
    t.when_within(BROKER_TIMEOUT, STREAM, "orders", |it| condition(it, "Ready")["status"] == "True").await?;
    set_retention(t, json!({"maxAge": "7d"}), 1000, json!({"max-age": "7D"})).await?;
    let policies = t.broker.get(&["policies", "%"]).await?;
    assert!(items(&policies).iter().all(|policy| text(policy, "/pattern").len() <= 1024));
    set_retention(t, Value::Null, 1000, Value::Null).await
}

async fn growth_does_not_wait_for_the_policies(t: &Scene) -> Result<()> {
    let _controller = Controller::start(t, &[])?;
    let (proxy, reference) = proxied(t, "proxy", None).await?;
    t.orders(merged(reference, &json!({"retention": {"maxAge": "7d"}}))).await?;
    proxy.set_for("PUT /api/policies", Mode::Delay);
    t.edit(STREAM, "orders", json!({"partitions": 4})).await?;
    let stream = t.says(STREAM, "orders", "RetentionApplied=False/PolicyPending", "").await?;
    assert_eq!(stream["status"]["partitionCount"], 4);
    proxy.set(Mode::Pass);
    t.says(STREAM, "orders", "RetentionApplied=True/PolicyInForce", "").await.map(drop)
}

async fn a_lower_limit_from_elsewhere_is_reported(t: &Scene) -> Result<()> {
    let arguments = json!({"x-queue-type": "stream", "x-max-age": "1h"});
    t.broker.put(&["queues", "%", "orders-1"], json!({"durable": true, "arguments": arguments})).await?;
    let cap = json!({"pattern": "-0$", "definition": {"max-length-bytes": 100_000}, "apply-to": "queues"});
    t.broker.put(&["operator-policies", "%", "cap"], cap).await?;
    t.orders(json!({"adopt": true, "retention": {"maxLengthBytes": "20Gi", "maxAge": "7d"}})).await?;
    t.says(
        STREAM,
        "orders",
        "RetentionApplied=False/OperatorPolicy",
        "\"cap\" limits orders-0 to max-length-bytes 100000",
    )
    .await?;
    t.edit(STREAM, "orders", json!({"retention": {"maxLengthBytes": 100_000, "maxAge": null}})).await?;
    t.says(STREAM, "orders", "RetentionApplied=False/StreamArgument", "set retention.maxAge").await?;
    t.edit(STREAM, "orders", json!({"retention": {"maxAge": "7d"}})).await?;
    t.says(STREAM, "orders", "RetentionApplied=True/PolicyInForce", "").await.map(drop)
}

async fn an_administrators_policy_is_not_displaced(t: &Scene) -> Result<()> {
    let theirs = json!({"max-age": "1Y"});
    t.broker
        .put(
            &["policies", "%", "archive"],
            json!({"pattern": "-1$", "definition": theirs, "apply-to": "all"}),
        )
        .await?;
    t.orders(json!({"retention": {"maxAge": "1d"}})).await?;
    t.says(
        STREAM,
        "orders",
        "RetentionApplied=False/OtherPolicy",
        "policy \"archive\" is in force on orders-1",
    )
    .await?;
    assert_eq!(in_force(t).await?["orders-1"], theirs);

    t.broker.delete(&["policies", "%", "archive"]).await?;
    t.says(STREAM, "orders", "RetentionApplied=True/PolicyInForce", "").await?;
    assert_eq!(in_force(t).await?["orders-1"], json!({"max-age": "1D"}));
    Ok(())
}

async fn each_feature_works_with_the_least_permissions(t: &Scene) -> Result<()> {
    let user = as_user(t, "management", "^orders(-.*)?$").await?;
    t.orders(merged(user.clone(), &json!({"deletionPolicy": "delete"}))).await?;
    t.stream("other", user).await?;
    t.says(STREAM, "other", "Stalled=True/Unauthorized", "configure, write and read permissions").await?;

    t.edit(STREAM, "orders", json!({"partitions": 4, "retention": {"maxAge": "7d"}})).await?;
    let stream = t.says(STREAM, "orders", "RetentionApplied=False/Unauthorized", "policymaker").await?;
    assert_eq!(
        (&condition(&stream, "Ready")["status"], &stream["status"]["partitionCount"]),
        (&json!("True"), &json!(4))
    );
    t.broker.create_user(t.namespace(), "policymaker", "^orders(-.*)?$").await?;
    t.says(STREAM, "orders", "RetentionApplied=True/PolicyInForce", "").await?;

    t.api.delete(STREAM, "orders").await?;
    t.gone(STREAM, "orders").await?;
    assert_eq!((in_force(t).await?.len(), t.broker.get(&["policies", "%"]).await?), (0, json!([])));
    Ok(())
}
