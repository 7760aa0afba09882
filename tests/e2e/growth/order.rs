//! The order in which real pods handle the messages of 200 customers, while the stream grows from 2 to 4 to 8.

use std::collections::{BTreeSet, HashMap};

use weir_lab::consumed::Consumed;

use super::common::grow;
use crate::support::{prelude::*, user::User};

cases! {
    Shared: [#[slow] #[real] ordered_growth_reorders_no_key, #[slow] #[real] unordered_growth_does],
}

const BATCH: u64 = 600;

async fn ordered_growth_reorders_no_key(t: &Scene) -> Result<()> {
    assert_eq!(reordered_customers(t, "Ordered").await?, BTreeSet::new());
    Ok(())
}

async fn unordered_growth_does(t: &Scene) -> Result<()> {
    let count = reordered_customers(t, "Unordered").await?.len();
    assert!(count >= 50, "only {count} customers were reordered");
    Ok(())
}

async fn reordered_customers(t: &Scene, growth: &str) -> Result<BTreeSet<u64>> {
    let (consumed, user) =
        (Consumed::follow(&t.lab, t.namespace(), "app"), User::with_role(t, "edit").await?);
    t.orders(json!({"partitions": 2, "growth": growth})).await?;
    let program = t.example(&[("WORK_MILLISECONDS", "10"), ("START_AT_NEXT", "true")]);
    t.running("app", program).await?;
    // Each batch has a producer of its own, which reads the partition list anew.
    let publish = async |batch: u64| {
        messages::publish_by_customer(&t.broker, "orders", batch * BATCH..(batch + 1) * BATCH).await
    };
    publish(0).await?;
    consumed.all_of(10).await?;

    // Partition 1 races its children. Partition 0 stays behind its own, however slowly the machine starts their pods.
    t.edit(CONSUMER, "app", json!({"suspendedRoutingKeys": ["0"]})).await?;
    t.gone(POD, "app-0").await?;
    for (partitions, batch) in [(4, 1), (8, 3)] {
        publish(batch).await?;
        grow(t, partitions).await?;
        if growth == "Ordered" {
            let said = user.weir("finish-growth orders").run().await?;
            assert_holds(said, &format!("The growth of orders to {partitions} partitions is finished."));
        }
        publish(batch + 1).await?;
    }
    let running = if growth == "Ordered" { vec![1, 3, 5, 7] } else { Vec::from_iter(1..8) };
    eventually("every partition that is not held to be read", async || {
        let read = BTreeSet::from_iter(consumed.lines()?.into_iter().map(|line| line.partition));
        ensure!(running.iter().all(|number| read.contains(&format!("orders-{number}"))), "{read:?}");
        Ok(())
    })
    .await?;
    assert_eq!(t.pods("app").await?.len(), running.len());

    t.edit(CONSUMER, "app", json!({"suspendedRoutingKeys": null})).await?;
    let (mut latest, mut reordered) = (HashMap::new(), BTreeSet::new());
    for line in consumed.all_of(5 * BATCH).await? {
        let number: u64 = line.body.parse()?;
        if latest.insert(messages::customer(number), number) >= Some(number) {
            reordered.insert(messages::customer(number));
        }
    }
    assert_eq!(latest.len(), 200);
    Ok(reordered)
}
