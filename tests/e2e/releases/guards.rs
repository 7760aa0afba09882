//! Canaries, pauses and rollbacks, on the simulated nodes.

use std::{cell::Cell, time::Instant};

use crate::{
    consumers::common::{images, renewed, watched},
    support::{
        controller::{Controller, dying_after_each_write, through_proxy},
        prelude::*,
        proxy::Mode,
        user::User,
    },
};

cases! {
    Shared: [
        a_canary_holds_through_accidents_until_it_is_promoted,
        a_timed_canary_keeps_its_groups_turn,
        a_canary_that_names_no_pod_moves_nothing,
        #[slow] helm_waits_for_a_canary_until_its_timeout,
        the_plugin_pauses_restarts_and_follows_a_release,
    ],
    OwnController: [
        #[slow] killed_after_each_write_a_canary_holds_and_a_rollback_ends,
        changed_contents_restart_the_pods_even_while_a_release_is_paused,
        a_transient_error_in_reading_restart_on_rolls_no_new_consumer,
    ],
}

const HOLDING: &str = "Reconciling=True/CanaryHolding";

fn strategy(fields: Value) -> Value {
    json!({"updateStrategy": fields})
}

async fn a_canary_holds_through_accidents_until_it_is_promoted(t: &Scene) -> Result<()> {
    t.orders(json!({"routingKeys": ["eu", "us"]})).await?;
    let user = User::with_role(t, "edit").await?;
    t.running("app", strategy(json!({"canary": {"routingKeys": ["us"]}}))).await?;
    t.set_image("app", "app:2").await?;
    t.says(CONSUMER, "app", HOLDING, "the canary app-1 is available").await?;
    assert_eq!(image(&t.successor(&t.delete_pod("app-0").await?).await?), "app:1");
    t.edit(STREAM, "orders", json!({"routingKeys": ["eu", "us", "apac"]})).await?;
    t.pods_when("app", |pods| pods.len() == 3).await?;
    for (suspend, count) in [(true, 0), (false, 3)] {
        t.edit(CONSUMER, "app", json!({"suspend": suspend})).await?;
        t.pods_when("app", |pods| pods.len() == count).await?;
    }
    t.says(CONSUMER, "app", HOLDING, "1 of 3 pods are updated: the canary app-1").await?;
    assert_eq!(images(&t.pods("app").await?), ["app:1", "app:2", "app:1"]);

    assert_holds(user.weir("rollout promote app").run().await?, "is promoted");
    assert_holds(user.weir("rollout status app").run().await?, "3 of 3 pods are updated");
    assert_eq!(images(&t.settled("app").await?), ["app:2"; 3]);
    t.announces("app", "Normal/Promoted", "").await?;
    // The annotation stays, and names a release that is over.
    t.set_image("app", "app:3").await?;
    t.says(CONSUMER, "app", HOLDING, "1 of 3 pods are updated").await.map(drop)
}

async fn a_timed_canary_keeps_its_groups_turn(t: &Scene) -> Result<()> {
    t.orders(json!({})).await?;
    for name in ["app", "other"] {
        let spec =
            json!({"assignment": "Balanced", "replicas": 3, "updateStrategy": {"canary": {"pods": 1}}});
        watched(t, name, 1, spec).await?;
        t.annotate(CONSUMER, name, "update-sync-group", Some("g")).await?;
    }
    t.set_image("app", "app:2").await?;
    t.says(CONSUMER, "app", HOLDING, "1 of 3").await?;
    t.edit(CONSUMER, "other", strategy(json!({"canary": {"holdSeconds": 5}}))).await?;
    t.set_image("other", "app:2").await?;
    t.when(CONSUMER, "other", |it| text(condition(it, "Reconciling"), "/message").contains("update group"))
        .await?;
    assert_eq!(images(&t.pods("other").await?), ["app:1"; 3]);

    let began = Instant::now();
    t.edit(CONSUMER, "app", strategy(json!({"canary": null}))).await?;
    assert_eq!(images(&t.settled("other").await?), ["app:2"; 3]);
    assert!(began.elapsed().as_secs() >= 4, "{:?}", began.elapsed());
    Ok(())
}

