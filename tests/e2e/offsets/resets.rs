//! OffsetResets, where nothing fails but the request.

use weir_lab::consumed::Consumed;

use super::common::{COMPLETE, backlog, eu_to, idle_consumer, in_seconds, reset, set_slow, stored};
use crate::{
    consumers::common::{counts, images, renewed},
    support::{controller::Controller, prelude::*},
};

cases! {
    Shared: [
        #[real] a_poison_message_is_skipped_and_no_other,
        #[real] balanced_pods_replay_from_a_time,
        a_target_that_cannot_be_met_stops_no_pod,
        a_skip_counts_messages_across_chunks_and_other_names_stores,
        a_time_may_lie_before_the_first_message_or_after_the_last,
        two_resets_run_one_after_the_other,
        a_reset_leaves_a_release_where_it_was,
        a_suspended_consumer_is_reset_and_stays_so,
        a_reset_needs_a_name_that_is_the_consumers_own,
    ],
    OwnController: [
        #[slow] two_hundred_partitions_are_reset_in_a_few_calls,
        a_reset_wakes_a_sleeping_consumer,
    ],
}

async fn a_poison_message_is_skipped_and_no_other(t: &Scene) -> Result<()> {
    let consumed = Consumed::follow(&t.lab, t.namespace(), "app");
    t.orders(json!({"routingKeys": ["eu"]})).await?;
    messages::publish(&t.broker, "orders", 0..100).await?;
    let spec =
        json!({"consumerName": "ours", "consumerPodSpec": {"default": {"terminationGracePeriodSeconds": 1}}});
    t.running("app", merged(t.example(&[("HANG_ON", "51")]), &spec)).await?;
    assert_eq!(consumed.all_of(51).await?[50].offset, 52);

    reset(t, "skip", eu_to(json!({"offset": 54}))).await?;
    kubectl(["wait", "offsetreset/skip", "--for=condition=Complete", "--timeout=120s", "-n", t.namespace()])
        .run()
        .await?;
    t.announces("app", "Normal/OffsetsReset", "OffsetReset skip: moved the stored offset of eu from").await?;
    eventually("the rest", async || {
        let bodies = Vec::from_iter(consumed.lines()?.iter().map(|line| line.body.parse::<u64>().unwrap()));
        ensure!(bodies == Vec::from_iter((0..100).filter(|it| *it != 51)), "{bodies:?}");
        Ok(())
    })
    .await
}

async fn balanced_pods_replay_from_a_time(t: &Scene) -> Result<()> {
    let consumed = Consumed::follow(&t.lab, t.namespace(), "app");
    t.orders(json!({"partitions": 3})).await?;
    messages::publish(&t.broker, "orders", 0..30).await?;
    let pods = t.running("app", merged(t.example(&[]), &json!({"assignment": "Balanced"}))).await?;
    consumed.all_of(30).await?;
    let since = Timestamp::now();
    messages::publish(&t.broker, "orders", 30..60).await?;
    consumed.all_of(60).await?;

    reset(t, "replay", json!({"to": {"timestamp": since}})).await?;
    t.says(RESET, "replay", COMPLETE, "").await?;
    assert_eq!(renewed(&pods, &t.settled("app").await?).len(), 2);
    eventually("the replay", async || {
        let lines = consumed.lines()?;
        let times = |number: u64| lines.iter().filter(|line| line.body == number.to_string()).count();
        ensure!((0..30).all(|it| times(it) == 1) && (30..60).all(|it| times(it) >= 2), "{lines:?}");
        Ok(())
    })
    .await
}

