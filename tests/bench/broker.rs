//! Making a super stream, beside the broker's own call.

use anyhow::Result;
use serde_json::json;
use weir_lab::{api::STREAM, messages, scene::Scene};

use crate::{
    bench::Bench,
    figures::{Rounds, timed},
    pods::{Progress, is_ready_now},
};

pub(crate) async fn run(bench: &Bench) -> Result<()> {
    bench.restart_controller().await?;
    let mut rounds = Rounds::default();
    for round in 0..5 {
        let ours = Scene::new(&bench.lab, &format!("partitions-{round}")).await?;
        ours.stream("warm", json!({"partitions": 1})).await?;
        ours.ready(STREAM, "warm").await?;
        let mut progress = Progress::of(&ours, STREAM);
        let weir = timed(async {
            ours.stream("orders", json!({"partitions": 200})).await?;
            progress.until(|stream| stream["status"]["partitionCount"] == 200 && is_ready_now(stream)).await
        });
        let weir = weir.await?;
        ours.clear().await?;

        let theirs = Scene::new(&bench.lab, &format!("own-call-{round}")).await?;
        let broker = messages::connect(&theirs.broker).await?;
        rounds.push(
            weir,
            timed(async { Ok(broker.stream_creator().create_super_stream("orders", 200, None).await?) })
                .await?,
        );
        theirs.clear().await?;
    }
    rounds.report("200 partitions", "s");
    Ok(())
}
