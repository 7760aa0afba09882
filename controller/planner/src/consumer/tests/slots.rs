use std::sync::Arc;

use serde_json::json;

use super::fixture::{Fixture, app, balanced, plain, template};
use crate::{
    consumer::{
        input::Refusal, observe::layout::Layout, refill, rollout::outdated, scale, slot::Slot, volumes,
    },
    testing::{at, check, joined, with},
};

/// Each slot as its number, with `-` if it is empty and `!` if it is blocked; then the surplus.
fn layout(fixture: Fixture) -> String {
    fixture.stage(|_, _, observed| in_words(&observed.layout)).0
}

fn in_words(layout: &Layout) -> String {
    let slot = |slot: &Slot| match (slot.pod, slot.blocker) {
        (Some(_), _) => slot.number.to_string(),
        (None, Some(blocker)) => format!("{}!{}", slot.number, blocker.number),
        (None, None) => format!("{}-", slot.number),
    };
    let surplus = layout.surplus.iter().map(|stop| format!("{:?}:{}", stop.cause, stop.pod.number));
    joined(layout.slots.iter().map(slot).chain(surplus))
}

#[test]
fn per_partition_layout() {
    let only_b =
        json!({"consumerPodSpec": {"default": null, "perRoutingKey": {"b": template("new").default}}});
    check(
        layout,
        [
            ("a slot for each partition", plain("new - new"), "0 1- 2"),
            ("a terminating pod keeps its slot", plain("new:terminating"), "0 1- 2-"),
            ("an orphan is taken for its own", plain("new:orphan"), "0 1- 2-"),
            (
                "so is a pod that does not tell its partition",
                plain("new").and(|it| Arc::make_mut(&mut it.snapshot.pods[0]).reads.clear()),
                "0 1- 2-",
            ),
            (
                "the pod of an earlier consumer, with another consumer name, blocks its own name",
                plain("new:foreign").and(|it| Arc::make_mut(&mut it.snapshot.pods[0]).reader.push('x')),
                "0!0 1- 2-",
            ),
            ("a partition without a pod spec has no slot", app(only_b, "new new"), "1 Surplus:0"),
            (
                "a partition that moved waits for its old pod",
                plain("new").keys(&["b", "a"]),
                "0!0 1!0 WrongPartition:0",
            ),
        ],
    );
}

#[test]
fn balanced_layout() {
    let crowded = |fixture: &mut Fixture| {
        let zones = [("node-0", "x"), ("node-1", "x"), ("node-2", "y")];
        fixture.answers.zones = Some(zones.map(|(node, zone)| (node.to_owned(), zone.to_owned())).into());
    };
    let unscheduled = |fixture: &mut Fixture| Arc::make_mut(&mut fixture.snapshot.pods[0]).node = None;
    check(
        layout,
        [
            ("the lowest free numbers are filled", balanced(3, "- new"), "0- 1 2-"),
            (
                "a terminating pod is replaced under another number",
                balanced(2, "new:terminating new"),
                "1 2-",
            ),
            (
                "a pod that the release stopped keeps its slot",
                balanced(2, "old:terminating old").moved(&[0]),
                "0 1",
            ),
            ("scale-in takes the highest number", balanced(2, "new new new"), "0 1 Surplus:2"),
            ("but an outdated pod before that", balanced(2, "old new new"), "1 2 Surplus:0"),
            ("and an unready one before that", balanced(2, "old new:down new"), "0 2 Surplus:1"),
            (
                "and an unscheduled one before that",
                balanced(2, "new:down new:down new").and(unscheduled),
                "1 2 Surplus:0",
            ),
            ("a crowded zone gives up a pod", balanced(2, "new new new").and(crowded), "0 2 Surplus:1"),
        ],
    );
}

#[test]
fn pace_of_scale_in() {
    let pace = |fixture: Fixture| {
        let (numbers, wake_up) = fixture.stage(|cx, _, observed| {
            joined(scale::surplus_to_stop(cx, observed).iter().map(|stop| stop.pod.number))
        });
        with(numbers, wake_up)
    };
    check(
        pace,
        [
            ("readers leave one at a time", balanced(1, "new new new"), "2"),
            ("the next waits for the last to go", balanced(1, "new new new:terminating"), "; again in 30 s"),
            ("but not beyond its grace period", balanced(1, "new new new:terminating").later(30), "1"),
            ("unready pods leave at once", balanced(1, "new new:down new:down"), "2 1"),
            ("so do pods that read nothing", balanced(1, "new new new").read_by([]), "2 1"),
        ],
    );
}

