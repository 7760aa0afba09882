//! Changes that are fine object by object, and lose messages as a whole.

use anyhow::Result;
use serde_json::{Value, json};
use weir_lab::api::{CONSUMER, STREAM, merged};

use super::workflow::Repository;

fn stream(name: &str, fields: Value) -> Value {
    merged(STREAM.named(name, json!({"spec": {"rabbitmqClusterReference": {"name": "rabbit"}}})), &fields)
}

fn consumer(name: &str, image: &str, fields: Value) -> Value {
    let pod = json!({"containers": [{"name": "app", "image": image}]});
    let spec = json!({"superStreamReference": {"name": "orders"}, "consumerPodSpec": {"default": pod}});
    merged(CONSUMER.named(name, json!({"spec": spec})), &fields)
}

fn spec(fields: Value) -> Value {
    json!({"spec": fields})
}

#[tokio::test]
async fn a_rename_must_pin_the_name_on_the_broker() -> Result<()> {
    let file = |objects: &[Value]| Vec::from_iter(objects.iter().map(Value::to_string)).join("\n---\n");
    let (orders, app) = (|| stream("orders", json!({})), || consumer("app", "app:1", json!({})));
    let repository = Repository::with(&[("all.yaml", &file(&[orders(), app()]))]).await?;
    let moved = json!({"metadata": {"namespace": "shop"}, "spec": {"superStreamReference": {"namespace": "default"}}});
    let pinned = || spec(json!({"consumerName": "default.app"}));
    let of_prefixed = spec(json!({"superStreamReference": {"name": "prod-orders"}}));
    let (pin_consumer, none) = (r#"set consumerName: "default.app""#, "0 denied");
    let growing = json!({"metadata": {"annotations": {"weir.dev/producers-restarted": "6"}}});
    for (objects, code, words) in [
        (vec![orders(), consumer("billing", "app:1", json!({}))], 1, pin_consumer),
        (vec![orders(), consumer("app-v2", "app:2", json!({}))], 1, pin_consumer),
        (vec![orders(), consumer("app", "app:2", moved)], 1, pin_consumer),
        (vec![orders(), consumer("billing", "app:1", pinned())], 0, none),
        (vec![orders(), consumer("billing", "app:1", spec(json!({"consumerName": "new"})))], 0, none),
        (vec![orders(), consumer("billing", "billing:1", json!({}))], 0, none),
        (vec![orders(), app(), consumer("app-v2", "app:1", json!({}))], 0, none),
        (
            vec![stream("prod-orders", json!({})), consumer("prod-app", "app:1", of_prefixed)],
            1,
            r#"set name: "orders""#,
        ),
        (vec![stream("prod-orders", spec(json!({"name": "orders"})))], 0, none),
        (vec![stream("prod-orders", spec(json!({"partitions": 5})))], 0, none),
        (
            vec![orders(), app(), consumer("billing", "app:1", pinned())],
            0,
            "is the name of SuperStreamConsumer default/app too",
        ),
        (
            vec![orders(), consumer("app", "app:1", spec(json!({"consumerName": "old"})))],
            0,
            "unless the consumer is stalled as StartNotChosen",
        ),
        (
            vec![stream("orders", merged(growing, &spec(json!({"growth": "Ordered", "partitions": 6}))))],
            1,
            "no producer can have restarted",
        ),
    ] {
        repository.write("all.yaml", &file(&objects))?;
        repository.expect("weir-webhook check all.yaml --against HEAD", code, words).await?;
    }
    Ok(())
}

#[tokio::test]
async fn a_stream_for_dead_letters_must_be_there_and_serve_one_consumer_name() -> Result<()> {
    let dead_letter = json!({"superStreamReference": {"name": "failed"}});
    let delivery = json!({"port": 8080, "connectionSecret": {"name": "login"}, "deadLetter": dead_letter});
    let [a, b] = ["a", "b"].map(|name| consumer(name, "app:1", spec(json!({"delivery": delivery}))));
    let balanced =
        json!({"delivery": delivery, "assignment": "Balanced", "replicas": 1, "consumerName": "default.old"});
    let [old, new] = ["old", "new"].map(|name| consumer(name, "app:1", spec(balanced.clone())));
    let [orders, failed] = ["orders", "failed"].map(|name| stream(name, json!({})));
    let repository = Repository::with(&[("all.yaml", "")]).await?;
    for (objects, code, words) in [
        (vec![&orders, &failed, &a], 0, "0 denied"),
        (vec![&orders, &a], 1, "SuperStream default/failed is in none of these files"),
        (vec![&orders, &failed, &a, &b], 1, "takes the dead letters of SuperStreamConsumer default/b too"),
        (vec![&orders, &failed, &old, &new], 0, "0 denied"),
    ] {
        repository
            .write("all.yaml", &Vec::from_iter(objects.iter().map(|it| it.to_string())).join("\n---\n"))?;
        repository.expect("weir-webhook check all.yaml --deny-warnings", code, words).await?;
    }
    Ok(())
}
