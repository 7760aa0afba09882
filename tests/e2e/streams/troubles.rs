//! Brokers that are missing, down, or not brokers at all; and what a healthy one is asked.

use std::time::Instant;

use super::common::{proxied, queues, secret};
use crate::support::{controller::Controller, prelude::*, proxy::Mode};

cases! {
    Shared: [a_stream_without_a_broker_says_why_and_holds_up_no_other],
    OwnController: [
        a_misbehaving_broker_deletes_nothing_and_delays_no_other,
        #[slow] failures_are_retried_with_back_off,
        no_password_is_ever_shown,
        a_resync_takes_a_few_reads_whatever_the_partitions,
    ],
    AloneWithOwnController: [#[slow] vhosts_of_70000_queues_are_listed_once_in_little_memory],
}

async fn a_stream_without_a_broker_says_why_and_holds_up_no_other(t: &Scene) -> Result<()> {
    t.stream("late", json!({"rabbitmqClusterReference": {"connectionSecret": {"name": "late"}}})).await?;
    t.stream("down", secret(t, "down", &format!("{}:1", t.lab.host()), "guest", "guest").await?).await?;
    t.stream("amqp", secret(t, "amqp", "amqp://rabbitmq", "guest", "guest").await?).await?;
    t.stream("lost", json!({"vhost": "no such vhost"})).await?;
    t.orders(json!({})).await?;
    t.says(STREAM, "late", "Reconciling=True/BrokerNotFound", "/late does not exist: create it").await?;
    t.says(STREAM, "down", "Reconciling=True/BrokerUnreachable", "Connection refused").await?;
    t.says(STREAM, "amqp", "Ready=False/BrokerNotFound", "is not http or https").await?;
    t.says(STREAM, "lost", "Stalled=True/VhostNotFound", "no vhost \"no such vhost\"").await?;
    t.announces("down", "Warning/BrokerUnreachable", "Connection refused").await?;

    t.api
        .create(
            SECRET,
            "late",
            json!({"stringData": {"uri": t.lab.broker.url().replace("http://", ""), "username": "guest"}}),
        )
        .await?;
    t.says(STREAM, "late", "Ready=False/BrokerNotFound", "has no text under the key password").await?;
    t.api.patch(SECRET, "late", json!({"stringData": {"password": "guest"}})).await?;
    t.ready(STREAM, "late").await?;
    assert_eq!(t.occurrences("down", "BrokerUnreachable").await?, 1, "an event fires once per change");
    Ok(())
}

async fn a_misbehaving_broker_deletes_nothing_and_delays_no_other(t: &Scene) -> Result<()> {
    let _controller = Controller::start(t, &[])?;
    let (proxy, reference) = proxied(t, "proxy", None).await?;
    t.orders(merged(reference.clone(), &json!({"deletionPolicy": "delete"}))).await?;
    proxy.set(Mode::Fail);
    t.api.delete(STREAM, "orders").await?;
    let modes = [
        (Mode::Fail, "it answered 500"),
        (Mode::LoginPage, "does not answer as RabbitMQ's management API"),
        (Mode::Redirect, "follows no redirect"),
        (Mode::Flood, "its reply is over 16 MiB"),
        (Mode::Hang, "no answer within 10 s"),
    ];
    for (mode, words) in modes {
        proxy.set(mode);
        let stream = t.says(STREAM, "orders", "Ready=False/BrokerUnreachable", words).await?;
        assert!(!stream["status"].to_string().contains("PRIVATE"), "{}", stream["status"]);
    }
    assert_eq!((proxy.count("DELETE"), proxy.count("PRIVATE"), queues(&t.broker).await?.len()), (0, 0, 3));

    // Enough streams hang to use up that broker's share of calls. Each takes 10 s to give up.
    for index in 0..10 {
        t.stream(&format!("hung-{index}"), reference.clone()).await?;
    }
    t.stream("healthy", json!({"partitions": 1})).await?;
    t.ready(STREAM, "healthy").await?;
    assert_eq!(t.api.get(STREAM, "hung-9").await?["status"]["observedGeneration"], -1);
    Ok(())
}

async fn failures_are_retried_with_back_off(t: &Scene) -> Result<()> {
    let _controller = Controller::start(t, &["--resync=60s"])?;
    let (proxy, reference) = proxied(t, "proxy", None).await?;
    proxy.set(Mode::Fail);
    let began = Instant::now();
    t.stream("orders", reference).await?;
    // The first attempt asks eight more times before it believes the failure.
    eventually("five attempts", async || {
        (proxy.count("GET /api/exchanges") >= 13).then_some(()).context("fewer")
    })
    .await?;
    // The four waits are at least 0.5, 1, 2 and 4 s.
    assert!(began.elapsed().as_secs() >= 6, "{:?}", began.elapsed());
    proxy.set(Mode::Pass);
    t.ready(STREAM, "orders").await.map(drop)
}

async fn no_password_is_ever_shown(t: &Scene) -> Result<()> {
    let controller = Controller::start(t, &["--log-level=debug", "--log-format=json"])?;
    let host = t.lab.host();
    let uris = [
        ("refused", t.lab.broker.url(), "Unauthorized"),
        ("down", format!("http://guest:HUNTER2@{host}:1/HUNTER2"), "BrokerUnreachable"),
        ("malformed", "http://guest:HUNTER2@[".to_owned(), "BrokerNotFound"),
    ];
    for (name, uri, reason) in uris {
        t.stream(name, secret(t, name, &uri, "guest", "HUNTER2").await?).await?;
        t.announces(name, &format!("Warning/{reason}"), "").await?;
    }
    let shown = json!([
        t.api.list(STREAM, "").await?,
        t.api.list(EVENT, "").await?,
        controller.log(),
        controller.metrics().await?
    ]);
    assert!(!shown.to_string().contains("HUNTER2"), "{shown}");
    assert!(controller.log().lines().all(|line| serde_json::from_str::<Value>(line).is_ok()));
    Ok(())
}

async fn a_resync_takes_a_few_reads_whatever_the_partitions(t: &Scene) -> Result<()> {
    let _controller = Controller::start(t, &[])?;
    let (proxy, reference) = proxied(t, "proxy", None).await?;
    for (name, partitions) in [("orders", 40), ("second", 20)] {
        t.stream(
            name,
            merged(reference.clone(), &json!({"partitions": partitions, "retention": {"maxAge": "7d"}})),
        )
        .await?;
    }
    for name in ["orders", "second"] {
        t.announces(name, "Normal/PolicyInForce", "").await?;
    }
    assert!((2..=8).contains(&proxy.max_at_once()), "{}", proxy.max_at_once());

    let passes = || proxy.count("/bindings/source");
    let (calls, passes_before, began) = (proxy.calls().len(), passes(), Timestamp::now());
    eventually("six passes", async || (passes() >= passes_before + 6).then_some(()).context("fewer")).await?;
    let (at_rest, passes) = (proxy.calls().split_off(calls), passes() - passes_before);
    assert!(
        at_rest.iter().all(|call| call.starts_with("GET")) && at_rest.len() <= 5 * (passes + 2),
        "{at_rest:#?}"
    );
    assert_eq!(t.writes_since(began)?, [""; 0]);
    assert!(
        proxy.connections() <= 16,
        "{} calls took {} connections",
        proxy.calls().len(),
        proxy.connections()
    );
    Ok(())
}

async fn vhosts_of_70000_queues_are_listed_once_in_little_memory(t: &Scene) -> Result<()> {
    let builder = Controller::start(t, &[])?;
    let mut proxies = Vec::new();
    for broker in 0..3 {
        let (proxy, reference) = proxied(t, &format!("proxy-{broker}"), None).await?;
        for name in (0..4).map(|index| format!("s-{broker}-{index}")) {
            t.stream(&name, reference.clone()).await?;
            t.ready(STREAM, &name).await?;
        }
        proxies.push(proxy);
    }
    builder.kill().await?;
    proxies.iter().for_each(|proxy| proxy.set_for("GET /api/queues", Mode::Crowd));

    let controller = Controller::start(t, &["--resync=5s"])?;
    let passes = async |count: f64| {
        eventually("a pass over each", async || {
            ensure!(controller.metric(&["weir_reconciles_total"]).await? >= Some(count));
            Ok(proxies.iter().map(|proxy| proxy.count("GET /api/queues")).sum::<usize>())
        })
        .await
    };
    let (first, later) = (passes(12.0).await?, passes(36.0).await?);
    // Two resyncs of three vhosts, and the listings that have begun for the next.
    assert!(later - first <= 9, "{}", later - first);
    assert_eq!(controller.metric(&["weir_stream_ready"]).await?, Some(12.0));
    println!("{} MiB", controller.peak_memory()?);
    assert!(controller.peak_memory()? < 64.0, "{} MiB", controller.peak_memory()?);
    Ok(())
}
