//! The faults in which the partitions double, while some consumers are behind on the parents.

use anyhow::Result;
use serde_json::{Value, json};

use crate::{
    consumer::{FIXED, Habit, KEYED, SPREAD},
    stage::{RECOVERY_TIMEOUT, Stage},
};
use weir_lab::{
    api::{CONSUMER, POD, STREAM, items},
    wait::within,
};

const HELD: &str = "Reconciling=True/WaitingForParent";

/// Only the barriers keep the order of the two that are suspended, and the node that led their parent cannot be
/// believed. No barrier holds a Balanced consumer, so those are drained first.
pub(crate) async fn ordered_without_the_leader(stage: &Stage) -> Result<()> {
    let (t, behind) = (&stage.t, [stage.the(FIXED)?.name(), stage.the(KEYED)?.name()]);
    for name in &behind {
        t.edit(CONSUMER, name, json!({"suspendedRoutingKeys": ["0"]})).await?;
        t.gone(POD, &format!("{name}-0")).await?;
    }
    stage.flowing().await?;

    let stopped_producer = stage.flow.hold().await;
    stage.caught_up(|role| role.is_balanced).await?;
    let count = double(stage, "Ordered").await?;
    drop(stopped_producer);
    let record_barriers = async {
        t.annotate(STREAM, "orders", "weir.dev/producers-restarted", Some(&count.to_string())).await?;
        // After an outage, the broker may list the publisher of a failed batch for minutes, and Weir waits for that to go.
        for name in &behind {
            within(RECOVERY_TIMEOUT, "the barriers", async || t.says(CONSUMER, name, HELD, "").await).await?;
        }
        Ok(())
    };
    stage.without_the_leader(record_barriers).await?;
    stage.flowing().await?;
    for name in &behind {
        t.edit(CONSUMER, name, json!({"suspendedRoutingKeys": null})).await?;
    }
    have_new_pods(stage).await
}

/// Two consumers' handlers are down. Weir must keep the order of the PerPartition one, and say that it cannot for the other.
pub(crate) async fn auto(stage: &Stage) -> Result<()> {
    let (t, keyed, spread) = (&stage.t, stage.the(KEYED)?, stage.the(SPREAD)?);
    let grow = async {
        for consumer in [keyed, spread] {
            let are_all_behind = |it: &Value| {
                let partitions = items(&it["status"]["partitions"]);
                !partitions.is_empty() && partitions.iter().all(|it| it["state"] == "NotMoving")
            };
            t.when(CONSUMER, &consumer.name(), are_all_behind).await?;
        }
        let stopped_producer = stage.flow.hold().await;
        let count = double(stage, "Auto").await?;
        drop(stopped_producer);
        t.says(CONSUMER, &keyed.name(), HELD, "").await?;
        t.says(CONSUMER, &spread.name(), "BacklogAtRisk=True/OrderNotKept", "").await?;
        let added = (count / 2..count).map(|index| format!("orders-{index}"));
        spread.partitions_out_of_order.borrow_mut().extend(added);
        stage.flowing().await
    };
    keyed.with_habit(Habit::Fail, "", spread.with_habit(Habit::Fail, "", grow)).await?;
    have_new_pods(stage).await
}

/// Gives the new count, once the broker has it.
async fn double(stage: &Stage, growth: &str) -> Result<usize> {
    let count = 2 * stage.partitions.get();
    stage.t.edit(STREAM, "orders", json!({"partitions": count, "growth": growth})).await?;
    stage.t.when(STREAM, "orders", |it| it["status"]["partitionCount"] == count).await?;
    stage.partitions.set(count);
    Ok(count)
}

async fn have_new_pods(stage: &Stage) -> Result<()> {
    for consumer in stage.those(|role| !role.is_balanced) {
        let has_all = |it: &Value| it["status"]["desiredReplicas"] == stage.partitions.get();
        stage.t.when_within(RECOVERY_TIMEOUT, CONSUMER, &consumer.name(), has_all).await?;
    }
    Ok(())
}