async fn a_canary_that_names_no_pod_moves_nothing(t: &Scene) -> Result<()> {
    t.orders(json!({"routingKeys": ["eu", "us"]})).await?;
    let before = t.running("app", strategy(json!({"canary": {"routingKeys": ["ue"]}}))).await?;
    t.says(CONSUMER, "app", "Ready=True/PodsReady", "ue matches no partition").await?;
    t.set_image("app", "app:2").await?;
    t.says(CONSUMER, "app", HOLDING, "no pod is moved, as the canary ue has none").await?;
    assert_eq!(t.pods("app").await?, before);
    Ok(())
}

async fn helm_waits_for_a_canary_until_its_timeout(t: &Scene) -> Result<()> {
    t.orders(json!({"partitions": 2})).await?;
    let chart = tempfile::tempdir()?;
    let spec = json!({
        "superStreamReference": {"name": "orders"},
        "consumerPodSpec": {"default": simulated("app:{{ .Values.version }}")},
        "updateStrategy": {"canary": {"pods": 1}, "minReadySeconds": 0},
    });
    std::fs::create_dir(chart.path().join("templates"))?;
    std::fs::write(
        chart.path().join("templates/app.yaml"),
        CONSUMER.named("app", json!({"spec": spec})).to_string(),
    )?;
    std::fs::write(chart.path().join("Chart.yaml"), "{apiVersion: v2, name: app, version: 1.0.0}")?;
    let helm = |flags: &str| {
        let line =
            format!("upgrade --install app {} --wait -n {} {flags}", chart.path().display(), t.namespace());
        command("helm", line.split(' '))
    };
    helm("--set version=1").run().await?;
    let upgraded = helm("--set version=2 --timeout 10s").attempt("").await?;
    assert!(upgraded.code == Some(1) && upgraded.stderr.contains("InProgress"), "{upgraded:?}");
    t.says(CONSUMER, "app", HOLDING, "1 of 2 pods are updated").await.map(drop)
}

async fn the_plugin_pauses_restarts_and_follows_a_release(t: &Scene) -> Result<()> {
    t.orders(json!({})).await?;
    let (before, user) = (watched(t, "app", 1, json!({})).await?, User::with_role(t, "edit").await?);
    let fails_with = async |words: &str, complaint: &str| {
        let output = user.weir(words).attempt("").await?;
        ensure!(output.code == Some(1) && output.stderr.contains(complaint), "{output:?}");
        Ok(())
    };
    user.weir("rollout pause app").run().await?;
    t.set_image("app", "app:2").await?;
    t.says(CONSUMER, "app", "Reconciling=True/Paused", "0 of 3 pods are updated").await?;
    fails_with("rollout status app --timeout 1s", "has not ended within --timeout").await?;
    fails_with("rollout status app", "waits for a person. Paused").await?;
    fails_with("rollout restart app", "is paused").await?;
    fails_with("rollout promote app", "has no canary").await?;
    assert_eq!(t.pods("app").await?, before);

    user.weir("rollout resume app").run().await?;
    user.weir("rollout status app").run().await?;
    let released = t.pods("app").await?;
    assert_eq!(images(&released), ["app:2"; 3]);
    user.weir("rollout restart app").run().await?;
    user.weir("rollout status app").run().await?;
    assert_eq!(renewed(&released, &t.pods("app").await?).len(), 3);

    t.edit(CONSUMER, "app", strategy(json!({"progressDeadlineSeconds": 2, "onFailure": "Rollback"}))).await?;
    t.set_image("app", "crashing:3").await?;
    fails_with("rollout status app", "RolledBack").await
}

async fn killed_after_each_write_a_canary_holds_and_a_rollback_ends(t: &Scene) -> Result<()> {
    let deaths = Cell::new(0);
    let story = async {
        t.orders(json!({"partitions": 2})).await?;
        watched(t, "app", 1, strategy(json!({"canary": {"pods": 1}, "onFailure": "Rollback"}))).await?;
        t.set_image("app", "app:2").await?;
        let held = t.says(CONSUMER, "app", HOLDING, "1 of 2").await?;
        assert_eq!(images(&t.pods("app").await?), ["app:2", "app:1"]);
        t.annotate(CONSUMER, "app", "weir.dev/promote", Some(text(&held, "/status/updateProgress/release")))
            .await?;
        let before = t.settled("app").await?;

        t.set_image("app", "crashing:3").await?;
        t.says(CONSUMER, "app", "Reconciling=True/Updating", "CrashLoopBackOff").await?;
        t.edit(CONSUMER, "app", strategy(json!({"progressDeadlineSeconds": 1}))).await?;
        let failed = t.says(CONSUMER, "app", "Stalled=True/RolledBack", "every pod is back").await?;
        assert_holds(text(condition(&failed, "Stalled"), "/message"), "CrashLoopBackOff");
        assert_eq!(failed["spec"]["consumerPodSpec"]["default"]["containers"][0]["image"], "crashing:3");
        let after = t.pods("app").await?;
        assert_eq!((images(&after), renewed(&before, &after)), (vec!["app:2"; 2], vec!["app-0"]));
        Ok(())
    };
    dying_after_each_write(t, &Fuse::default(), &deaths, story).await?;
    assert!(deaths.get() >= 20, "{}", deaths.get());
    Ok(())
}

