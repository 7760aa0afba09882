//! `rollout`: follows a release, or steers it.

mod stage;
mod steer;
mod undo;

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use jiff::Timestamp;
use stage::Stage;
use weir_shared::consumer::SuperStreamConsumer;

use crate::{
    cli::{Named, RolloutCommand},
    cluster::{Cluster, explain},
    text::{paragraph, print},
};

const POLL_INTERVAL: Duration = Duration::from_millis(500);

pub(crate) async fn run(cluster: &Cluster, command: &RolloutCommand) -> Result<()> {
    use RolloutCommand::{Pause, Promote, Restart, Resume, Status, Undo};
    let (Status { consumer: named, .. }
    | Restart(named)
    | Pause(named)
    | Resume(named)
    | Promote(named)
    | Undo(named)) = command;
    let Named { name } = named;
    let (consumer, status) = cluster.consumer(name).await?;
    let edit = match command {
        Status { timeout, .. } => return follow(cluster, name, *timeout).await,
        Undo(_) => return undo::run(cluster, name, &consumer).await,
        Restart(_) => steer::restart(name, &consumer.spec, Timestamp::now())?,
        Pause(_) => steer::pause(name, &consumer.spec)?,
        Resume(_) => steer::resume(name),
        Promote(_) => steer::promote(name, &consumer.spec, &status, consumer.metadata.generation)?,
    };
    let patched = cluster.patch::<SuperStreamConsumer>(name, &edit.patch).await.map_err(explain)?;
    let is_pruned = matches!(command, Pause(_)) && !steer::is_paused(&patched.spec);
    ensure!(!is_pruned, "the cluster's Weir cannot pause a release: upgrade it");
    Ok(print(&paragraph(&edit.outcome, 0))?)
}

async fn follow(cluster: &Cluster, name: &str, timeout: Option<Duration>) -> Result<()> {
    let (began, mut shown) = (Instant::now(), String::new());
    loop {
        let (consumer, status) = cluster.consumer(name).await?;
        match Stage::of(&status, consumer.metadata.generation) {
            Stage::Ended(message) => return Ok(print(&paragraph(&message, 0))?),
            Stage::Stalled(message) => bail!("{message}"),
            Stage::UnderWay(message) if message == shown => {}
            Stage::UnderWay(message) => {
                print(&paragraph(&message, 0))?;
                shown = message;
            }
        }
        ensure!(
            timeout.is_none_or(|it| began.elapsed() < it),
            "the release has not ended within --timeout, and carries on"
        );
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}
