//! The sidecar as a process, between the real broker and a handler inside the test.

use std::time::Duration;

use axum::{body::Body, http::StatusCode, response::IntoResponse};
use futures::stream;
use weir_lab::{
    management::Management,
    process_facts::memory,
    sidecar::{Setup, Sidecar, login, tls_login},
};

use crate::{
    offsets::common::stored,
    streams::common::OwnBroker,
    support::{
        batch,
        handler::{Handler, Received, at_once},
        prelude::*,
        relay::Relay,
    },
};

cases! {
    Shared: [
        a_stop_finishes_the_request_in_flight_and_the_next_process_repeats_nothing,
        no_answer_but_a_whole_success_passes_a_message,
        it_subscribes_only_once_the_handler_listens_and_the_login_is_right,
        what_cannot_be_read_stops_its_partition_alone,
        an_offset_beyond_the_end_is_told_and_drops_no_new_message,
        a_partition_that_is_made_anew_is_read_from_its_start,
        a_backlog_takes_no_memory,
        no_more_requests_are_in_flight_than_the_memory_limit_allows,
        #[slow] a_silent_connection_is_noticed,
        #[slow] a_node_that_is_cut_off_and_still_answers_is_left,
        #[slow] a_balanced_partition_leaves_a_handler_that_has_gone,
    ],
}

async fn one_partition(t: &Scene, count: u64) -> Result<Handler> {
    t.orders(json!({"partitions": 1})).await?;
    messages::publish(&t.broker, "orders", 0..count).await?;
    Handler::listening().await
}

fn bodies(received: &[Received]) -> Vec<u64> {
    received.iter().map(|request| request.text().parse().unwrap()).collect()
}

async fn has_stored(t: &Scene, offset: &str) -> Result<()> {
    eventually("the offset to be stored", async || {
        let found = stored(t, &["0"]).await?;
        ensure!(found[0].as_u64() == offset.parse().ok(), "it is {found}");
        Ok(())
    })
    .await
}

async fn subscriptions(t: &Scene) -> Result<usize> {
    let all = t.broker.get(&["stream", "consumers", "%"]).await?;
    Ok(items(&all).iter().filter(|it| it["properties"]["name"] == "ours").count())
}

async fn a_stop_finishes_the_request_in_flight_and_the_next_process_repeats_nothing(t: &Scene) -> Result<()> {
    let handler = one_partition(t, 100).await?;
    handler.answers(|it| {
        (Duration::from_secs(if it.text() == "40" { 3 } else { 0 }), StatusCode::OK.into_response())
    });
    let delivery = merged(handler.delivery(), &json!({"path": "/in?a=b"}));
    let first =
        Sidecar::start(t, Setup { login: tls_login(&t.lab.broker)?, ..Setup::of(t, delivery.clone()) })?;
    let slow = handler.has_received(41).await?.remove(40);
    first.run_hook().await?;
    assert_eq!((stored(t, &["0"]).await?, handler.received().len()), (json!([42]), 41));
    assert_eq!(
        (slow.header("weir-offset"), slow.header("ce-id"), slow.uri.to_string()),
        ("42", "42", "/in?a=b".into())
    );
    eventually("it to let go", async || (subscriptions(t).await? == 0).then_some(()).context("it reads"))
        .await?;
    first.run_hook().await?;
    assert!(first.pid().is_some(), "it has exited in its hook");
    first.terminate().await?;

    let _second = Sidecar::start(t, Setup::of(t, delivery))?;
    assert_eq!(bodies(&handler.has_received(100).await?), Vec::from_iter(0..100));
    has_stored(t, "101").await
}