async fn a_transient_error_in_reading_restart_on_rolls_no_new_consumer(t: &Scene) -> Result<()> {
    let (proxy, kubeconfig) = through_proxy(t, None).await?;
    let _controller = Controller::start_with(t, |command| command.env("KUBECONFIG", kubeconfig.path()))?;
    t.orders(json!({"partitions": 1})).await?;
    t.api.create(CONFIG_MAP, "fees", json!({"data": {"eu": "1"}})).await?;
    proxy.set_for("/configmaps/fees", Mode::Fail);
    t.consumer("app", json!({"restartOn": {"configMaps": ["fees"]}})).await?;
    t.says(CONSUMER, "app", "Ready=False/PodsNotReady", "restartOn cannot read ConfigMap fees").await?;
    let reads = proxy.count("/configmaps/fees");
    eventually("more reads", async || {
        (proxy.count("/configmaps/fees") >= reads + 2).then_some(()).context("fewer")
    })
    .await?;
    assert_eq!(t.pods("app").await?, Pods::new());

    proxy.set(Mode::Pass);
    assert!(t.settled("app").await?["app-0"]["metadata"]["annotations"]["weir.dev/contents"].is_string());
    assert_eq!(
        proxy.calls().iter().filter(|call| call.starts_with("DELETE") && call.contains("/pods/")).count(),
        0
    );
    Ok(())
}

async fn changed_contents_restart_the_pods_even_while_a_release_is_paused(t: &Scene) -> Result<()> {
    let _controller = Controller::start_with(t, |command| command.env("WEIR_CONSUMER_RESYNC", "2s"))?;
    t.orders(json!({"partitions": 2})).await?;
    t.api.create(SECRET, "login", json!({"stringData": {"password": "first"}})).await?;
    t.api.create(CONFIG_MAP, "fees", json!({"data": {"eu": "1"}})).await?;
    let first =
        watched(t, "app", 1, json!({"restartOn": {"secrets": ["login"], "configMaps": ["fees"]}})).await?;
    let all_new = async |old: &Pods| {
        t.pods_when("app", |new| renewed(old, new).len() == 2 && new.values().all(is_ready)).await
    };

    t.api.patch(SECRET, "login", json!({"stringData": {"password": "second"}})).await?;
    let second = all_new(&first).await?;
    t.settled("app").await?;

    t.api.patch(CONFIG_MAP, "fees", json!({"metadata": {"labels": {"only": "metadata"}}})).await?;
    t.api.delete(SECRET, "login").await?;
    t.says(CONSUMER, "app", "Ready=True/PodsReady", "restartOn cannot read Secret login").await?;
    t.announces("app", "Warning/RestartOnUnreadable", "it does not exist").await?;
    assert_eq!(renewed(&second, &t.pods("app").await?), [""; 0]);

    t.edit(CONSUMER, "app", strategy(json!({"paused": true}))).await?;
    t.set_image("app", "app:2").await?;
    t.says(CONSUMER, "app", "Reconciling=True/Paused", "").await?;
    t.api.patch(CONFIG_MAP, "fees", json!({"data": {"eu": "2"}})).await?;
    assert_eq!(images(&all_new(&second).await?), ["app:1"; 2]);

    let reads = t
        .requests()?
        .into_iter()
        .filter(|it| ["secrets", "configmaps"].contains(&text(it, "/objectRef/resource")));
    let verbs = std::collections::BTreeSet::from_iter(reads.map(|it| text(&it, "/verb").to_owned()));
    assert_eq!(Vec::from_iter(verbs), ["get"]);
    Ok(())
}