#[test]
fn claims_to_restore() {
    let claim = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    let with_claim =
        |pods| app(json!({"volumeClaimTemplates": [{"metadata": {"name": "disk"}, "spec": claim}]}), pods);
    let restored = |fixture: Fixture| {
        let (numbers, wake_up) = fixture.stage(|cx, _, observed| {
            joined(volumes::to_restore(cx, &observed.layout.slots).iter().map(|start| start.number))
        });
        with(numbers, wake_up)
    };
    let just_checked = with_claim("new new:pending").and(|it| it.memory.claims_checked_at = Some(at(-1)));
    check(
        restored,
        [
            ("a pod on a node protects its claims", with_claim("new new:down"), ""),
            ("one without a node does not", with_claim("new new:pending"), "1; again in 3 s"),
            ("the reads are spaced", just_checked, "; again in 2 s"),
            ("a pod of the last good spec has the claims of that", with_claim("new old:pending"), ""),
            ("without claims there is nothing to read", plain("new new:pending"), ""),
        ],
    );
}

#[test]
fn refill() {
    let refill = |fixture: Fixture| {
        let (words, wake_up) = fixture.after_rollout(|cx, observed, rollout| {
            let refill = refill::plan(cx, observed, rollout);
            let stops = refill.stops.iter().map(|stop| format!("remove {}", stop.pod.number));
            let starts = refill.starts.iter().map(|it| {
                format!("{} on {}", it.number, it.template.spec.known_fields()["containers"][0]["image"])
            });
            let refused = refill.refused.map(|(number, refusal)| format!("{number} {refusal:?}"));
            joined(stops.chain(starts).chain(refused))
        });
        with(words, wake_up)
    };
    let rejected = || plain("new - -").ended().tried(1, "new", 1, Some(Refusal::Rejected(String::new())));
    check(
        refill,
        [
            ("an empty slot gets the newest spec", plain("new - new").ended(), r#"1 on "new""#),
            ("during a release, the last good one", plain("old - old"), r#"1 on "old""#),
            ("unless the release emptied it", plain("old - old").moved(&[1]), r#"1 on "new""#),
            ("a terminating pod is waited for", plain("new new:terminating new").ended(), ""),
            ("a finished pod is removed", plain("new new:finished new").ended(), "remove 1"),
            ("so is one that has lost a container", plain("new new:exited new").ended(), "remove 1"),
            (
                "a first replacement is immediate",
                plain("new - new").ended().tried(1, "new", 1, None),
                r#"1 on "new""#,
            ),
            (
                "a crash loop backs off",
                plain("new new:finished new").ended().tried(1, "new", 4, None),
                "; again in 4 s",
            ),
            ("a rejection pauses the other starts", rejected(), r#"1 Rejected(""); again in 1 s"#),
            ("which then go first", rejected().later(1), r#"2 on "new" 1 on "new" 1 Rejected("")"#),
            (
                "another spec starts afresh",
                plain("new - new").ended().tried(1, "old", 4, None),
                r#"1 on "new""#,
            ),
            (
                "a refusal is retried within 8 s",
                plain("new - new").ended().tried(1, "new", 9, Some(Refusal::NameTaken)),
                "1 NameTaken; again in 8 s",
            ),
        ],
    );
}

#[test]
fn why_a_pod_is_outdated() {
    let explain = |fixture: Fixture| {
        let explain =
            |slot: &Slot| outdated::explain(slot.pod.unwrap(), &slot.wanted, slot.last_good.as_ref());
        fixture.stage(|_, _, observed| explain(&observed.layout.slots[0])).0.to_string()
    };
    let same_image = |mut fields: serde_json::Value| {
        json_patch::merge(&mut fields, &json!({"consumerPodSpec": {"default": template("old").default}}));
        app(fields, "old")
    };
    check(
        explain,
        [
            ("the image", plain("old"), "spec.containers[0].image has changed"),
            (
                "a new field",
                same_image(json!({"consumerPodSpec": {"default": {"hostname": "secret"}}})),
                "spec.hostname has changed",
            ),
            (
                "a label",
                same_image(json!({"podMetadata": {"labels": {"a": "b"}}})),
                "podMetadata.labels has changed",
            ),
            (
                "an annotation",
                same_image(json!({"podMetadata": {"annotations": {"a": "b"}}})),
                "podMetadata.annotations has changed",
            ),
            (
                "growth",
                balanced(1, "new").keys(&["a", "b", "c", "d"]),
                "the stream's partitions have changed",
            ),
            (
                "an abandoned release",
                plain("broken"),
                "its revision is neither the newest nor the last good one",
            ),
        ],
    );
}