/// Dapr drops a message at a 404, and Azure Functions and Decaton move on after an exception.
async fn no_answer_but_a_whole_success_passes_a_message(t: &Scene) -> Result<()> {
    t.orders(json!({"partitions": 1})).await?;
    let (handler, body) = (Handler::listening().await?, "account 12345");
    batch::publish(&t.broker, "orders-0", &[body, "next"]).await?;
    let answered = parking_lot::Mutex::new(0..);
    handler.answers(move |_| match answered.lock().next().unwrap() {
        0 => at_once((StatusCode::NOT_FOUND, body)),
        1 => at_once((StatusCode::TEMPORARY_REDIRECT, [("location", "/elsewhere")])),
        2 => at_once((StatusCode::TOO_MANY_REQUESTS, [("retry-after", "2")])),
        3 => at_once((StatusCode::OK, [("weir-dead-letter", body)])),
        4 => at_once(Body::from_stream(stream::iter([Ok("half"), Err(std::fmt::Error)]))),
        5 => (Duration::MAX, StatusCode::OK.into_response()),
        6 => at_once(StatusCode::SERVICE_UNAVAILABLE),
        _ => at_once("done"),
    });
    let sidecar = Sidecar::start(t, Setup::of(t, merged(handler.delivery(), &json!({"timeoutSeconds": 2}))))?;
    handler.has_received(6).await?;
    assert_eq!(stored(t, &["0"]).await?, json!([1]), "only the offset before the first message is stored");

    let received = handler.has_received(9).await?;
    let seen = Vec::from_iter(
        received.iter().map(|it| [it.header("weir-offset"), it.header("weir-attempt")].join("/")),
    );
    assert_eq!(seen, ["2/1", "2/2", "2/3", "2/3", "2/4", "2/5", "2/6", "2/6", "3/1"]);
    assert!(
        received.iter().all(|it| it.uri == "/") && received[3].at - received[2].at >= Duration::from_secs(2)
    );
    has_stored(t, "3").await?;
    let causes = [
        "404: check delivery.path",
        "no redirect",
        "away: it answers 429",
        "dead letter",
        "breaks off",
        "within 2 s",
    ];
    for words in causes.into_iter().chain(["offset 2 is handled at attempt 6"]) {
        sidecar.says(words).await?;
    }
    assert!(!sidecar.log().contains(body));
    let metrics = sidecar.metrics().await?;
    for (outcome, count) in [("handled", 2), ("failed", 4), ("rejected", 1), ("away", 2)] {
        assert_holds(
            &metrics,
            &format!("requests_total{{partition=\"orders-0\",outcome=\"{outcome}\"}} {count}\n"),
        );
    }
    assert_holds(&metrics, "weir_delivery_request_duration_seconds_count 9\n");
    Ok(())
}

async fn it_subscribes_only_once_the_handler_listens_and_the_login_is_right(t: &Scene) -> Result<()> {
    t.orders(json!({"partitions": 1})).await?;
    messages::publish(&t.broker, "orders", 0..3).await?;
    t.broker.create_user(t.namespace(), "", "nothing").await?;
    let mut handler = Handler::new()?;
    let sidecar = Sidecar::start(t, Setup { login: json!({}), ..Setup::of(t, handler.delivery()) })?;
    sidecar.says(&format!("waiting for the handler to listen on 127.0.0.1:{}", handler.port)).await?;
    assert!(!sidecar.log().contains("broker"), "{}", sidecar.log());
    handler.listen().await?;

    let right = login(&t.lab.broker);
    let mistakes = [
        (json!({}), "Secret login has no text under the key streamUri"),
        (
            json!({"streamUri": "amqp://user:hidden@host"}),
            "the streamUri in Secret login is not a stream URI",
        ),
        (merged(right.clone(), &json!({"password": "hidden"})), "refuses the user's password"),
        (
            json!({"username": t.namespace(), "password": format!("{}-secret", t.namespace())}),
            "lacks read permission",
        ),
    ];
    for (keys, words) in mistakes {
        sidecar.set_login(&keys)?;
        sidecar.says(words).await?;
    }
    // As an editor, `echo` and an env file leave them.
    let uri = format!("\"{}\"\r\n", text(&right, "/streamUri"));
    sidecar.set_login(&json!({"streamUri": uri, "username": "\u{feff}guest\n", "password": "guest\r\n"}))?;
    assert_eq!(bodies(&handler.has_received(3).await?), [0, 1, 2]);
    assert!(!sidecar.log().contains("hidden"));
    Ok(())
}

