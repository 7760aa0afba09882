//! From a publish's confirm to its request.

use std::{
    collections::HashMap,
    mem::ManuallyDrop,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::Result;
use parking_lot::Mutex;
use serde_json::json;
use weir_lab::{programs::Program, scene::Scene};

use super::{
    handler::Handler,
    readers::{MESSAGE_BYTES, Reader, fill, message, producer},
};
use crate::{
    bench::Bench,
    figures::{Rounds, percentile},
};

/// At a thousand a second. The first thousand do not count.
const MESSAGES: usize = 9000;

pub(super) async fn run(bench: &Bench) -> Result<()> {
    let mut rounds = Rounds::default();
    for round in 0..5 {
        let [ours, theirs] = ["weir", "go"].map(|reader| format!("latency-{reader}-{round}"));
        let weir = p99(bench, &ours, |t, handler| Reader::sidecar(t, handler, 1, &json!({}))).await?;
        let peer = p99(bench, &theirs, |t, handler| Reader::peer(t, handler, Program::GoClient)).await?;
        rounds.push(weir, peer);
    }
    rounds.report("From a confirm to its request, p99, against the Go client", "ms");
    Ok(())
}

/// A request that comes before its confirm counts as no wait.
async fn p99(bench: &Bench, name: &str, start: impl Fn(&Scene, &Handler) -> Result<Reader>) -> Result<f64> {
    let (t, handler) = (&Scene::new(&bench.lab, name).await?, Handler::fast()?);
    t.orders(json!({"partitions": 1})).await?;
    fill(t, "orders-0", 0..1, MESSAGE_BYTES).await?;
    let _reader = start(t, &handler)?;
    handler.has_answered(1).await?;

    let (producer, confirmed) = (producer(t, "orders-0").await?, Arc::new(Mutex::new(HashMap::new())));
    let mut ticks = tokio::time::interval(Duration::from_millis(1));
    for number in 1..MESSAGES {
        ticks.tick().await;
        let confirmed = confirmed.clone();
        let note = move |_| {
            confirmed.lock().insert(number, Instant::now());
            async {}
        };
        producer.batch_send(vec![message(number, MESSAGE_BYTES)], note).await?;
    }
    handler.has_answered(MESSAGES).await?;
    ManuallyDrop::into_inner(producer).close().await?;
    t.clear().await?;
    let confirmed = confirmed.lock();
    let wait = |(number, at): (usize, Instant)| {
        Some(at.duration_since(*confirmed.get(&number)?).as_secs_f64() * 1e3)
    };
    Ok(percentile(&Vec::from_iter(handler.arrivals().into_iter().skip(1000).filter_map(wait)), 99))
}
