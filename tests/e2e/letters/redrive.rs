//! `kubectl weir redrive`, with real pods.

use weir_lab::{consumed::Consumed, container::Container};

use super::common::{app, prepare, refusal, sorted_bodies};
use crate::support::{
    batch,
    letters::{letters_wait, peeked},
    prelude::*,
    user::User,
};

cases! {
    Shared: [
        #[slow] #[real] each_letter_goes_to_its_own_pod_and_waits_again_if_that_fails_or_is_gone,
        #[slow] #[real] a_second_redrive_is_refused_and_a_killed_sidecar_loses_no_letter,
        #[slow] #[real] a_redrive_during_a_balanced_release_loses_no_letter,
    ],
}

/// A handler that rejects everything would never count as available.
fn unproven() -> Value {
    json!({"updateStrategy": {"waitForProgress": false}})
}

/// Every message below `count` becomes a letter, and the handler is then mended.
async fn with_letters(t: &Scene, count: u64, spec: Value) -> Result<(Consumed, User<'_>)> {
    let (consumed, user) = prepare(t, json!({"partitions": 2})).await?;
    messages::publish(&t.broker, "orders", 0..count).await?;
    let spec = merged(spec, &json!({"delivery": {"deadLetter": {"maxInARow": count}}}));
    let spec = merged(spec, &unproven());
    t.running("app", app(&[("REJECT_ON", "*")], spec)).await?;
    letters_wait(t, count as usize).await?;
    release(t, app(&[("WORK_MILLISECONDS", "400")], json!({}))).await?;
    Ok((consumed, user))
}

async fn release(t: &Scene, spec: Value) -> Result<()> {
    let old = t.pods("app").await?;
    t.edit(CONSUMER, "app", spec).await?;
    for pod in old.values() {
        t.successor(pod).await?;
    }
    t.settled("app").await.map(drop)
}

async fn have_handled(consumed: &Consumed, count: usize) -> Result<()> {
    eventually("letters to be handled", async || {
        (consumed.lines()?.len() >= count).then_some(()).context("there are fewer")
    })
    .await
}

async fn each_letter_goes_to_its_own_pod_and_waits_again_if_that_fails_or_is_gone(t: &Scene) -> Result<()> {
    let (consumed, user) = prepare(t, json!({"routingKeys": ["mended", "broken", "suspended"]})).await?;
    for (partition, body) in [("orders-mended", "0"), ("orders-broken", "1"), ("orders-suspended", "2")] {
        batch::publish(&t.broker, partition, &[body]).await?;
    }
    let pods = t.running("app", app(&[("REJECT_ON", "*")], unproven())).await?;
    letters_wait(t, 3).await?;
    let fix = json!({"containers": [{"name": "app", "env": [{"name": "REJECT_ON", "value": "nothing"}]}]});
    let overrides = json!({"overrides": [{"routingKeys": ["mended"], "patch": fix}]});
    t.edit(CONSUMER, "app", json!({"consumerPodSpec": overrides, "suspendedRoutingKeys": ["suspended"]}))
        .await?;
    t.successor(&pods["app-0"]).await?;
    t.gone(POD, "app-2").await?;

    let said = refusal(&user, "redrive app").await?;
    assert_holds(&said, "Offset 2 of key broken waits again: the handler rejects it");
    assert_holds(&said, "Offset 2 of key suspended waits again: no sidecar reads its partition");
    assert_holds(&said, "2 of 3 dead letters still wait");
    let lines = consumed.all_of(1).await?;
    assert_eq!(Vec::from_iter(lines.iter().map(|it| (&*it.pod, &*it.body))), [("app-0", "0")]);
    letters_wait(t, 2).await?;
    assert_eq!(peeked(&user, "--dead-letters --key=broken").await?[0]["body"], "1");

    // A discard needs no sidecar.
    t.edit(CONSUMER, "app", json!({"suspend": true})).await?;
    t.pods_when("app", Pods::is_empty).await?;
    let waiting = peeked(&user, "--dead-letters").await?;
    assert_holds(refusal(&user, "redrive app --discard=1").await?, "--yes");
    let said = user.weir("redrive app --discard=1 --yes").run().await?;
    assert_holds(&said, &format!("offset 2 of key {}", text(&waiting[0], "/source/routingKey")));
    assert_holds(&said, "Discarded 1 dead letter.");
    assert_eq!(peeked(&user, "--dead-letters").await?, waiting[1..]);
    letters_wait(t, 1).await.map(drop)
}

async fn a_second_redrive_is_refused_and_a_killed_sidecar_loses_no_letter(t: &Scene) -> Result<()> {
    let (consumed, user) = with_letters(t, 40, json!({})).await?;
    let meddle = async {
        have_handled(&consumed, 1).await?;
        assert_holds(refusal(&user, "redrive app").await?, "another redrive is under way");
        assert_eq!(sorted_bodies(&consumed.lines()?).windows(2).find(|two| two[0] == two[1]), None);
        // The first pod hands the letters out.
        Container::Sidecar.signal(&t.api.get(POD, "app-0").await?, "KILL").await
    };
    let (said, ()) = tokio::try_join!(refusal(&user, "redrive app"), meddle)?;
    assert_holds(said, "the rest still wait: run it again");

    eventually("a whole redrive", async || user.weir("redrive app").run().await).await?;
    let handled = consumed.all_of(40).await?.len();
    assert!(handled <= 41, "{handled} were handled");
    letters_wait(t, 0).await.map(drop)
}

async fn a_redrive_during_a_balanced_release_loses_no_letter(t: &Scene) -> Result<()> {
    let (consumed, user) = with_letters(t, 40, json!({"assignment": "Balanced", "replicas": 2})).await?;
    let roll = async {
        have_handled(&consumed, 2).await?;
        release(t, app(&[("WORK_MILLISECONDS", "100")], json!({}))).await
    };
    let redrive = eventually("a whole redrive", async || user.weir("redrive app").run().await);
    tokio::try_join!(roll, redrive)?;
    let lines = consumed.all_of(40).await?;
    // Each of the two pods may stop between handling a letter and the place moving on.
    assert!(lines.len() <= 42, "{:?}", sorted_bodies(&lines));
    assert!(lines.iter().any(|line| line.run != lines[0].run));
    letters_wait(t, 0).await.map(drop)
}
