//! `cargo demo`: what Weir does, told with real kubectl output.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::{
    api::{items, text},
    command::{Run, command, kubectl},
    environment::{
        Lab, Nodes,
        broker::{PASSWORD, USER},
    },
    sidecar,
    wait::eventually,
};

const MESSAGES: usize = 3000;
/// The body of the message that the handler fails on, in the third batch.
const POISON: usize = 2 * MESSAGES + 53;

const STREAM: &str = "\
apiVersion: weir.dev/v1alpha1
kind: SuperStream
metadata: {name: orders}
spec:
  routingKeys: [eu, us, apac]
  rabbitmqClusterReference:
    connectionSecret: {name: broker}
";

fn consumer() -> String {
    format!(
        "\
apiVersion: weir.dev/v1alpha1
kind: SuperStream
metadata: {{name: invoicing-letters}}
spec:
  partitions: 1
  rabbitmqClusterReference:
    connectionSecret: {{name: broker}}
---
apiVersion: weir.dev/v1alpha1
kind: SuperStreamConsumer
metadata: {{name: invoicing}}
spec:
  superStreamReference: {{name: orders}}
  progress: {{stuckAfterSeconds: 5}}
  delivery:
    port: 8080
    connectionSecret: {{name: invoicing-login}}
    deadLetter: {{superStreamReference: {{name: invoicing-letters}}}}
  consumerPodSpec:
    default:
      containers:
        - name: app
          image: localhost/weir-example:dev
          command: [example-handler]
          env: [{{name: FAIL_ON, value: '{POISON}'}}]
"
    )
}

pub async fn tell(lab: Lab) -> Result<()> {
    let has_containers = lab.nodes == Nodes::Real;

    heading("A super stream is declared, and Weir makes its partitions on RabbitMQ.");
    apply(STREAM, true).await?;
    show(&["wait", "sst/orders", "--for=condition=Ready", "--timeout=60s"]).await?;
    show(&["get", "sst/orders", "--output=jsonpath={.status.partitions}"]).await?;

    heading("An edit that would scramble or strand messages is denied, with every fault at once.");
    apply(&STREAM.replace("[eu, us, apac]", "[us, eu, apac]\n  vhost: prod"), false).await?;

    heading(
        "A consumer is declared. Its program is a plain HTTP server, to which a sidecar posts each message.",
    );
    let login = sidecar::login(&lab.broker);
    let keys = ["streamUri", "username", "password"]
        .map(|key| format!("--from-literal={key}={}", text(&login[key], "")));
    show(&["create", "secret", "generic", "invoicing-login", &keys[0], &keys[1], &keys[2]]).await?;
    apply(&consumer(), true).await?;

    heading("The webhook has stored its defaults, and each partition gets a pod.");
    show(&["get", "ssc/invoicing", "--output=jsonpath={.spec.updateStrategy}"]).await?;
    show(&["wait", "ssc/invoicing", "--for=condition=Ready", "--timeout=60s"]).await?;
    show(&["get", "pods", "--label-columns=rabbitmq.com/super-stream-partition"]).await?;

    if has_containers {
        heading("Messages are published, and each is consumed by the pod of its partition.");
        publish_and_count(&lab, 0).await?;
    }

    heading("A release rolls one pod at a time.");
    show(&[
        "patch",
        "ssc/invoicing",
        "--type=merge",
        r#"--patch={"spec":{"podMetadata":{"labels":{"version":"2"}}}}"#,
    ])
    .await?;
    show(&["wait", "ssc/invoicing", "--for=condition=Ready", "--timeout=90s"]).await?;
    let columns = "--output=custom-columns=REASON:.reason,MESSAGE:.message";
    show(&[
        "get",
        "events",
        "--field-selector=involvedObject.name=invoicing",
        "--sort-by=.eventTime",
        columns,
    ])
    .await?;

    if has_containers {
        heading(
            "The new pods carry on from the stored offsets: they consume the new messages, and only those.",
        );
        publish_and_count(&lab, MESSAGES).await?;
        get_past_a_poison_message(&lab).await?;
    }
    show(&["get", "weir"]).await
}