async fn a_target_that_cannot_be_met_stops_no_pod(t: &Scene) -> Result<()> {
    let pods = idle_consumer(t).await?;
    let end = || json!({"to": {"position": "End"}});
    let examples = [
        (
            merged(eu_to(json!({"offset": 54})), &json!({"dryRun": true})),
            "Complete=True/DryRun",
            "would move the stored offset of eu from 41 to 53",
        ),
        (eu_to(json!({"offset": 103})), "Failed=True/BeyondTheEnd", "the last message of orders-eu"),
        (eu_to(json!({"skip": 61})), "Failed=True/BeyondTheEnd", "nothing was stored"),
        (eu_to(json!({"timestamp": in_seconds(3600)})), "Failed=True/BeyondTheEnd", "is in the future"),
        (
            eu_to(json!({"offset": 1})),
            "Failed=True/BeforeFirstOffset",
            "a new consumerName and startFrom: Program",
        ),
        (
            merged(eu_to(json!({"offset": 54})), &json!({"expectedFrom": 40})),
            "Failed=True/OffsetMoved",
            "is 41, and 40 was expected",
        ),
        (
            merged(end(), &json!({"routingKeys": ["ue"]})),
            "Failed=True/PartitionNotFound",
            "the keys are eu, us",
        ),
        (merged(end(), &json!({"expiresAt": in_seconds(-1)})), "Failed=True/Expired", "it expired at"),
        (
            merged(end(), &json!({"consumerReference": {"name": "none"}})),
            "Stalled=True/ConsumerNotFound",
            "none does not exist",
        ),
    ];
    for (index, (spec, condition, words)) in examples.into_iter().enumerate() {
        reset(t, &format!("r{index}"), spec).await?;
        t.says(RESET, &format!("r{index}"), condition, words).await?;
    }
    t.announces("app", "Warning/OffsetResetFailed", "OffsetReset r1, BeyondTheEnd").await?;
    assert_eq!((stored(t, &["eu", "us"]).await?, t.pods("app").await?), (json!([41, 41]), pods));
    assert_eq!(t.api.get(RESET, "r1").await?["spec"]["dryRun"], false);

    let changed = t.api.patch(RESET, "r0", json!({"spec": {"dryRun": false}})).await.unwrap_err();
    assert_holds(format!("{changed:#}"), "cannot change, as a reset runs once");
    Ok(())
}

async fn a_skip_counts_messages_across_chunks_and_other_names_stores(t: &Scene) -> Result<()> {
    t.bare_orders(json!({"routingKeys": ["eu"]})).await?;
    // The messages lie at 0 to 3, 7 to 10 and 14 to 17.
    for round in 0..3 {
        t.publish("orders-eu", 4, 1).await?;
        for name in ["theirs", "others", "ours"] {
            t.store(name, "orders-eu", [1000 + round]).await?;
        }
    }
    t.store("ours", "orders-eu", [2]).await?;
    t.running("app", json!({"consumerName": "ours"})).await?;
    reset(t, "skip", eu_to(json!({"skip": 7}))).await?;
    let status = t.says(RESET, "skip", COMPLETE, "").await?["status"].take();
    assert_eq!(
        status["partitions"],
        json!([{"routingKey": "eu", "from": 2, "to": 15, "messages": 7, "stored": true}])
    );
    assert_eq!(stored(t, &["eu"]).await?, json!([15]));
    Ok(())
}

async fn a_time_may_lie_before_the_first_message_or_after_the_last(t: &Scene) -> Result<()> {
    idle_consumer(t).await?;
    for (name, time, expected) in
        [("early", "2000-01-01T00:00:00Z".to_owned(), 1), ("late", in_seconds(2), 101)]
    {
        reset(t, name, json!({"to": {"timestamp": time}})).await?;
        t.says(RESET, name, COMPLETE, "").await?;
        assert_eq!(stored(t, &["eu", "us"]).await?, json!([expected, expected]));
    }
    Ok(())
}

async fn two_resets_run_one_after_the_other(t: &Scene) -> Result<()> {
    let pods = idle_consumer(t).await?;
    set_slow(t, "app-0", true).await?;
    reset(t, "a", eu_to(json!({"offset": 54}))).await?;
    reset(t, "b", eu_to(json!({"skip": 2}))).await?;
    t.says(RESET, "a", "Reconciling=True/WaitingForPods", "pod app-0 has yet to go").await?;
    t.says(RESET, "b", "Reconciling=True/WaitingForEarlierReset", "OffsetReset a").await?;
    t.says(CONSUMER, "app", "Ready=False/ResettingOffsets", "orders-eu until OffsetReset a ends").await?;
    t.when(CONSUMER, "app", |it| it["status"]["partitions"][0]["state"] == "Held").await?;
    set_slow(t, "app-0", false).await?;
    t.says(RESET, "b", COMPLETE, "eu from 53 to 55").await?;
    assert_eq!(renewed(&pods, &t.settled("app").await?), ["app-0"]);
    assert_eq!(
        (stored(t, &["eu", "us"]).await?, &t.api.get(CONSUMER, "app").await?["metadata"]["generation"]),
        (json!([55, 41]), &json!(1))
    );
    Ok(())
}

async fn a_reset_leaves_a_release_where_it_was(t: &Scene) -> Result<()> {
    let before = idle_consumer(t).await?;
    t.set_image("app", "unready:2").await?;
    counts(t, "app", 1, 1).await?;
    reset(t, "all", json!({"to": {"position": "End"}})).await?;
    t.says(RESET, "all", COMPLETE, "").await?;
    t.successor(&before["app-1"]).await?;
    t.pods_when("app", |pods| images(pods) == ["unready:2", "app:1"]).await?;
    t.says(CONSUMER, "app", "Reconciling=True/Updating", "1 of 2 pods are updated").await?;
    assert_eq!(t.api.list(REVISION, "").await?.len(), 1);
    Ok(())
}

