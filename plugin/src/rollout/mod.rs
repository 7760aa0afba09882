//! `rollout`: follows a release, or steers it.

mod stage;
mod steer;
mod undo;

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use jiff::Timestamp;
use serde_json::Value;
use stage::Stage;
use weir_shared::{
    condition::{self, ConditionType::Ready},
    consumer::SuperStreamConsumer,
    reason::Reason,
    stream::{SuperStream, SuperStreamStatus},
};

use crate::{
    cli::{Named, RolloutCommand},
    cluster::Cluster,
    error::explain,
    text::{paragraph, print},
    wait::{self, Poll},
};

/// What the last command did, such as creating the stream, may take Weir a moment to see.
const PARKED_AFTER: Duration = Duration::from_secs(3);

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

async fn follow(cluster: &Cluster, name: &str, timeout: Duration) -> Result<()> {
    let (mut shown, mut shown_since) = (None, Instant::now());
    let look = async || {
        let stage = read_stage(cluster, name).await?;
        if shown.as_ref() != Some(&stage) {
            if let Stage::UnderWay(message) = &stage {
                print(&paragraph(message, 0))?;
            }
            (shown, shown_since) = (Some(stage.clone()), Instant::now());
        }
        match stage {
            Stage::Ended(message) => Ok(Poll::Ready(message)),
            Stage::Stalled(message) => bail!("{message}"),
            Stage::Parked(message) if shown_since.elapsed() > PARKED_AFTER => {
                bail!("the release waits for a person. {message}")
            }
            Stage::Parked(message) | Stage::UnderWay(message) => Ok(Poll::Pending(message)),
        }
    };
    match wait::until(timeout, look).await? {
        Poll::Ready(message) => Ok(print(&paragraph(&message, 0))?),
        Poll::Pending(message) => {
            bail!("the release has not ended within --timeout, and carries on. {message}")
        }
    }
}

/// A release that waits for another object is parked if that one is. The user may have no right to read it.
async fn read_stage(cluster: &Cluster, name: &str) -> Result<Stage> {
    let (consumer, status) = cluster.consumer(name).await?;
    let stage = Stage::of(&consumer, &status);
    let holder = status.update_progress.as_ref().and_then(|record| record.turn_holder.as_ref());
    let obstacle = match (&stage, condition::reason(&status.conditions, Ready), holder) {
        (Stage::UnderWay(_), Some(Reason::SuperStreamNotReady), _) => {
            stream_obstacle(cluster, &consumer.spec).await
        }
        (Stage::UnderWay(_), _, Some(holder)) => cluster
            .consumer(holder)
            .await
            .ok()
            .and_then(|(holder, status)| stage::keeps_turn(&holder, &status)),
        _ => None,
    };
    Ok(obstacle.map_or(stage, Stage::Parked))
}

async fn stream_obstacle(cluster: &Cluster, spec: &Value) -> Option<String> {
    let reference = &spec["superStreamReference"];
    let namespace = reference["namespace"].as_str().filter(|it| !it.is_empty()).unwrap_or(&cluster.namespace);
    let name = reference["name"].as_str()?;
    let (stream, status) =
        cluster.within(namespace).read::<SuperStream, SuperStreamStatus>(name, "").await.ok()?;
    if status.observed_generation != stream.metadata.generation {
        return None;
    }
    stage::stream_obstacle(name, &status, Timestamp::now())
}
