//! Weir's client for the stream protocol, against the real broker.

use std::collections::HashMap;

use fastrand::Rng;
use rabbitmq_stream_client::types::OffsetSpecification;
use weir_broker::stream::{Error, Probe};
use weir_shared::{
    management::TlsFault,
    partition::{Peek, Refusal},
};

use crate::{
    streams::common::{as_user, secret},
    support::{
        prelude::*,
        readers::{broker_of, subscribe},
    },
};

cases! {
    Shared: [
        a_probe_agrees_with_a_model_of_random_publishes_and_stores,
        a_probe_says_why_it_cannot_ask,
        a_probe_counts_as_no_reader,
    ],
}

/// What a stream should hold. Each message and each store takes one offset.
#[derive(Default)]
struct Model {
    next_offset: u64,
    /// Each with the times between which it was published.
    messages: Vec<(u64, std::ops::RangeInclusive<i64>)>,
    stored: HashMap<&'static str, u64>,
}

async fn a_probe_agrees_with_a_model_of_random_publishes_and_stores(t: &Scene) -> Result<()> {
    t.bare_orders(json!({"partitions": 1})).await?;
    let streams = ["orders-0"];
    let (client, broker) = (messages::client(&t.broker).await?, broker_of(t, "broker", json!({})).await?);
    let mut probe = Probe::connect(&broker, &t.broker.vhost).await?;
    assert_eq!(probe.extents(&streams).await?, [Ok(None)]);
    assert_eq!(probe.peek(&[("orders-0", Peek::Offset(0))]).await?, [Ok(None)]);

    let (rng, mut model, mut times_caught_up) = (&mut Rng::with_seed(1), Model::default(), 0);
    for step in 0..60 {
        let name = rng.choice(["ours", "theirs"]).unwrap();
        if model.messages.is_empty() || rng.u8(..3) == 0 {
            let (count, began) = (rng.usize(1..9), Timestamp::now().as_millisecond());
            t.publish("orders-0", count, rng.usize(..100_000)).await?;
            let span = began - 50..=Timestamp::now().as_millisecond() + 50;
            model.messages.extend((model.next_offset..).take(count).map(|offset| (offset, span.clone())));
            model.next_offset += count as u64;
        } else {
            let handled = if rng.bool() { model.messages.last() } else { rng.choice(&model.messages) };
            let offset = handled.unwrap().0;
            client.store_offset(name, "orders-0", offset).await?;
            model.stored.insert(name, offset);
            model.next_offset += 1;
            // The broker does not answer a store.
            eventually("the store", async || {
                let extent = probe.extents(&streams).await?[0]?.context("it is empty")?;
                let end = model.next_offset - 1;
                ensure!((extent.first, extent.committed, extent.last) == (0, end, end), "{extent:?}");
                Ok(())
            })
            .await?;
            let store = probe.peek(&[("orders-0", Peek::AnyChunk(model.next_offset - 1))]).await?[0]?;
            assert_eq!(store.map(|chunk| chunk.last), Some(model.next_offset - 1), "step {step}");
        }

        let stored = probe.offsets(&[("ours", "orders-0")]).await?[0]?;
        assert_eq!(stored, model.stored.get("ours").copied(), "step {step}");
        let next = stored.map_or(0, |stored| stored + 1);
        let peeked = probe.peek(&[("orders-0", Peek::Offset(next)), ("orders-0", Peek::Last)]).await?;
        match (model.messages.iter().find(|(offset, _)| *offset >= next), peeked[0]?) {
            (None, None) => times_caught_up += 1,
            (Some((offset, span)), Some(chunk)) => {
                assert_eq!(chunk.first.max(next), *offset, "step {step}");
                assert!(span.contains(&chunk.written_at.as_millisecond()), "step {step}: {chunk:?}");
            }
            (expected, found) => panic!("step {step}: {expected:?} is not {found:?}"),
        }
        let last = peeked[1]?.map(|chunk| chunk.last);
        assert_eq!(last, model.messages.last().map(|(offset, _)| *offset), "step {step}");
    }
    assert!((5..55).contains(&times_caught_up), "{times_caught_up}");
    probe.close().await;
    Ok(client.close().await?)
}

async fn a_probe_says_why_it_cannot_ask(t: &Scene) -> Result<()> {
    t.bare_orders(json!({"partitions": 2})).await?;
    let (lab, vhost) = (&t.lab.broker, &t.broker.vhost);
    let at = |scheme: &str, port: u16| json!({"streamUri": format!("rabbitmq-stream{scheme}://{}:{port}", lab.host)});
    secret(t, "probe", &lab.url(), "guest", "guest").await?;
    let failure = async |keys, vhost| {
        anyhow::Ok(Probe::connect(&broker_of(t, "probe", keys).await?, vhost).await.err())
    };
    let authority = std::fs::read_to_string(lab.authority())?;
    assert_eq!(
        failure(merged(at("+tls", lab.stream_tls_port), &json!({"ca.crt": authority})), vhost).await?,
        None
    );
    assert_eq!(failure(at("+tls", lab.management_port), vhost).await?, Some(Error::Tls(TlsFault::NotTls)));
    for port in [lab.amqp_port, lab.management_port, lab.stream_tls_port] {
        let found = failure(at("", port), vhost).await?;
        assert!(
            matches!(found, Some(Error::HugeFrame(_) | Error::Closed | Error::TimedOut(_))),
            "{port}: {found:?}"
        );
    }
    assert_holds(failure(at("", 1), vhost).await?.unwrap().to_string(), "Connection refused");
    assert_holds(
        failure(json!({"streamUri": "rabbit:5552"}), vhost).await?.unwrap().to_string(),
        "/probe is not a stream URI",
    );
    assert_eq!(failure(at("", lab.stream_port), "no such vhost").await?, Some(Error::VhostRefused));
    assert_eq!(failure(json!({"password": "wrong"}), vhost).await?, Some(Error::Unauthorized));

    as_user(t, "monitoring", "^orders-[09]$").await?;
    let (broker, streams) = (broker_of(t, "user", json!({})).await?, ["orders-1", "orders-9", "orders-0"]);
    let mut probe = Probe::connect(&broker, vhost).await?;
    let peeks = streams.map(|stream| (stream, Peek::Offset(0)));
    assert_eq!(probe.peek(&peeks).await?, [Err(Refusal::Forbidden), Err(Refusal::Missing), Ok(None)]);
    assert_eq!(
        probe.offsets(&streams.map(|stream| ("ours", stream))).await?,
        [Err(Refusal::Forbidden), Err(Refusal::Missing), Ok(None)]
    );
    Ok(())
}

async fn a_probe_counts_as_no_reader(t: &Scene) -> Result<()> {
    t.bare_orders(json!({"partitions": 1})).await?;
    t.running("app", json!({"consumerName": "ours"})).await?;
    // A real peek is too short to be listed for certain, so this one bears its mark and stays.
    let properties =
        [("name", "ours"), ("weir.dev/probe", "true")].map(|(key, value)| (key.to_owned(), value.to_owned()));
    let builder = messages::connect(&t.broker).await?.consumer().offset(OffsetSpecification::First);
    let _probe = builder.properties(properties.into()).build("orders-0").await?;
    let _reader = subscribe(&t.broker, "orders-0", "ours").await?;
    eventually("both to be listed", async || {
        (items(&t.broker.get(&["stream", "consumers", "%"]).await?).len() == 2).then_some(()).context("fewer")
    })
    .await?;
    t.says(CONSUMER, "app", "Consuming=True/AllPartitionsRead", "").await.map(drop)
}
