//! Messages a second, behind a backlog.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use axum::{
    body::{Body, Bytes},
    http::{HeaderMap, Request, StatusCode, header::HOST},
};
use futures::future::try_join_all;
use hyper_util::rt::TokioIo;
use serde_json::json;
use tokio::{net::TcpStream, time::sleep};
use weir_lab::{process_facts::processor_time, programs::Program, scene::Scene};

use super::{
    handler::{Handler, body},
    readers::{KEYS, MESSAGE_BYTES, Reader, fill, keyed},
};
use crate::{bench::Bench, figures::Rounds};

const BACKLOG: usize = 1_000_000;
const ROUNDS: usize = 5;
/// By then the JVM has compiled its hot code.
const WARM_AFTER: usize = 100_000;
const SPAN: Duration = Duration::from_secs(4);
const IN_FLIGHT: u32 = 64;

#[derive(Clone, Copy)]
struct Pace {
    per_second: f64,
    micros_each: f64,
}

pub(super) async fn run(bench: &Bench) -> Result<()> {
    bench.restart_controller().await?;
    let t = &Scene::new(&bench.lab, "delivery").await?;
    t.orders(json!({"partitions": 1})).await?;
    fill(t, "orders-0", 0..BACKLOG, MESSAGE_BYTES).await?;
    many_in_flight(t).await?;
    one_at_a_time(t).await?;
    slow_handler(t).await?;
    t.clear().await
}

async fn one_at_a_time(t: &Scene) -> Result<()> {
    let mut rounds =
        [Program::JavaClient, Program::GoClient].map(|peer| (peer, Rounds::default(), Rounds::default()));
    for _ in 0..ROUNDS {
        let handler = Handler::fast()?;
        let weir = pace(&handler, Reader::sidecar(t, &handler, 1, &json!({}))?, WARM_AFTER).await?;
        for (client, speeds, costs) in &mut rounds {
            let handler = Handler::fast()?;
            let peer = pace(&handler, Reader::peer(t, &handler, *client)?, WARM_AFTER).await?;
            speeds.push(weir.per_second, peer.per_second);
            costs.push(weir.micros_each, peer.micros_each);
        }
    }
    for (client, speeds, costs) in rounds {
        speeds.report(&format!("One at a time, against the {}", client.name()), "a second");
        costs.report("The processor's time for each", "µs");
    }
    Ok(())
}

async fn many_in_flight(t: &Scene) -> Result<()> {
    let (mut against_bare, mut against_alike) = (Rounds::default(), Rounds::default());
    // It scatters more than the other rows, as the sidecar, the handler and the broker have two cores between them.
    for _ in 0..2 * ROUNDS + 1 {
        let handler = Handler::fast()?;
        let weir = pace(&handler, Reader::sidecar(t, &handler, 1, &keyed(IN_FLIGHT))?, WARM_AFTER).await?;
        let only_host = HeaderMap::from_iter([(HOST, "127.0.0.1".try_into()?)]);
        for (rounds, headers) in
            [(&mut against_bare, only_host), (&mut against_alike, handler.first_headers())]
        {
            let handler = Handler::fast()?;
            let load = try_join_all((0..IN_FLIGHT).map(|_| generate_load(handler.port, &headers)));
            let peer = tokio::select! {
                failed = load => return failed.map(drop),
                peer = measure(&handler, std::process::id(), WARM_AFTER) => peer?,
            };
            rounds.push(weir.per_second, peer.per_second);
        }
    }
    against_bare.report("64 in flight, against a load generator that sends only the body", "a second");
    against_alike.report("The same, against one that sends the sidecar's headers too", "a second");
    Ok(())
}

async fn generate_load(port: u16, headers: &HeaderMap) -> Result<()> {
    let socket = TcpStream::connect(("127.0.0.1", port)).await?;
    socket.set_nodelay(true)?;
    let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(socket)).await?;
    tokio::spawn(connection);
    let body = Bytes::from(body(0, MESSAGE_BYTES));
    loop {
        sender.ready().await?;
        let mut request = Request::post("/").body(Body::from(body.clone()))?;
        request.headers_mut().clone_from(headers);
        sender.send_request(request).await?;
    }
}

async fn slow_handler(t: &Scene) -> Result<()> {
    let mut rounds = Rounds::default();
    for _ in 0..3 {
        let at = async |concurrency| {
            let handler = Handler::start(Duration::from_millis(50), StatusCode::NO_CONTENT)?;
            let reader = Reader::sidecar(t, &handler, 1, &keyed(concurrency))?;
            let (pace, mut latest) =
                (pace(&handler, reader, 40 * concurrency as usize).await?, HashMap::new());
            for (number, _) in handler.arrivals() {
                ensure!(
                    latest.insert(number % KEYS, number) == number.checked_sub(KEYS),
                    "{number} is out of order"
                );
            }
            Ok(pace.per_second)
        };
        rounds.push(at(16).await?, at(1).await?);
    }
    rounds.report("A handler of 50 ms at a concurrency of 16, against 1, each key in order", "a second");
    Ok(())
}

async fn pace(handler: &Handler, reader: Reader, warm_after: usize) -> Result<Pace> {
    let pace = measure(handler, reader.pid()?, warm_after).await?;
    ensure!(handler.count() < BACKLOG, "the backlog has run out");
    Ok(pace)
}

async fn measure(handler: &Handler, pid: u32, warm_after: usize) -> Result<Pace> {
    handler.has_answered(warm_after).await?;
    let (began, before, ran) = (Instant::now(), handler.count(), processor_time(pid)?);
    sleep(SPAN).await;
    let count = (handler.count() - before) as f64;
    Ok(Pace {
        per_second: count / began.elapsed().as_secs_f64(),
        micros_each: (processor_time(pid)? - ran) * 1e6 / count,
    })
}
