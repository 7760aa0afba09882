//! A stand-in for RabbitMQ's topology operator, which is not to be had as a package.
//!
//! As the operator does, it makes a SuperStream's children, owns again those that it finds, labels only those that it
//! makes, and puts a finalizer on each. When a child with that finalizer is deleted, so is its part of the broker.

use std::time::Duration;

use reqwest::Method;

use super::prelude::*;

pub(crate) const THEIRS: Kind = Kind("rabbitmq.com/v1alpha1", "SuperStream", "superstreams");
pub(crate) const EXCHANGE: Kind = Kind("rabbitmq.com/v1beta1", "Exchange", "exchanges");
pub(crate) const QUEUE: Kind = Kind("rabbitmq.com/v1beta1", "Queue", "queues");
pub(crate) const BINDING: Kind = Kind("rabbitmq.com/v1beta1", "Binding", "bindings");
pub(crate) const CHILDREN: [Kind; 3] = [EXCHANGE, QUEUE, BINDING];

/// Runs `story` while the operator serves the scene's namespace and vhost.
pub(crate) async fn beside<T>(t: &Scene, story: impl Future<Output = Result<T>>) -> Result<T> {
    for kind in [THEIRS, EXCHANGE, QUEUE, BINDING] {
        define(t, kind).await?;
    }
    let operator = async {
        loop {
            // Whatever is refused is tried again in the next round.
            for stream in t.api.list(THEIRS, "").await? {
                drop(own_children(t, &stream).await);
            }
            for kind in CHILDREN {
                for child in t.api.list(kind, "").await? {
                    drop(reconcile_child(t, kind, &child).await);
                }
            }
            tokio::time::sleep(Duration::from_millis(250)).await;
        }
    };
    tokio::select! {
        outcome = story => outcome,
        failed = operator => failed,
    }
}

/// Gives the cluster a kind of somebody else's, with an open schema.
pub(crate) async fn define(t: &Scene, kind: Kind) -> Result<()> {
    let (group, version) = kind.0.split_once('/').context("no group")?;
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let version = json!({"name": version, "served": true, "storage": true, "schema": schema, "subresources": {"status": {}}});
    let spec = json!({"group": group, "scope": "Namespaced", "names": {"kind": kind.1, "plural": kind.2}, "versions": [version]});
    eventually(&format!("the kind {}", kind.1), async || {
        // Another test may have got there first.
        drop(t.api.cluster().create(DEFINITION, &format!("{}.{group}", kind.2), json!({"spec": spec})).await);
        t.api.list(kind, "").await.map(drop)
    })
    .await
}

async fn own_children(t: &Scene, stream: &Value) -> Result<()> {
    let name = name(stream);
    let mut children = vec![(EXCHANGE, format!("{name}-exchange"), json!({"name": name}))];
    let numbered = (0..stream["spec"]["partitions"].as_u64().unwrap_or(0)).map(|index| index.to_string());
    let named = items(&stream["spec"]["routingKeys"]).iter().filter_map(Value::as_str).map(str::to_owned);
    for (index, key) in named.chain(numbered).enumerate() {
        let partition = format!("{name}-{key}");
        children.push((QUEUE, format!("{name}-partition-{index}"), json!({"name": partition})));
        let binding = json!({"source": name, "destination": partition, "routingKey": key, "arguments": {"x-stream-partition-order": index}});
        children.push((BINDING, format!("{name}-binding-{index}"), binding));
    }
    let owners = json!([{"apiVersion": THEIRS.0, "kind": THEIRS.1, "name": name, "uid": uid(stream), "controller": true}]);
    for (kind, child, spec) in children {
        match t.api.get(kind, &child).await {
            Ok(found) if found["metadata"]["ownerReferences"] == owners => {}
            Ok(_) => drop(t.api.patch(kind, &child, json!({"metadata": {"ownerReferences": owners}})).await?),
            Err(_) => {
                let metadata =
                    json!({"ownerReferences": owners, "labels": {"rabbitmq.com/super-stream": name}});
                t.api.create(kind, &child, json!({"metadata": metadata, "spec": spec})).await?;
            }
        }
    }
    Ok(())
}

async fn reconcile_child(t: &Scene, kind: Kind, child: &Value) -> Result<()> {
    let set_finalizers = async |finalizers: Value| {
        let metadata =
            json!({"finalizers": finalizers, "resourceVersion": child["metadata"]["resourceVersion"]});
        t.api.patch(kind, name(child), json!({"metadata": metadata})).await.map(drop)
    };
    let spec = &child["spec"];
    let part = [kind.2, "%", text(spec, "/name")];
    if is_terminating(child) {
        // A binding goes with either of its ends.
        if kind.1 != BINDING.1 {
            drop(t.broker.delete(&part).await);
        }
        return set_finalizers(Value::Null).await;
    }
    if child["metadata"]["finalizers"].is_array() {
        return Ok(());
    }
    match kind.1 {
        "Exchange" => t.broker.put(&part, json!({"type": "direct", "durable": true})).await?,
        "Queue" => {
            t.broker.put(&part, json!({"durable": true, "arguments": {"x-queue-type": "stream"}})).await?
        }
        _ => {
            let path = ["bindings", "%", "e", text(spec, "/source"), "q", text(spec, "/destination")];
            let binding = json!({"routing_key": spec["routingKey"], "arguments": spec["arguments"]});
            t.broker.call(Method::POST, &path, binding).await?;
        }
    }
    set_finalizers(json!([format!("deletion.finalizers.{}.rabbitmq.com", kind.2)])).await
}
