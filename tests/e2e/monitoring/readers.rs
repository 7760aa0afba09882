//! Whether the broker sees every partition read.

use std::collections::HashMap;

use rabbitmq_stream_client::types::OffsetSpecification;
use rabbitmq_stream_protocol::{
    Request,
    codec::Encoder,
    commands::{
        open::OpenCommand, peer_properties::PeerPropertiesCommand,
        sasl_authenticate::SaslAuthenticateCommand, sasl_handshake::SaslHandshakeCommand,
        subscribe::SubscribeCommand, tune::TunesCommand,
    },
};
use weir_lab::consumed::Consumed;

use super::common::mute;
use crate::{
    consumers::common::{images, watched},
    streams::common::{as_user, proxied},
    support::{
        amqp, amqp10,
        controller::{Controller, through_proxy},
        prelude::*,
        proxy::Mode,
        readers::subscribe,
    },
};

cases! {
    Shared: [
        #[slow] #[real] a_release_that_never_subscribes_stops_after_one_pod,
        #[real] without_the_monitoring_tag_nothing_is_guessed,
        #[real] a_mistyped_consumer_name_starts_no_pod,
        readers_are_matched_by_name_and_counted,
        #[real] consumers_that_share_a_name_are_both_told_though_their_client_sends_none,
        an_amqp_reader_counts_and_has_no_lag,
        an_amqp_1_0_reader_is_unknown,
    ],
    OwnController: [
        #[slow] one_poll_serves_a_vhost_and_a_slow_broker_delays_no_pod,
        #[real] wait_for_reader_holds_under_a_clock_that_is_ahead,
        #[slow] #[real] wait_for_reader_holds_under_a_clock_that_is_behind,
    ],
}

const CONSUMING: &str = "Consuming=True/AllPartitionsRead";

async fn a_release_that_never_subscribes_stops_after_one_pod(t: &Scene) -> Result<()> {
    t.orders(json!({"partitions": 2})).await?;
    let careful = merged(t.example(&[]), &json!({"updateStrategy": {"waitForReader": true}}));
    watched(t, "app", 1, careful.clone()).await?;
    watched(t, "shared", 1, merged(careful, &json!({"assignment": "Balanced"}))).await?;
    for (name, pod) in [("app", "app-0 (orders-0)"), ("shared", "shared-0")] {
        t.says(CONSUMER, name, CONSUMING, "").await?;
        t.edit(CONSUMER, name, merged(mute(t), &json!({"updateStrategy": {"progressDeadlineSeconds": 10}})))
            .await?;
        let words = format!("{pod} is Ready, but the broker shows no reader");
        t.says(CONSUMER, name, "Stalled=True/ProgressDeadlineExceeded", &words).await?;
        assert_eq!(images(&t.pods(name).await?), ["localhost/busybox:dev", "localhost/weir-example:dev"]);
    }
    t.says(CONSUMER, "app", "Consuming=False/NoReader", "nobody reads orders-0 (pod app-0)").await?;
    let unread = json!([{"partition": "orders-0", "pod": "app-0", "reason": "NoReader", "lag": 0}]);
    t.when(CONSUMER, "app", |it| it["status"]["worstPartitions"] == unread).await?;

    for name in ["app", "shared"] {
        t.edit(CONSUMER, name, t.example(&[("VERSION", "3")])).await?;
    }
    for name in ["app", "shared"] {
        t.settled(name).await?;
        t.says(CONSUMER, name, CONSUMING, "").await?;
    }
    Ok(())
}

