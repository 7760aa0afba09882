//! The stream has grown from `a` to `a b`, and then to `a b c d`. So `b` and `c` wait for `a`, and `d` for `b`.

use std::sync::Arc;

use serde_json::{Value, json};
use weir_shared::{
    condition::{
        self,
        ConditionType::{Ready, Reconciling},
    },
    stream::Barrier,
};

use super::fixture::{Fixture, app, behind};
use crate::{
    monitor::view::{Figures, Measure, Subscriptions},
    testing::{check, joined},
};

/// The last offsets of both barriers, and what is stored on `a` and `b`.
fn grown(fields: Value, pods: &str, offsets: [&[i64]; 2], stored: [Option<u64>; 2]) -> Fixture {
    let barriers = [(1, 2), (2, 4)].into_iter().zip(offsets);
    let barriers =
        barriers.map(|((from, to), last)| Barrier { from, to, grown_at: None, last_offsets: last.into() });
    let measures =
        stored.into_iter().chain([None; 2]).map(|stored| Figures::Confirmed(Measure { stored, ..behind(5) }));
    let mut spec = json!({"startFrom": "Program", "updateStrategy": {"waitForProgress": false}});
    json_patch::merge(&mut spec, &fields);
    let unlisted = Subscriptions::Failed(String::new());
    app(spec, pods).keys(&["a", "b", "c", "d"]).saved().ended().and(|it| {
        it.snapshot.view.subscriptions = unlisted;
        it.snapshot.stream.barriers = barriers.collect();
        it.snapshot.view.partitions = measures.collect();
    })
}

const RECORDED: [&[i64]; 2] = [&[50], &[80, 30]];

fn at(stored: [Option<u64>; 2]) -> Fixture {
    grown(json!({}), "new", RECORDED, stored)
}

/// Ready, the pods that go and come, and the events.
pub(super) fn describe(fixture: Fixture) -> String {
    let plan = fixture.plan();
    let ready = condition::find(&plan.status.conditions, Ready).unwrap();
    let stops = plan.writes.stops.iter().map(|stop| format!("-{}", stop.pod.number));
    let starts = plan.writes.starts.iter().map(|start| format!("+{}", start.number));
    let events = plan.writes.checkpoint.iter().flat_map(|it| &it.events).map(|it| format!("{:?}", it.reason));
    let events = events.filter(|reason| ["BarrierPassed", "OrderNotKept"].contains(&reason.as_str()));
    joined(
        [format!("{}/{}", ready.status, ready.reason)].into_iter().chain(stops).chain(starts).chain(events),
    )
}

fn change_a(change: impl FnOnce(&mut Measure)) -> impl FnOnce(&mut Fixture) {
    |it| {
        let Figures::Confirmed(measure) = &mut Arc::make_mut(&mut it.snapshot.view.partitions)[0] else {
            panic!()
        };
        change(measure);
    }
}

#[test]
fn a_child_waits_for_every_ancestor() {
    let with = |offsets, stored| grown(json!({}), "new", offsets, stored);
    let tolerant = json!({"progress": {"tolerance": 100}});
    check(
        describe,
        [
            ("no barrier is recorded", with([&[], &[]], [Some(99); 2]), "True/WaitingForProducers"),
            ("one short", at([Some(49), None]), "True/WaitingForParent"),
            ("no stored offset", at([None, None]), "True/WaitingForParent"),
            ("none is not 0", with([&[0], &[0, 0]], [None, None]), "True/WaitingForParent"),
            ("at the first barrier", at([Some(50), None]), "False/PodsNotReady +1 BarrierPassed"),
            ("at both", at([Some(80), Some(30)]), "False/PodsNotReady +1 +2 +3 BarrierPassed"),
            (
                "a parent that is held, whatever it has stored",
                at([Some(49), Some(30)]),
                "True/WaitingForParent",
            ),
            (
                "an empty parent whose own is behind",
                with([&[50], &[80, -1]], [Some(49), None]),
                "True/WaitingForParent",
            ),
            (
                "and then is not",
                with([&[50], &[80, -1]], [Some(50), None]),
                "False/PodsNotReady +1 +3 BarrierPassed",
            ),
            (
                "the second barrier is open",
                with([&[50], &[]], [Some(99); 2]),
                "False/PodsNotReady +1 BarrierPassed",
            ),
            ("tolerance", grown(tolerant, "new", RECORDED, [Some(49), None]), "True/WaitingForParent"),
            (
                "retention keeps the barrier",
                at([None; 2]).and(change_a(|it| it.first_kept = 50)),
                "True/WaitingForParent",
            ),
            (
                "it has passed it",
                at([None; 2]).and(change_a(|it| it.first_kept = 51)),
                "False/PodsNotReady +1 BarrierPassed",
            ),
            ("the offsets are unknown", at([Some(99); 2]).blind(), "True/WaitingForParent"),
            ("or unconfirmed", at([Some(99); 2]).unconfirmed(&[0]), "True/WaitingForParent"),
        ],
    );
}