async fn what_cannot_be_read_stops_its_partition_alone(t: &Scene) -> Result<()> {
    t.orders(json!({"partitions": 3})).await?;
    batch::publish(&t.broker, "orders-0", &["0"]).await?;
    batch::publish_as(&t.broker, "orders-0", 1, &["no gzip", "at all"]).await?;
    batch::publish(&t.broker, "orders-0", &["1"]).await?;
    t.publish("orders-1", 1, 300_000).await?;
    batch::publish(&t.broker, "orders-2", &["2"]).await?;
    let handler = Handler::listening().await?;
    let setup = |flags| Setup {
        partitions: Vec::from_iter((0..3).map(|index| format!("orders-{index}"))),
        flags,
        ..Setup::of(t, handler.delivery())
    };
    let first = Sidecar::start(t, setup(&["--memory-limit=1000000"]))?;
    first.says("offsets 3 to 4, which cannot be read and are not skipped: their sub-entry batch, packed with gzip").await?;
    first.says("raise delivery.resources.limits.memory").await?;
    handler.has_received(2).await?;
    first.terminate().await?;
    assert_eq!((stored(t, &["0", "1", "2"]).await?, handler.received().len()), (json!([2, null, 2]), 2));

    t.store("ours", "orders-0", [4]).await?;
    let _second = Sidecar::start(t, setup(&[]))?;
    let mut sizes = Vec::from_iter(handler.has_received(4).await?[2..].iter().map(|it| it.body.len()));
    sizes.sort();
    assert_eq!(sizes, [1, 300_000]);
    Ok(())
}

async fn an_offset_beyond_the_end_is_told_and_drops_no_new_message(t: &Scene) -> Result<()> {
    let handler = one_partition(t, 5).await?;
    t.store("ours", "orders-0", [1_000_000]).await?;
    let sidecar = Sidecar::start(t, Setup::of(t, handler.delivery()))?;
    sidecar.says("the stored offset, 1000000, lies beyond the end").await?;
    messages::publish(&t.broker, "orders", 5..8).await?;
    let received = handler.has_received(3).await?;
    assert_eq!(bodies(&received), [5, 6, 7]);
    has_stored(t, received[2].header("weir-offset")).await
}

async fn a_partition_that_is_made_anew_is_read_from_its_start(t: &Scene) -> Result<()> {
    let declare = async || {
        t.broker
            .put(
                &["queues", "%", "orders-0"],
                json!({"durable": true, "arguments": {"x-queue-type": "stream"}}),
            )
            .await
    };
    declare().await?;
    batch::publish(&t.broker, "orders-0", &["0", "1", "2"]).await?;
    let handler = Handler::listening().await?;
    // The first fails, so the others are handled and cannot be stored.
    handler.answers(|it| at_once(if it.text() == "0" { StatusCode::BAD_REQUEST } else { StatusCode::OK }));
    let _sidecar = Sidecar::start(t, Setup::of(t, merged(handler.delivery(), &json!({"ordering": "None"}))))?;
    handler.has_received(4).await?;
    t.broker.delete(&["queues", "%", "orders-0"]).await?;
    declare().await?;
    batch::publish(&t.broker, "orders-0", &["3", "4", "5"]).await?;
    has_stored(t, "2").await?;
    assert_eq!(
        Vec::from_iter(bodies(&handler.received()).into_iter().filter(|body| *body > 0)),
        [1, 2, 3, 4, 5]
    );
    Ok(())
}

async fn a_backlog_takes_no_memory(t: &Scene) -> Result<()> {
    let handler = one_partition(t, 0).await?;
    handler.answers(|it| {
        at_once(if it.header("weir-offset") == "2" { StatusCode::BAD_REQUEST } else { StatusCode::OK })
    });
    let sidecar =
        Sidecar::start(t, Setup::of(t, merged(handler.delivery(), &json!({"key": {"header": "none"}}))))?;
    sidecar.says("reading from offset 0").await?;
    let (pid, attempts) = (sidecar.pid().unwrap(), async || handler.received().len());
    let at_rest = memory(pid, "VmHWM")?;
    for _ in 0..10 {
        t.publish("orders-0", 10, 900_000).await?;
    }
    handler.has_received(attempts().await + 1).await?;
    // The window has 12 MiB, and a chunk may hold all ten of a batch.
    let grown = memory(pid, "VmHWM")? - at_rest;
    assert!((8.0..30.0).contains(&grown), "behind 90 MB, it has grown by {grown} MiB");
    sidecar.says("offset 2 has no key").await?;
    assert_holds(
        sidecar.metrics().await?,
        "weir_delivery_messages_without_key_total{partition=\"orders-0\"} 14\n",
    );
    Ok(())
}