async fn without_the_monitoring_tag_nothing_is_guessed(t: &Scene) -> Result<()> {
    t.orders(merged(as_user(t, "management", ".*").await?, &json!({"partitions": 2}))).await?;
    let scaled = json!({"assignment": "Balanced", "autoscaling": {"targetLag": 1, "minReplicas": 1}});
    let before = t.running("app", merged(t.example(&[("WORK_MILLISECONDS", "1000")]), &scaled)).await?;
    messages::publish(&t.broker, "orders", 0..30_000).await?;
    t.edit(
        CONSUMER,
        "app",
        json!({"updateStrategy": {"waitForReader": true}, "podMetadata": {"labels": {"v": "2"}}}),
    )
    .await?;
    t.says(CONSUMER, "app", "Consuming=Unknown/StatsUnavailable", "give the user the monitoring tag").await?;
    t.says(CONSUMER, "app", "Reconciling=True/Updating", "waitForReader is waiting for the broker").await?;
    // The stored offsets need no tag, and neither does scaling on them.
    t.when(CONSUMER, "app", |it| it["status"]["lag"].as_i64() > Some(10_000) && it["spec"]["replicas"] == 2)
        .await?;
    assert_eq!(uid(&t.api.get(POD, "app-0").await?), uid(&before["app-0"]));

    t.broker.create_user(t.namespace(), "monitoring", ".*").await?;
    t.pods_when("app", |pods| pods.values().all(|pod| uid(pod) != uid(&before["app-0"]))).await.map(drop)
}

async fn a_mistyped_consumer_name_starts_no_pod(t: &Scene) -> Result<()> {
    let consumed = Consumed::follow(&t.lab, t.namespace(), "first");
    t.orders(json!({"partitions": 1})).await?;
    t.running("first", merged(t.example(&[]), &json!({"consumerName": "invoicing"}))).await?;
    messages::publish(&t.broker, "orders", 0..10).await?;
    consumed.all_of(10).await?;
    t.api.delete(CONSUMER, "first").await?;
    t.pods_when("first", Pods::is_empty).await?;

    t.consumer("typo", json!({"consumerName": "invoicng"})).await?;
    t.says(CONSUMER, "typo", "Stalled=True/StartNotChosen", "has stored under \"invoicing\"").await?;
    t.edit(CONSUMER, "typo", json!({"consumerName": "invoicing"})).await?;
    t.settled("typo").await.map(drop)
}

/// The controller's clock is off by `skew`. Only time tells the new pod's subscription from the old one's.
async fn wait_for_reader_under(t: &Scene, skew: &str) -> Result<()> {
    let library = t.lab.tools.node.as_ref().context("no real node")?.join("lib/faketime/libfaketime.so.1");
    // By a clock that is behind, the lab's certificate is not valid yet.
    let (_proxy, kubeconfig) = through_proxy(t, None).await?;
    let controller = Controller::start_with(t, |command| {
        command.env("KUBECONFIG", kubeconfig.path());
        command.env("LD_PRELOAD", library).envs([("FAKETIME", skew), ("DONT_FAKE_MONOTONIC", "1")])
    })?;
    t.orders(json!({"partitions": 1})).await?;
    t.running("app", json!({"consumerName": "ours"})).await?;
    let logged: Timestamp = controller.log().split(' ').next().unwrap_or_default().parse()?;
    assert!(logged.duration_since(Timestamp::now()).abs().as_mins() > 30, "its clock is right: {logged}");
    let _old = subscribe(&t.broker, "orders-0", "ours").await?;
    t.says(CONSUMER, "app", CONSUMING, "").await?;

    t.edit(CONSUMER, "app", json!({"updateStrategy": {"waitForReader": true}})).await?;
    t.set_image("app", "app:2").await?;
    let unread = "app-0 (orders-0) is Ready, but the broker shows no reader";
    t.says(CONSUMER, "app", "Reconciling=True/Updating", unread).await?;
    let created: Timestamp = text(&t.api.get(POD, "app-0").await?, "/metadata/creationTimestamp").parse()?;
    eventually("the pod to be older than its date is vague", async || {
        (Timestamp::now().duration_since(created).as_secs() >= 3).then_some(()).context("it is too young")
    })
    .await?;
    t.says(CONSUMER, "app", "Reconciling=True/Updating", unread).await?;
    let _new = subscribe(&t.broker, "orders-0", "ours").await?;
    t.settled("app").await.map(drop)
}