#[test]
fn a_partition_stays_released() {
    let moved_back = || change_a(|it| it.stored = Some(1));
    let resumed = |it: &mut Fixture| it.snapshot.spec.as_mut().unwrap().suspended_routing_keys.clear();
    let suspended = grown(json!({"suspendedRoutingKeys": ["b"]}), "new", RECORDED, [Some(50), None]);
    check(
        describe,
        [
            ("without the broker", at([Some(50), None]).reported().blind(), "False/PodsNotReady +1"),
            (
                "after a replay of its parent",
                at([Some(50), None]).reported().and(moved_back()),
                "False/PodsNotReady +1",
            ),
            (
                "unless it never started",
                suspended.reported().and(moved_back()).and(resumed),
                "True/WaitingForParent",
            ),
            (
                "a running pod is not stopped",
                grown(json!({}), "new new", [&[], &[]], [None; 2]),
                "True/WaitingForProducers",
            ),
            (
                "a pod that has read under another name releases nothing",
                grown(json!({}), "new new:terminating", RECORDED, [None; 2])
                    .unstarted()
                    .and(|it| Arc::make_mut(&mut it.snapshot.pods[1]).reader = "another".into())
                    .reported()
                    .and(|it| it.snapshot.pods.truncate(1)),
                "True/WaitingForParent",
            ),
        ],
    );
    let shrunk = at([Some(99); 2]).reported().and(|it| it.snapshot.stream.barriers = Default::default());
    assert_eq!(shrunk.snapshot.status.released_partitions.0, [1, 2, 3].into());
    assert!(shrunk.plan().status.released_partitions.is_empty());
}

#[test]
fn who_is_not_held() {
    let skipping = |value: &str| at([None; 2]).and(|it| it.snapshot.skip_barrier = Some(value.to_owned()));
    let open = |fields| grown(fields, "", [&[], &[]], [None; 2]);
    let balanced = || open(json!({"assignment": "Balanced", "replicas": 1}));
    check(
        describe,
        [
            ("the annotation", skipping("4"), "False/PodsNotReady +1 +2 +3 OrderNotKept"),
            ("that of an earlier growth", skipping("2"), "False/PodsNotReady +1 OrderNotKept"),
            ("that of no growth", skipping("8"), "True/WaitingForParent"),
            ("Balanced", balanced(), "False/PodsNotReady +0 OrderNotKept"),
            ("it is told once", balanced().reported(), "False/PodsNotReady +0"),
            (
                "no progress",
                open(json!({"progress": {"enabled": false}})),
                "False/PodsNotReady +0 +1 +2 +3 OrderNotKept",
            ),
        ],
    );
    let status = skipping("8").plan().status;
    assert!(
        status.conditions[0].message.ends_with("skip-barrier holds \"8\", which matches no growth"),
        "{status:?}"
    );
}

#[test]
fn a_barrier_hides_no_other_trouble_and_holds_up_no_release() {
    let held = |fields, pods| grown(fields, pods, RECORDED, [Some(9), None]);
    let releasing =
        |fields, pods| held(fields, pods).revision(|it| it.template = super::fixture::template("old"));
    let own_spec = json!({"consumerPodSpec": {"perRoutingKey": {"b": {"containers": [{"name": "app", "image": "own"}]}}}});
    check(
        describe,
        [
            ("a pod is down", held(json!({}), "new:down"), "False/PodsNotReady"),
            ("a release", releasing(json!({}), "old"), "False/Updating -0"),
            (
                "one that only a held partition could prove",
                releasing(own_spec, "new").moved(&[0]),
                "True/WaitingForParent",
            ),
            (
                "the parent is suspended",
                held(json!({"suspendedRoutingKeys": ["a"]}), ""),
                "True/WaitingForParent",
            ),
        ],
    );
    let starting = held(json!({"startFrom": null}), "new")
        .and(|it| it.snapshot.status.has_stored = Some(true))
        .unstarted();
    let starts = starting.plan().watch.unwrap().starts;
    assert_eq!(Vec::from_iter(starts.into_keys()), [1, 2, 3], "a start is stored while the barrier holds");
}

#[test]
fn status_says_what_a_partition_waits_for() {
    let status =
        grown(json!({"progress": {"tolerance": 9}}), "new", RECORDED, [Some(41), None]).plan().status;
    let rows = status.partitions.iter().map(|it| json!([it.state, it.waits_for]));
    let held =
        |offset, remaining| json!(["Held", {"partition": "s-a", "offset": offset, "remaining": remaining}]);
    assert_eq!(Vec::from_iter(rows), [json!(["CaughtUp", null]), held(50, 9), held(80, 39), held(50, 9)]);
    let message = &condition::find(&status.conditions, Reconciling).unwrap().message;
    for words in [
        "no pod starts on s-b, s-d until s-a has stored offset 50, s-c until s-a has stored offset 80",
        "tolerance does not count here",
        "weir.dev/skip-barrier=2",
        "no offset is stored there",
    ] {
        assert!(message.contains(words), "{message}");
    }
    for (on_b, is_advised) in [(25, true), (5, false)] {
        let fixture =
            grown(json!({"progress": {"tolerance": 9}}), "new new", RECORDED, [Some(75), Some(on_b)]);
        assert_eq!(fixture.plan().status.conditions[0].message.contains("skip-barrier=4"), is_advised);
    }
}
