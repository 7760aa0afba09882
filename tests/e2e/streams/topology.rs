//! What Weir makes on the broker, and keeps there.

use weir_lab::management::Management;

use super::common::{add_super_stream, assert_messages_kept, fill, listed, queues};
use crate::support::prelude::*;

cases! {
    Shared: [
        it_equals_what_rabbitmqs_own_command_makes,
        any_text_serves_as_a_key_or_a_vhost,
        growth_appends_and_new_settings_reach_only_new_partitions,
        a_deleted_binding_or_stream_is_made_again,
    ],
}

/// Everything that the broker shows of the super stream `orders`, with the owner's marks taken out.
async fn shape(broker: &Management, marks: &mut Vec<Value>) -> Result<Value> {
    let mut parts = vec![broker.get(&["exchanges", "%", "orders"]).await?];
    parts.extend_from_slice(items(&broker.get(&["queues", "%"]).await?));
    parts.extend_from_slice(items(&broker.get(&["exchanges", "%", "orders", "bindings", "source"]).await?));
    let fields = [
        "name",
        "type",
        "durable",
        "auto_delete",
        "internal",
        "exclusive",
        "destination",
        "routing_key",
        "arguments",
    ];
    let mut essences = Vec::new();
    for mut part in parts {
        marks.extend(part["arguments"].as_object_mut().unwrap().remove("x-weir-owner"));
        // That broker's command sets no locator.
        if part["type"] == "stream" && broker.predates_client().await? {
            part["arguments"]["x-queue-leader-locator"] = json!("balanced");
        }
        essences.push(json!(fields.map(|field| part[field].take())));
    }
    essences.sort_by_key(Value::to_string);
    Ok(json!(essences))
}

async fn it_equals_what_rabbitmqs_own_command_makes(t: &Scene) -> Result<()> {
    let theirs = Management::new(&t.lab.broker, &format!("{}-theirs", t.namespace()))?;
    theirs.create_vhost().await?;
    add_super_stream(t, &theirs.vhost, &["orders", "--partitions", "12"]).await?;
    let stream = t.orders(json!({"partitions": 12})).await?;
    let mut marks = Vec::new();
    assert_eq!(shape(&t.broker, &mut marks).await?, shape(&theirs, &mut Vec::new()).await?);
    assert_eq!(marks, vec![json!(format!("{}/orders", t.namespace())); 13]);

    let in_order: Vec<String> = (0..12).map(|n| format!("orders-{n}")).collect();
    assert_eq!(stream["status"]["partitions"], json!(in_order));
    assert_eq!(listed(&t.broker, "orders").await?, in_order);
    if t.broker.predates_client().await? {
        return Ok(());
    }
    for broker in [&t.broker, &theirs] {
        messages::publish(broker, "orders", 0..300).await?;
    }
    let routed = messages::read(&t.broker, &in_order, 300).await?;
    assert_eq!((routed.len(), &routed), (12, &messages::read(&theirs, &in_order, 300).await?));
    Ok(())
}

async fn any_text_serves_as_a_key_or_a_vhost(t: &Scene) -> Result<()> {
    let broker = Management::new(&t.lab.broker, &format!("{} a/б?#%", t.namespace()))?;
    broker.create_vhost().await?;
    let keys = ["a b", "a/b", "東京", "%2F", "?#&+", "..", "$(HOME)", "\"\\"];
    t.orders(json!({"name": "or/ders é", "vhost": broker.vhost, "routingKeys": keys, "retention": {"maxAge": "7d"}})).await?;
    t.says(STREAM, "orders", "RetentionApplied=True/PolicyInForce", "").await?;
    let partitions = listed(&broker, "or/ders é").await?;
    assert_eq!(partitions, keys.map(|key| format!("or/ders é-{key}")));

    if t.broker.predates_client().await? {
        return Ok(());
    }
    messages::publish_by_key(&broker, "or/ders é", keys.iter().map(ToString::to_string)).await?;
    let found = messages::read(&broker, &partitions, keys.len()).await?;
    for (partition, key) in partitions.iter().zip(keys) {
        assert_eq!(found[partition], [key]);
    }
    Ok(())
}

async fn growth_appends_and_new_settings_reach_only_new_partitions(t: &Scene) -> Result<()> {
    t.orders(json!({"routingKeys": ["us", "eu"]})).await?;
    fill(&t.broker, "orders", 100).await?;
    t.edit(
        STREAM,
        "orders",
        json!({"routingKeys": ["us", "eu", "apac"], "maxSegmentSizeBytes": "1Mi", "initialClusterSize": 1}),
    )
    .await?;
    let status = t.ready(STREAM, "orders").await?["status"].take();
    assert_eq!(
        json!([status["partitions"], status["routingKeys"]]),
        json!([["orders-us", "orders-eu", "orders-apac"], ["us", "eu", "apac"]])
    );
    assert_eq!(json!(listed(&t.broker, "orders").await?), status["partitions"]);
    t.announces("orders", "Normal/Grown", "from 2 to 3").await?;
    for (partition, settings) in [("orders-eu", json!([null, null])), ("orders-apac", json!([1 << 20, 1]))] {
        let arguments = t.broker.get(&["queues", "%", partition]).await?["arguments"].take();
        assert_eq!(
            json!([arguments["x-stream-max-segment-size-bytes"], arguments["x-initial-cluster-size"]]),
            settings
        );
    }
    assert_messages_kept(&t.broker, "orders", 100).await
}

async fn a_deleted_binding_or_stream_is_made_again(t: &Scene) -> Result<()> {
    let partitions = t.orders(json!({})).await?["status"]["partitions"].take();
    fill(&t.broker, "orders", 100).await?;
    let repaired = async |times: u64| {
        eventually("the repair", async || {
            // Each of these is written with the status that it tells of.
            let (unready, ready) =
                (t.occurrences("orders", "Repairing").await?, t.occurrences("orders", "Confirmed").await?);
            ensure!((unready, ready) == (times, times + 1), "{unready} and {ready} events");
            Ok(())
        })
        .await?;
        assert_eq!(json!(listed(&t.broker, "orders").await?), partitions);
        anyhow::Ok(())
    };

    let binding = t.broker.get(&["bindings", "%", "e", "orders", "q", "orders-1"]).await?[0].take();
    t.broker
        .delete(&["bindings", "%", "e", "orders", "q", "orders-1", text(&binding, "/properties_key")])
        .await?;
    repaired(1).await?;
    t.broker.delete(&["exchanges", "%", "orders"]).await?;
    repaired(2).await?;
    assert_messages_kept(&t.broker, "orders", 100).await?;
    assert!(t.events("orders", "PartitionRecreated").await?.is_empty());

    t.broker.delete(&["queues", "%", "orders-0"]).await?;
    repaired(3).await?;
    t.announces("orders", "Warning/PartitionRecreated", "orders-0 had vanished").await?;
    assert_eq!(json!(queues(&t.broker).await?), partitions);
    Ok(())
}