async fn get_past_a_poison_message(lab: &Lab) -> Result<()> {
    heading("A handler fails on one message. Its pod stays Ready, and Weir finds the partition stuck.");
    publish(lab, 2 * MESSAGES).await?;
    show(&["wait", "ssc/invoicing", "--for=condition=Advancing=False", "--timeout=90s"]).await?;
    show(&["weir", "status", "invoicing"]).await?;

    heading("The message is looked at, and set aside. No pod restarts, and the partition catches up.");
    let report: Value =
        serde_json::from_str(&kubectl(["weir", "status", "invoicing", "--output=json"]).run().await?)?;
    let stuck =
        items(&report["partitions"]).iter().find(|it| it["state"] == "Stuck").context("none is stuck")?;
    let key = format!("--key={}", text(stuck, "/routingKey"));
    show(&["weir", "peek", "invoicing", &key]).await?;
    show(&["weir", "set-aside", "invoicing", &key, "--yes"]).await?;
    for state in ["{.status.summary}=CaughtUp", "{.status.deadLetters.count}=1"] {
        show(&["wait", "ssc/invoicing", &format!("--for=jsonpath={state}"), "--timeout=90s"]).await?;
    }
    show(&["weir", "status", "invoicing"]).await?;

    heading("A fix is released, and one command gives the message to the handler again.");
    let fix = r#"--patch=[{"op":"remove","path":"/spec/consumerPodSpec/default/containers/0/env"}]"#;
    show(&["patch", "ssc/invoicing", "--type=json", fix]).await?;
    show(&["wait", "ssc/invoicing", "--for=condition=Ready", "--timeout=90s"]).await?;
    show(&["weir", "redrive", "invoicing"]).await?;
    show(&["logs", text(stuck, "/pod/name"), "--container=app", "--tail=1"]).await
}

fn heading(text: &str) {
    println!("\n# {text}");
}

async fn show(arguments: &[&str]) -> Result<()> {
    let quoted =
        arguments.iter().map(|word| if word.contains('{') { format!("'{word}'") } else { word.to_string() });
    println!("\n$ kubectl {}", quoted.collect::<Vec<_>>().join(" "));
    println!("{}", kubectl(arguments).run().await?.trim_end());
    Ok(())
}

async fn apply(manifest: &str, is_admitted: bool) -> Result<()> {
    let output = kubectl(["apply", "--filename=-"]).attempt(manifest).await?;
    print!("\n$ kubectl apply -f - <<END\n{manifest}END\n{}{}", output.stdout, output.stderr);
    ensure!((output.code == Some(0)) == is_admitted, "that is not what should have happened");
    Ok(())
}

async fn publish(lab: &Lab, from: usize) -> Result<()> {
    let arguments =
        ["--super-stream=orders".to_owned(), format!("--from={from}"), format!("--count={MESSAGES}")];
    println!("\n$ example-producer {}", arguments.join(" "));
    let mut producer = command(&lab.binaries.producer, arguments);
    producer.envs([
        ("RABBITMQ_HOST", lab.host()),
        ("RABBITMQ_USERNAME", USER),
        ("RABBITMQ_PASSWORD", PASSWORD),
    ]);
    print!("{}", producer.run().await?);
    Ok(())
}

async fn publish_and_count(lab: &Lab, from: usize) -> Result<()> {
    publish(lab, from).await?;
    let all_logs = ["logs", "--selector=weir.dev/consumer=invoicing", "--container=app", "--prefix"];
    eventually("the messages to be consumed", async || {
        let consumed = kubectl(all_logs).arg("--tail=-1").run().await?.matches("] consumed ").count();
        ensure!(consumed == MESSAGES, "{consumed} were consumed");
        Ok(())
    })
    .await?;
    show(&[&all_logs[..], &["--tail=1"]].concat()).await?;
    println!("\nThe pods' logs hold {MESSAGES} messages.");
    Ok(())
}
