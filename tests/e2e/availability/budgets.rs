//! Budgets, under the real disruption controller.

use futures::StreamExt;

use super::common::{balanced, pool, scale};
use crate::{monitoring::common::mute, support::prelude::*};

cases! {
    Shared: [
        #[slow] a_drain_finishes_and_takes_one_pod_of_each_consumer_at_a_time,
        it_allows_the_evictions_that_a_deployments_would,
        it_follows_growth_and_scaling_and_goes_when_not_wanted,
    ],
    Alone: [#[slow] #[real] a_budget_that_misses_a_pods_going_counts_its_successor_as_evicted],
}

/// The evictions that a budget allows, once it has counted this many healthy pods.
async fn allowed(t: &Scene, name: &str, healthy: usize) -> Result<Value> {
    Ok(t.when(BUDGET, name, |it| it["status"]["currentHealthy"] == healthy).await?["status"]["disruptionsAllowed"].take())
}

async fn min_available_becomes(t: &Scene, name: &str, count: usize) -> Result<()> {
    t.when(BUDGET, name, |it| it["spec"]["minAvailable"] == count).await.map(drop)
}

async fn a_drain_finishes_and_takes_one_pod_of_each_consumer_at_a_time(t: &Scene) -> Result<()> {
    let on_pool = pool(t, "drain", 1).await?;
    let cordon = async |is_cordoned: bool| {
        let patch = json!({"spec": {"unschedulable": is_cordoned}});
        let api = t.api.cluster();
        tokio::try_join!(
            api.patch(NODE, "sim-drain-b1", patch.clone()),
            api.patch(NODE, "sim-drain-c1", patch)
        )
    };
    cordon(true).await?;
    t.orders(json!({})).await?;
    let sizes = [("fixed", 3), ("balanced", 2), ("single", 1), ("crashing", 2)];
    for (name, size) in sizes {
        t.running(
            name,
            if name == "fixed" { on_pool.clone() } else { merged(on_pool.clone(), &balanced(size)) },
        )
        .await?;
        assert_eq!(allowed(t, name, size).await?, 1);
    }
    for pod in ["crashing-0", "crashing-1"] {
        t.set_state(pod, "crashing").await?;
    }
    assert_eq!(allowed(t, "crashing", 0).await?, 0);
    cordon(false).await?;

    let one_at_a_time = async {
        let (mut events, mut pods) = (t.api.watch(POD).boxed(), Pods::new());
        while let Some((pod, is_gone)) = events.next().await {
            let was_ready = pods.remove(uid(&pod)).as_ref().is_some_and(is_ready);
            let (consumer, size) =
                sizes.into_iter().find(|(consumer, _)| name(&pod).starts_with(consumer)).unwrap();
            let others_ready =
                pods.values().filter(|other| name(other).starts_with(consumer) && is_ready(other)).count();
            ensure!(
                !was_ready || is_ready(&pod) || others_ready + 1 >= size,
                "{} went with {others_ready} others Ready",
                name(&pod)
            );
            pods.extend((!is_gone).then(|| (uid(&pod).to_owned(), pod)));
        }
        Ok(String::new())
    };
    let mut drain = kubectl(["drain", "sim-drain-a1", "--timeout=120s"]);
    let drained = tokio::select! {
        drained = drain.run() => drained?,
        broken = one_at_a_time => broken?,
    };
    assert_eq!(drained.matches(" evicted\n").count(), 8, "{drained}");
    for (name, _) in sizes {
        assert!(t.settled(name).await?.values().all(|pod| pod["spec"]["nodeName"] != "sim-drain-a1"));
    }
    Ok(())
}

/// Kubernetes' own limit, which docs/consumers.md states. The lab's simulated pods wait, so as not to meet it by chance.
async fn a_budget_that_misses_a_pods_going_counts_its_successor_as_evicted(t: &Scene) -> Result<()> {
    t.orders(json!({"partitions": 3})).await?;
    let (real, simulated) = (t.running("real", mute(t)).await?, t.running("simulated", json!({})).await?);
    for name in ["real", "simulated"] {
        assert_eq!(allowed(t, name, 3).await?, 1);
    }
    t.lab.order("kill", "manager").await?;
    let unseen = async {
        ensure!(t.evict("simulated-0").await? && t.evict("real-0").await?);
        t.successor(&real["real-0"]).await
    };
    let unseen = unseen.await;
    t.lab.order("start", "manager").await?;
    unseen?;

    t.successor(&simulated["simulated-0"]).await?;
    assert_eq!(allowed(t, "simulated", 3).await?, 1);
    // An edit shows when the budget has been looked at again.
    t.edit(CONSUMER, "real", json!({"podDisruptionBudget": {"minAvailable": 1}})).await?;
    min_available_becomes(t, "real", 1).await?;
    let status = t.api.get(BUDGET, "real").await?["status"].take();
    assert!(status["currentHealthy"] == 2 && status["disruptedPods"]["real-0"].is_string(), "{status}");
    Ok(())
}

async fn it_allows_the_evictions_that_a_deployments_would(t: &Scene) -> Result<()> {
    t.orders(json!({"partitions": 7})).await?;
    t.running("fixed", json!({})).await?;
    t.running("balanced", balanced(7)).await?;
    let (labels, selector) = (json!({"labels": {"app": "peer"}}), json!({"matchLabels": {"app": "peer"}}));
    let peer = json!({"replicas": 7, "selector": selector, "template": {"metadata": labels, "spec": simulated("app:1")}});
    t.api.create(DEPLOYMENT, "peer", json!({"spec": peer})).await?;
    t.api.create(BUDGET, "peer", json!({"spec": {"selector": selector, "minAvailable": 0}})).await?;

    for amount in [json!(0), json!(2), json!(9), json!("1%"), json!("30%"), json!("50%"), json!("100%")] {
        for (field, other) in [("minAvailable", "maxUnavailable"), ("maxUnavailable", "minAvailable")] {
            let budget = json!({field: amount, other: null});
            t.edit(BUDGET, "peer", budget.clone()).await?;
            let expected = allowed(t, "peer", 7).await?;
            for name in ["fixed", "balanced"] {
                t.edit(CONSUMER, name, json!({"podDisruptionBudget": budget})).await?;
            }
            for name in ["fixed", "balanced"] {
                let desired = t.api.get(BUDGET, "peer").await?["status"]["desiredHealthy"].as_u64().unwrap();
                min_available_becomes(t, name, desired as usize).await?;
                assert_eq!(allowed(t, name, 7).await?, expected, "{budget}");
            }
        }
    }
    Ok(())
}

async fn it_follows_growth_and_scaling_and_goes_when_not_wanted(t: &Scene) -> Result<()> {
    t.orders(json!({})).await?;
    t.running("fixed", json!({})).await?;
    min_available_becomes(t, "fixed", 2).await?;
    t.edit(STREAM, "orders", json!({"partitions": 5})).await?;
    min_available_becomes(t, "fixed", 4).await?;

    t.running("app", merged(balanced(2), &json!({"podDisruptionBudget": {"minAvailable": "100%"}}))).await?;
    for replicas in [5, 1] {
        scale(t, "app", replicas).await?;
        min_available_becomes(t, "app", replicas).await?;
    }
    assert!(!t.evict(t.pods("app").await?.keys().next().unwrap()).await?);

    t.edit(CONSUMER, "app", json!({"podDisruptionBudget": {"enabled": false}})).await?;
    t.gone(BUDGET, "app").await?;
    t.api.delete(CONSUMER, "fixed").await?;
    t.gone(BUDGET, "fixed").await?;
    t.pods_when("fixed", Pods::is_empty).await.map(drop)
}