async fn no_more_requests_are_in_flight_than_the_memory_limit_allows(t: &Scene) -> Result<()> {
    let (handler, takes) = (one_partition(t, 9).await?, Duration::from_millis(300));
    handler.answers(move |_| (takes, StatusCode::OK.into_response()));
    let delivery = merged(handler.delivery(), &json!({"ordering": "None", "concurrency": 9}));
    let _sidecar = Sidecar::start(t, Setup { flags: &["--memory-limit=800000"], ..Setup::of(t, delivery) })?;
    let received = handler.has_received(9).await?;
    assert!(received.windows(4).all(|four| four[3].at - four[0].at >= takes), "over three are in flight");
    has_stored(t, "10").await
}

/// The old leader takes stores and sends heartbeats for as long as it is cut off.
async fn a_node_that_is_cut_off_and_still_answers_is_left(t: &Scene) -> Result<()> {
    let (own, handler) = (OwnBroker::start(t, 3, "").await?, Handler::listening().await?);
    let node = |index: usize| Management::new(&own.broker.nodes[index], &t.broker.vhost);
    let (first, second) = (node(0)?, node(1)?);
    first.create_vhost().await?;
    let arguments = json!({"x-queue-type": "stream", "x-queue-leader-locator": "client-local"});
    first.put(&["queues", "%", "orders-0"], json!({"durable": true, "arguments": arguments})).await?;
    messages::publish_batch(&first, "orders-0", 10, 1).await?;
    let sidecar =
        Sidecar::start(t, Setup { login: login(&first.broker), ..Setup::of(t, handler.delivery()) })?;
    eventually("the offset to be stored", async || {
        let offsets = second.get(&["stream", "%", "orders-0", "tracking"]).await?["offsets"].take();
        ensure!(offsets["ours"] == 9, "they are {offsets}");
        Ok(())
    })
    .await?;

    sidecar.set_login(&login(&second.broker))?;
    own.broker.set_cut_off(&t.lab.tools, 0, true).await?;
    eventually("another leader", async || {
        let leader = second.get(&["queues", "%", "orders-0"]).await?["leader"].take();
        ensure!(leader.is_string() && leader != first.broker.node_name, "it is {leader}");
        Ok(())
    })
    .await?;
    messages::publish_batch(&second, "orders-0", 10, 1).await?;
    assert_eq!(handler.has_received(20).await?.len(), 20);
    sidecar.says("cut off").await
}

async fn a_silent_connection_is_noticed(t: &Scene) -> Result<()> {
    let handler = one_partition(t, 3).await?;
    let relay = Relay::to(&format!("{}:{}", t.lab.host(), t.lab.broker.stream_port)).await?;
    let login =
        merged(login(&t.lab.broker), &json!({"streamUri": format!("rabbitmq-stream://{}", relay.address)}));
    let sidecar = Sidecar::start(t, Setup { login, ..Setup::of(t, handler.delivery()) })?;
    has_stored(t, "4").await?;
    relay.silence_open_connections();
    messages::publish(&t.broker, "orders", 3..6).await?;
    assert_eq!(bodies(&handler.has_received(6).await?), [0, 1, 2, 3, 4, 5]);
    sidecar.says("no answer within 20 s").await
}

async fn a_balanced_partition_leaves_a_handler_that_has_gone(t: &Scene) -> Result<()> {
    let (mut gone, other) = (one_partition(t, 3).await?, Handler::listening().await?);
    let start = |handler: &Handler| {
        Sidecar::start(t, Setup { flags: &["--balanced=orders"], ..Setup::of(t, handler.delivery()) })
    };
    let first = start(&gone)?;
    gone.has_received(3).await?;
    let second = start(&other)?;
    second.says("on standby").await?;
    gone.close();
    first.says("reading from offset 0").await?;
    eventually("the port to close", async || {
        ensure!(tokio::net::TcpStream::connect(("127.0.0.1", gone.port)).await.is_err());
        Ok(())
    })
    .await?;
    let published_at = tokio::time::Instant::now();
    messages::publish(&t.broker, "orders", 3..6).await?;
    let received = other.has_received(3).await?;
    assert_eq!(bodies(&received), [3, 4, 5]);
    assert!(received[0].at - published_at >= Duration::from_secs(30));
    first.says("waiting for the handler to listen").await?;
    // The standby has been idle for longer than heartbeats allow a silence to last.
    assert!(!second.log().contains("cannot be used"), "{}", second.log());
    Ok(())
}