async fn wait_for_reader_holds_under_a_clock_that_is_ahead(t: &Scene) -> Result<()> {
    wait_for_reader_under(t, "+1h").await
}

async fn wait_for_reader_holds_under_a_clock_that_is_behind(t: &Scene) -> Result<()> {
    wait_for_reader_under(t, "-1h").await
}

async fn readers_are_matched_by_name_and_counted(t: &Scene) -> Result<()> {
    t.orders(json!({"partitions": 2})).await?;
    t.running("app", json!({"consumerName": "ours"})).await?;
    let _others =
        (subscribe(&t.broker, "orders-0", "ours").await?, subscribe(&t.broker, "orders-1", "theirs").await?);
    t.says(CONSUMER, "app", "Consuming=False/NoReader", "nobody reads orders-1 (pod app-1):").await?;
    let _first = subscribe(&t.broker, "orders-1", "ours").await?;
    t.says(CONSUMER, "app", CONSUMING, "").await?;
    let _second = subscribe(&t.broker, "orders-1", "ours").await?;
    t.says(CONSUMER, "app", "Consuming=False/SeveralReaders", "orders-1 (pod app-1)").await?;
    t.announces("app", "Warning/SeveralReaders", "orders-1").await?;

    // With the addresses hidden, a subscription that is older than the new pod still does not count for it.
    t.edit(
        CONSUMER,
        "app",
        json!({"updateStrategy": {"waitForReader": true}, "podMetadata": {"labels": {"v": "2"}}}),
    )
    .await?;
    t.delete_pod("app-0").await?;
    t.says(
        CONSUMER,
        "app",
        "Reconciling=True/Updating",
        "app-0 (orders-0) is Ready, but the broker shows no reader",
    )
    .await
    .map(drop)
}

/// The part of a spec whose pod subscribes to `orders-0`, and sends no name.
fn nameless(t: &Scene) -> Result<Value> {
    let requests: [Request; 6] = [
        PeerPropertiesCommand::new(1, HashMap::new()).into(),
        SaslHandshakeCommand::new(2).into(),
        SaslAuthenticateCommand::new(3, "PLAIN".to_owned(), b"\0guest\0guest".to_vec()).into(),
        TunesCommand::new(1 << 20, 0).into(),
        OpenCommand::new(4, t.broker.vhost.clone()).into(),
        SubscribeCommand::new(5, 0, "orders-0".to_owned(), OffsetSpecification::Next, 1, HashMap::new())
            .into(),
    ];
    let mut frames = String::new();
    for request in requests {
        let mut bytes = Vec::new();
        request.encode(&mut bytes).map_err(|error| anyhow::anyhow!("{error:?}"))?;
        // The broker takes one step of the handshake at a time.
        frames += &format!(
            "printf '{}'; sleep 0.3; ",
            String::from_iter(bytes.iter().map(|it| format!("\\{it:03o}")))
        );
    }
    let script =
        format!("trap exit TERM; ({frames} sleep 9999) | nc {} 5552 >/dev/null & wait", t.lab.host());
    let container = json!({"name": "app", "image": "localhost/busybox:dev", "command": ["sh", "-c", script]});
    Ok(merged(t.example(&[]), &json!({"consumerPodSpec": {"default": {"containers": [container]}}})))
}

async fn consumers_that_share_a_name_are_both_told_though_their_client_sends_none(t: &Scene) -> Result<()> {
    t.orders(json!({"partitions": 1})).await?;
    // Only Balanced consumers get pods beside their namesakes'.
    let named = |name: &str| json!({"consumerName": name, "assignment": "Balanced", "replicas": 1});
    for (consumer, name) in [("first", "ours"), ("other", "theirs")] {
        t.running(consumer, merged(nameless(t)?, &named(name))).await?;
        t.says(CONSUMER, consumer, CONSUMING, "").await?;
    }
    t.running("second", merged(nameless(t)?, &named("ours"))).await?;
    for consumer in ["first", "second"] {
        t.says(CONSUMER, consumer, "Consuming=False/SeveralReaders", "orders-0").await?;
    }
    t.says(CONSUMER, "other", CONSUMING, "").await.map(drop)
}

