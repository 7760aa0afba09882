//! The sidecar's peak memory, at rest and behind a backlog.

use std::time::Duration;

use anyhow::Result;
use axum::http::StatusCode;
use serde_json::json;
use weir_lab::{process_facts::memory, scene::Scene};

use super::{
    handler::Handler,
    readers::{Reader, fill, keyed},
};
use crate::bench::Bench;

const MESSAGE_BYTES: usize = 1000;
/// They make 1 GB.
const MESSAGES: usize = 1_000_000;

pub(crate) async fn run(bench: &Bench) -> Result<()> {
    bench.restart_controller().await?;
    for partitions in [1, 100] {
        let t = &Scene::new(&bench.lab, &format!("memory-{partitions}")).await?;
        t.orders(json!({"partitions": partitions})).await?;
        let (mut published, fast) = (0, Handler::fast()?);
        for total in [partitions, MESSAGES, 10 * MESSAGES] {
            for index in 0..partitions {
                fill(
                    t,
                    &format!("orders-{index}"),
                    published / partitions..total / partitions,
                    MESSAGE_BYTES,
                )
                .await?;
            }
            if published == 0 {
                let idle = peak(t, &fast, partitions, 1, total).await?;
                println!("The sidecar's memory, idle on {partitions}: {idle:.1} MiB");
            } else {
                behind_backlog(t, partitions, total / MESSAGES).await?;
            }
            published = total;
        }
        t.clear().await?;
    }
    Ok(())
}

async fn behind_backlog(t: &Scene, partitions: usize, gigabytes: usize) -> Result<()> {
    for concurrency in [1, 16] {
        // Once each partition has been slowed, its window is full.
        let failing = Handler::start(Duration::ZERO, StatusCode::INTERNAL_SERVER_ERROR)?;
        let stuck = peak(t, &failing, partitions, concurrency, 20 * partitions).await?;
        let working = peak(t, &Handler::fast()?, partitions, concurrency, MESSAGES / 4).await?;
        println!(
            "Behind {gigabytes} GB on {partitions}, at a concurrency of {concurrency}: {stuck:.1} MiB while all fail, \
             and {working:.1} at full speed"
        );
    }
    Ok(())
}

async fn peak(
    t: &Scene,
    handler: &Handler,
    partitions: usize,
    concurrency: u32,
    requests: usize,
) -> Result<f64> {
    let reader = Reader::sidecar(t, handler, partitions, &keyed(concurrency))?;
    handler.has_answered(requests).await?;
    memory(reader.pid()?, "VmHWM")
}
