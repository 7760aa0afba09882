//! Today's controller starts on each recording, changes nothing that lasts, and then carries on.

use weir_lab::upgrade::Recording;

use super::{since_v1, since_v2};
use crate::{
    streams::common::fill,
    support::{
        controller::{Controller, sum},
        prelude::*,
    },
};

cases! {
    OwnController: [
        #[slow] what_the_first_version_wrote_is_taken_over,
        what_the_second_version_wrote_is_taken_over,
    ],
}

async fn what_the_first_version_wrote_is_taken_over(t: &Scene) -> Result<()> {
    replaying(t, "v1", async |t, recording| {
        let _controller = take_over(t, recording).await?;
        since_v1::finish_the_group(t).await?;
        end(t, recording).await
    })
    .await
}

async fn what_the_second_version_wrote_is_taken_over(t: &Scene) -> Result<()> {
    replaying(t, "v2", async |t, recording| {
        since_v2::outrun_the_reset(t).await?;
        let _controller = take_over(t, recording).await?;
        since_v1::finish_the_group(t).await?;
        let earlier = t.promises.stops().len();
        since_v2::carry_on(t).await?;
        assert_eq!(t.promises.stops()[earlier..], since_v2::STOPS);
        end(t, recording).await
    })
    .await
}

/// Runs `story` in the recording's own namespace, once that is restored.
async fn replaying(
    t: &Scene,
    version: &str,
    story: impl AsyncFnOnce(&Scene, &Recording) -> Result<()>,
) -> Result<()> {
    let file = checkout().join(format!("tests/upgrade/{version}.yaml"));
    let recording: Recording = serde_saphyr::from_str(&std::fs::read_to_string(file)?)?;
    let scene = Scene::new(&t.lab, &recording.namespace).await?;
    recording.restore(&scene).await?;
    scene.promises.hold_during(&scene.api, story(&scene, &recording)).await?;
    scene.clear().await
}

async fn take_over(t: &Scene, recording: &Recording) -> Result<Controller> {
    fill(&t.broker, "orders", 30).await?;
    fill(&t.broker, "legacy", 30).await?;
    eventually("the pods to be as they were", async || {
        let pods = t.api.list(POD, "").await?;
        let unready = Vec::from_iter(pods.iter().filter(|pod| !is_ready(pod)).map(name));
        ensure!(unready == ["halfway-1"], "{unready:?} are not Ready");
        Ok(())
    })
    .await?;

    // The resync is how a controller learns of new contents for `restartOn`.
    let controller = Controller::start(t, &["--consumer-resync=5s"])?;
    has_seen_everything(&controller, recording).await?;
    let after = eventually("one revision for each consumer", async || {
        let after = Recording::take(t).await?;
        ensure!(of_kind(&after, REVISION).count() == of_kind(recording, CONSUMER).count());
        Ok(after)
    })
    .await?;

    // The claim to the adopted super stream is all that the broker may gain.
    assert_eq!(t.api.get(STREAM, "legacy").await?["status"]["ownership"], "Claimed");
    let mut expected = recording.broker.clone();
    let is_claim = |exchange: &&Value| exchange["name"] == "legacy-weir-claim-0";
    if !items(&expected["exchanges"]).iter().any(|it| is_claim(&it)) {
        let exchanges = expected["exchanges"].as_array_mut().unwrap();
        exchanges.extend(items(&after.broker["exchanges"]).iter().find(is_claim).cloned());
        exchanges.sort_by_key(Value::to_string);
    }
    assert_eq!(after.broker, expected);

    // A reset that is half way goes on at once, and then lets its two pods start.
    let is_moving = |name: &str| ["half", "resetting", "resetting-0", "resetting-1"].contains(&name);
    assert_same(&after, recording, |name| !is_moving(name));
    Ok(controller)
}

async fn end(t: &Scene, recording: &Recording) -> Result<()> {
    let is_at_rest = |name: &str| ["finished", "balanced", "promoted"].iter().any(|it| name.starts_with(it));
    assert_same(&Recording::take(t).await?, recording, is_at_rest);
    since_v1::a_consumer_can_be_orphaned(t).await?;
    since_v1::streams_keep_their_owners(t).await
}

fn of_kind(recording: &Recording, kind: Kind) -> impl Iterator<Item = &Value> {
    recording.objects.iter().filter(move |object| object["kind"] == kind.1)
}

async fn has_seen_everything(controller: &Controller, recording: &Recording) -> Result<()> {
    eventually("a pass over every object", async || {
        let metrics = controller.metrics().await?;
        let streams = of_kind(recording, STREAM).count() as f64;
        ensure!(sum(&metrics, &["weir_stream_ready"]) == Some(streams), "a stream is not Ready");
        for consumer in of_kind(recording, CONSUMER).map(name) {
            // This series appears only in a pass that has heard from the broker.
            let label = format!("consumer=\"{consumer}\"");
            sum(&metrics, &["weir_partition_readers", &label]).with_context(|| consumer.to_owned())?;
        }
        Ok(())
    })
    .await
}

#[track_caller]
fn assert_same(found: &Recording, recorded: &Recording, is_compared: impl Fn(&str) -> bool) {
    let compared = |recording: &Recording| {
        Vec::from_iter(recording.objects.iter().map(lasting).filter(|it| is_compared(name(it))))
    };
    let (found, recorded) = (compared(found), compared(recorded));
    assert_eq!(Vec::from_iter(found.iter().map(name)), Vec::from_iter(recorded.iter().map(name)));
    for (mut found, recorded) in found.into_iter().zip(recorded) {
        for field in FILLED_IN.into_iter().filter(|field| recorded["status"].get(field) == Some(&Value::Null))
        {
            found["status"][field] = Value::Null;
        }
        assert_eq!(found, recorded);
    }
}

/// The first two versions wrote these only under `startFrom` or a guard. Where one is recorded, it must stay.
const FILLED_IN: [&str; 2] = ["/startedPartitions", "/updateProgress/template"];

/// The parts of a status that later decisions rest on. The rest is a report, which any version may word anew.
const DECIDING: [&str; 20] = [
    "/routingKeys",
    "/barriers",
    "/recreations",
    "/consumerUid",
    "/storingSince",
    "/heldPartitions",
    "/startedPartitions",
    "/releasedPartitions",
    "/partitionsWithOffsets",
    "/offsetReset",
    "/restartOn",
    "/updateProgress/release",
    "/updateProgress/moved",
    "/updateProgress/template",
    "/updateProgress/updateStartedAt",
    "/updateProgress/updateEndedAt",
    "/updateProgress/deadlineUsedSeconds",
    "/updateProgress/canaryAvailableSince",
    "/updateProgress/promotedAt",
    "/updateProgress/rolledBack",
];

fn lasting(object: &Value) -> Value {
    // A revision may be replaced by a copy.
    if object["kind"] == REVISION.1 {
        let consumer = &object["metadata"]["ownerReferences"][0]["name"];
        return json!({"metadata": {"name": consumer}, "data": object["data"]});
    }
    let status = &object["status"];
    let mut kept = Value::from_iter(DECIDING.map(|field| (field, status.pointer(field).cloned())));
    if object["kind"] != CONSUMER.1 {
        kept["partitions"] = status["partitions"].clone();
    }
    // The first recording lacks these two.
    let mut object =
        merged(object.clone(), &json!({"metadata": {"creationTimestamp": null, "generation": null}}));
    object["status"] = kept;
    object
}