async fn an_amqp_reader_counts_and_has_no_lag(t: &Scene) -> Result<()> {
    t.orders(json!({"partitions": 2})).await?;
    t.running("app", json!({"consumerName": "ours"})).await?;
    let _readers = (
        subscribe(&t.broker, "orders-0", "ours").await?,
        amqp::subscribe(&t.broker, "orders-1", "ours").await?,
    );
    t.publish("orders-1", 5, 1).await?;
    t.says(CONSUMER, "app", "Advancing=Unknown/NoStoredOffset", "").await?;
    assert_eq!(t.says(CONSUMER, "app", CONSUMING, "").await?["status"]["lag"], Value::Null);
    Ok(())
}

async fn an_amqp_1_0_reader_is_unknown(t: &Scene) -> Result<()> {
    // Before 4.0, a plugin turns such a reader into one of AMQP 0-9-1.
    if t.broker.is_version_3().await? {
        return Ok(());
    }
    t.orders(json!({"partitions": 1})).await?;
    t.running("app", json!({})).await?;
    t.says(CONSUMER, "app", "Consuming=False/NoReader", "").await?;
    let _reader = amqp10::subscribe(&t.broker, "orders-0").await?;
    t.says(CONSUMER, "app", "Consuming=Unknown/StatsUnavailable", "is read over AMQP 1.0").await.map(drop)
}

async fn one_poll_serves_a_vhost_and_a_slow_broker_delays_no_pod(t: &Scene) -> Result<()> {
    let controller = Controller::start(t, &[])?;
    let (proxy, reference) = proxied(t, "proxy", None).await?;
    t.orders(merged(reference, &json!({"partitions": 1}))).await?;
    let mut readers = Vec::new();
    for name in ["a", "b", "c", "d", "e"] {
        t.running(name, json!({"consumerName": name})).await?;
        readers.push(subscribe(&t.broker, "orders-0", name).await?);
        t.says(CONSUMER, name, CONSUMING, "").await?;
        // The subscription alone gives a lag, before the start has been measured.
        t.says(CONSUMER, name, "Advancing=True/CaughtUp", "").await?;
    }
    let polls = || proxy.count("/api/stream/consumers/");
    let (began, polls_before, others) = (Timestamp::now(), polls(), proxy.count("/api/consumers/"));
    eventually("five polls", async || (polls() >= polls_before + 5).then_some(()).context("fewer")).await?;
    assert!(
        Timestamp::now().duration_since(began).as_secs() >= 3 && proxy.count("/api/consumers/") == others,
        "{:#?}",
        proxy.calls()
    );
    controller.kill().await?;
    let (_controller, polls_before) = (Controller::start(t, &[])?, polls());
    eventually("its successor's polls", async || {
        (polls() >= polls_before + 2).then_some(()).context("fewer")
    })
    .await?;
    assert_eq!(t.writes_since(began)?, [""; 0], "at rest it writes nothing, and neither does a new leader");

    proxy.set(Mode::Hang);
    let hung = polls();
    eventually("a poll to hang", async || (polls() > hung).then_some(()).context("none")).await?;
    t.successor(&t.delete_pod("a-0").await?).await?;
    assert_eq!(polls(), hung + 1, "the pod was replaced before that poll gave up");
    // The stream port still tells the lag.
    assert_eq!(t.says(CONSUMER, "b", "Consuming=Unknown/StatsUnavailable", "").await?["status"]["lag"], 0);
    Ok(())
}
