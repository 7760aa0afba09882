//! `kubectl weir peek`.

use axum::http::Method;
use tokio::net::TcpListener;

use super::common::{app, prepare, refusal};
use crate::{
    delivery::common::{LOGIN, create_login},
    support::{batch, letters::peeked, prelude::*, user::User},
};

cases! {
    Shared: [
        #[real] it_shows_the_first_unhandled_message_and_moves_nothing,
        #[real] without_a_sidecar_it_uses_a_pod_that_does_not_outlive_it,
    ],
}

async fn it_shows_the_first_unhandled_message_and_moves_nothing(t: &Scene) -> Result<()> {
    let (_, user) = prepare(t, json!({"routingKeys": ["eu"]})).await?;
    batch::publish(&t.broker, "orders-eu", &["0", "\u{1b}[2Jpoison", r#"{"a":1}"#]).await?;
    let properties = json!({"content_type": "application/x-protobuf", "headers": {"tenant": "é"}});
    let bytes = json!({"properties": properties, "routing_key": "eu", "payload": "CP8bAA==", "payload_encoding": "base64"});
    t.broker.call(Method::POST, &["exchanges", "%", "orders", "publish"], bytes).await?;
    let spec = app(&[("FAIL_ON", "\u{1b}[2Jpoison")], json!({"progress": {"stuckAfterSeconds": 1}}));
    t.consumer("app", spec).await?;
    t.says(CONSUMER, "app", "Advancing=False/Stuck", "at offset 3,").await?;
    let screen = user.weir("status app").run().await?;
    for words in
        ["the handler answers 500", "kubectl weir peek app --key=eu", "kubectl weir set-aside app --key=eu"]
    {
        assert_holds(Vec::from_iter(screen.split_whitespace()).join(" "), words);
    }
    assert!(!screen.contains("--skip"), "{screen}");

    let shown = user.weir("peek app --key=eu --count=9").run().await?;
    for words in
        ["Offset 3, 10 bytes, written 20", "\\u001b[2Jpoison", "\"a\": 1", "header tenant: é", "08 ff 1b 00"]
    {
        assert_holds(&shown, words);
    }
    assert!(!shown.contains('\u{1b}'));
    let raw = format!("kubectl weir peek app --key=eu --offset=5 -o raw -n {} | base64", t.namespace());
    assert_eq!(user.shell(&raw).run().await?, "CP8bAA==\n");
    let on_terminal = user.answering("peek app --key=eu -o raw", "").await?;
    assert!(on_terminal.code == Some(1) && !on_terminal.stdout.contains("[2J"), "{on_terminal:?}");
    let data = peeked(&user, "--key=eu --offset=5").await?.remove(0);
    assert_eq!(data["properties"]["content-type"], "application/x-protobuf", "{data}");

    assert_holds(
        refusal(&user, "peek app --key=us").await?,
        "no partition with the routing key \"us\": it has eu",
    );
    assert_holds(refusal(&User::with_role(t, "view").await?, "peek app --key=eu").await?, "the role edit");
    let preview = user.weir("reset-offsets app --key=eu --skip=1 --dry-run").run().await?;
    assert_holds(preview, "kubectl weir peek app --key=eu");
    let consumer = t.says(CONSUMER, "app", "Consuming=True/AllPartitionsRead", "").await?;
    assert_eq!(consumer["status"]["partitions"][0]["storedOffset"], 2);
    let log = kubectl(["logs", "app-0", "--container=weir", "-n", t.namespace()]).run().await?;
    assert!(!format!("{log}{}{:?}", consumer["status"], t.api.list(EVENT, "").await?).contains("poison"));
    Ok(())
}

async fn without_a_sidecar_it_uses_a_pod_that_does_not_outlive_it(t: &Scene) -> Result<()> {
    let labels = json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}});
    t.api.cluster().patch(NAMESPACE, t.namespace(), labels).await?;
    let (user, ..) = tokio::try_join!(
        User::with_role(t, "edit"),
        create_login(t),
        t.orders(json!({"routingKeys": ["eu"]}))
    )?;
    batch::publish(&t.broker, "orders-eu", &["handled", "next"]).await?;
    t.store("ours", "orders-eu", [2]).await?;
    t.consumer("app", json!({"consumerName": "ours", "suspend": true})).await?;
    t.when(CONSUMER, "app", |it| it["status"]["vhost"].is_string()).await?;
    let pod_goes = async || {
        eventually("the pod to go", async || {
            ensure!(t.api.list(POD, "").await?.is_empty());
            Ok(())
        })
        .await
    };

    assert_holds(refusal(&user, "peek app --key=eu").await?, "give --secret the name of a Secret");
    assert_eq!(user.weir(&format!("peek app --key=eu --secret={LOGIN} -o raw")).run().await?, "next");
    pod_goes().await?;
    assert_holds(refusal(&user, "peek app --key=eu --secret=typo").await?, "secret \"typo\" not found");
    pod_goes().await?;

    // This broker never answers, so the command is still at work when it is interrupted.
    let silent = TcpListener::bind((t.lab.host(), 0)).await?;
    let uri = format!("rabbitmq-stream://{}", silent.local_addr()?);
    t.api.patch(SECRET, LOGIN, json!({"stringData": {"streamUri": uri}})).await?;
    let mut peek = user.weir(&format!("peek app --key=eu --secret={LOGIN} 2>/dev/null")).spawn()?;
    let _connection = tokio::time::timeout(weir_lab::wait::TIMEOUT, silent.accept()).await??;
    assert_eq!(t.api.list(POD, "").await?[0]["spec"]["terminationGracePeriodSeconds"], 1);
    command("sh", ["-c", &format!("kill -INT {}", peek.id().unwrap())]).run().await?;
    assert!(!peek.wait().await?.success());
    pod_goes().await
}
