//! Taking over what earlier releases wrote. `tests/upgrade` has a recording for each version of the formats.

use weir_tests::upgrade::Recording;

use crate::{
    streams::common::{assert_messages_kept, fill, queues},
    support::{controller::Controller, prelude::*},
};

cases! {
    OwnController: [what_every_release_wrote_is_taken_over_and_its_release_finishes],
}

const CONSUMERS: [&str; 4] = ["finished", "balanced", "halfway", "queued"];

async fn what_every_release_wrote_is_taken_over_and_its_release_finishes(t: &Scene) -> Result<()> {
    let files: Vec<_> = std::fs::read_dir(checkout().join("tests/upgrade"))?.collect::<Result<_, _>>()?;
    assert!(!files.is_empty());
    for file in files {
        let recording: Recording = serde_saphyr::from_str(&std::fs::read_to_string(file.path())?)?;
        let scene = Scene::new(&t.lab, &recording.namespace).await?;
        let outcome = tokio::select! {
            outcome = take_over(&scene, &recording) => outcome,
            broken = scene.promises.watch(&scene.api) => Err(broken),
        };
        outcome.with_context(|| format!("taking over {}", file.path().display()))?;
        scene.clear().await?;
    }
    Ok(())
}

async fn take_over(t: &Scene, recording: &Recording) -> Result<()> {
    recording.restore(t).await?;
    fill(&t.broker, "orders", 30).await?;
    fill(&t.broker, "legacy", 30).await?;
    eventually("the pods to be as they were", async || {
        let pods = t.api.list(POD, "").await?;
        let unready = Vec::from_iter(pods.iter().filter(|pod| !is_ready(pod)).map(name));
        ensure!(unready == ["halfway-1"], "{unready:?} are not Ready");
        Ok(())
    })
    .await?;
    let before = Recording::take(t).await?;

    let controller = Controller::start(t, &[])?;
    has_seen_everything(&controller).await?;
    let mut after = eventually("one revision for each consumer", async || {
        ensure!(t.api.list(REVISION, "").await?.len() == CONSUMERS.len());
        Recording::take(t).await
    })
    .await?;
    // The claim to the adopted super stream is all that the broker gains.
    let mut recorded = recording.broker.clone();
    assert_eq!(t.api.get(STREAM, "legacy").await?["status"]["ownership"], "Claimed");
    for broker in [&mut after.broker, &mut recorded] {
        broker["exchanges"].as_array_mut().unwrap().retain(|it| it["name"] != "legacy-weir-claim-0");
    }
    assert_eq!(after.broker, recorded);
    assert_eq!(lasting(&after), lasting(&before));

    finish_the_group(t).await?;
    let at_rest = |recording: &Recording| {
        let mut objects = lasting(recording);
        objects.retain(|it| ["finished", "balanced"].iter().any(|consumer| name(it).starts_with(consumer)));
        objects
    };
    assert_eq!(at_rest(&Recording::take(t).await?), at_rest(&before));

    // Its revision holds an ampersand, which as first written kept the garbage collector from orphaning it.
    kubectl([
        "delete",
        "ssc",
        "finished",
        "--cascade=orphan",
        "--timeout=120s",
        "--namespace",
        t.namespace(),
    ])
    .run()
    .await?;
    assert_eq!(t.pods("finished").await?.len(), 3);
    streams_keep_their_owners(t).await
}

async fn has_seen_everything(controller: &Controller) -> Result<()> {
    eventually("a pass over every object", async || {
        ensure!(controller.metric(&["weir_stream_ready"]).await? == Some(2.0), "a stream is not Ready");
        for consumer in CONSUMERS {
            // This series appears only in a pass that has heard from the broker.
            let label = format!("consumer=\"{consumer}\"");
            controller.metric(&["weir_partition_readers", &label]).await?.context(consumer)?;
        }
        Ok(())
    })
    .await
}

/// The objects without their reports, which any version may word anew.
fn lasting(recording: &Recording) -> Vec<Value> {
    let lasting = |object: &Value| {
        // A revision may be replaced by a copy.
        if object["kind"] == REVISION.1 {
            return json!({"metadata": {"name": object["metadata"]["ownerReferences"][0]["name"]}, "data": object["data"]});
        }
        let (status, mut object) = (&object["status"], object.clone());
        let release = &status["updateProgress"];
        object["status"] = match text(&object, "/kind") {
            "SuperStream" => json!([status["partitions"], status["routingKeys"]]),
            _ => json!(["release", "moved", "updateStartedAt", "updateEndedAt"].map(|field| &release[field])),
        };
        object
    };
    recording.objects.iter().map(lasting).collect()
}

async fn finish_the_group(t: &Scene) -> Result<()> {
    for name in ["halfway", "queued"] {
        t.promises.limit(name, Limits { slots: 3, max_unavailable: 1, is_grouped: true });
    }
    t.says(CONSUMER, "queued", "Reconciling=True/WaitingForUpdateGroup", "halfway holds the turn").await?;
    // Only the recorded ControllerRevision knows this image.
    assert_eq!(image(&t.successor(&t.delete_pod("halfway-2").await?).await?), "app:1");

    t.set_state("halfway-1", "ready").await?;
    t.pods_when("halfway", |pods| pods.len() == 3 && pods.values().all(|pod| image(pod) == "unready:2"))
        .await?;
    t.set_state("halfway-2", "ready").await?;
    t.settled("halfway").await?;
    assert!(t.settled("queued").await?.values().all(|pod| image(pod) == "app:2"));
    assert_eq!(t.promises.stops(), ["halfway-2", "queued-0", "queued-1", "queued-2"]);
    Ok(())
}

async fn streams_keep_their_owners(t: &Scene) -> Result<()> {
    t.stream("second", json!({"name": "legacy", "partitions": 2, "adopt": true})).await?;
    t.says(STREAM, "second", "Stalled=True/Conflict", &format!("SuperStream {}/legacy", t.namespace()))
        .await?;
    assert_messages_kept(&t.broker, "orders", 30).await?;

    // Weir deletes only what bears its mark, and only the policy that has its name.
    t.api.delete(STREAM, "orders").await?;
    t.gone(STREAM, "orders").await?;
    assert_eq!(queues(&t.broker).await?, ["legacy-0", "legacy-1"]);
    assert_eq!(items(&t.broker.get(&["policies", "%"]).await?).len(), 1);
    assert_messages_kept(&t.broker, "legacy", 30).await
}