async fn a_suspended_consumer_is_reset_and_stays_so(t: &Scene) -> Result<()> {
    backlog(t).await?;
    t.consumer("app", json!({"consumerName": "ours", "suspend": true})).await?;
    reset(t, "all", json!({"to": {"position": "End"}})).await?;
    t.says(RESET, "all", COMPLETE, "eu from 41 to 101, us from 41 to 101").await?;
    t.when(CONSUMER, "app", |it| it["status"]["offsetReset"].is_null()).await?;
    assert_eq!(
        (stored(t, &["eu", "us"]).await?, t.occurrences("app", "PodStarted").await?),
        (json!([101, 101]), 0)
    );
    Ok(())
}

async fn a_reset_wakes_a_sleeping_consumer(t: &Scene) -> Result<()> {
    let _controller = Controller::start(t, &["--quiet-window=2s"])?;
    backlog(t).await?;
    let scaled = json!({"targetLag": 1000, "minReplicas": 0});
    t.running("app", json!({"consumerName": "ours", "assignment": "Balanced", "autoscaling": scaled}))
        .await?;
    reset(t, "end", json!({"to": {"position": "End"}})).await?;
    t.says(CONSUMER, "app", "Ready=True/Idle", "").await?;
    reset(t, "back", eu_to(json!({"offset": 100}))).await?;
    t.says(RESET, "back", COMPLETE, "eu from 101 to 99").await?;
    t.says(CONSUMER, "app", "Ready=True/PodsReady", "1 of 1").await.map(drop)
}

async fn a_reset_needs_a_name_that_is_the_consumers_own(t: &Scene) -> Result<()> {
    backlog(t).await?;
    let team = t.other_team().await?;
    team.running(
        "app",
        json!({"consumerName": "ours", "superStreamReference": {"namespace": t.namespace()}}),
    )
    .await?;
    let end = json!({"to": {"position": "End"}});
    reset(&team, "theft", end.clone()).await?;
    team.says(RESET, "theft", "Failed=True/NameNotAllowed", "weir.dev/offsets-allowed-namespaces").await?;

    t.consumer("app", json!({"consumerName": "ours"})).await?;
    t.says(CONSUMER, "app", "Stalled=True/NameShared", "").await?;
    reset(t, "shared", end.clone()).await?;
    t.says(
        RESET,
        "shared",
        "Failed=True/NameShared",
        &format!("{}/app has the consumer name", team.namespace()),
    )
    .await?;
    assert_eq!(stored(t, &["eu", "us"]).await?, json!([41, 41]));

    t.annotate(STREAM, "orders", "rabbitmq.com/topology-allowed-namespaces", None).await?;
    team.says(CONSUMER, "app", "Ready=False/ReferenceNotAllowed", "").await?;
    t.settled("app").await?;
    reset(t, "own", end.clone()).await?;
    t.says(RESET, "own", COMPLETE, "").await?;

    t.api.delete(CONSUMER, "app").await?;
    t.annotate(STREAM, "orders", "rabbitmq.com/topology-allowed-namespaces", Some("*")).await?;
    t.annotate(STREAM, "orders", "weir.dev/offsets-allowed-namespaces", Some(team.namespace())).await?;
    t.pods_when("app", Pods::is_empty).await?;
    reset(&team, "allowed", end).await?;
    team.says(RESET, "allowed", COMPLETE, "").await?;
    team.clear().await
}

/// The benchmark has the time that this takes.
async fn two_hundred_partitions_are_reset_in_a_few_calls(t: &Scene) -> Result<()> {
    let _controller = Controller::start(t, &[])?;
    t.orders(json!({"partitions": 200})).await?;
    messages::publish(&t.broker, "orders", 0..4000).await?;
    t.consumer("app", json!({"consumerName": "ours", "suspend": true})).await?;
    t.when(CONSUMER, "app", |it| it["status"]["omittedPartitions"] == 100).await?;
    let began = Timestamp::now();
    reset(t, "all", json!({"to": {"position": "End"}})).await?;
    let status = t.says(RESET, "all", COMPLETE, "and 195 more").await?["status"].take();
    let passed = items(&status["partitions"]).iter().map(|it| it["to"].as_u64().unwrap() - 1);
    assert_eq!(passed.sum::<u64>(), 4000);
    let writes = t.writes_since(began)?.iter().filter(|path| path.contains("/offsetresets/")).count();
    assert!((1..=8).contains(&writes), "{writes}");
    Ok(())
}
