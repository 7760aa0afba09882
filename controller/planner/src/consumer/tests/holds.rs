use std::sync::Arc;

use serde_json::{Value, json};
use weir_shared::{
    condition::{
        self,
        ConditionType::{Ready, Reconciling},
    },
    consumer::Numbers,
    reason::Reason,
};

use super::fixture::{Fixture, app, balanced, behind, plain};
use crate::{
    consumer::input::Requested,
    testing::{check, joined},
};

/// The reason of Ready, the pods that go and come, and the partitions on which a start is to be stored.
pub(super) fn describe(fixture: Fixture) -> String {
    let plan = fixture.plan();
    let stops = plan.writes.stops.iter().map(|stop| format!("-{}", stop.pod.number));
    let image = |spec: &Value| spec["containers"][0]["image"].as_str().unwrap().to_owned();
    let starts = plan
        .writes
        .starts
        .iter()
        .map(|start| format!("+{}:{}", start.number, image(&start.template.spec.known_fields())));
    let stores =
        plan.watch.iter().flat_map(|watch| watch.starts.keys()).map(|position| format!("store:{position}"));
    let saved = plan.writes.last_good.as_ref().map(|_| "saved".to_owned());
    let reason = format!("{:?}", condition::reason(&plan.status.conditions, Ready).unwrap());
    joined([reason].into_iter().chain(stops).chain(starts).chain(stores).chain(saved))
}

fn suspended(keys: &[&str], pods: &str) -> Fixture {
    app(json!({"suspendedRoutingKeys": keys, "updateStrategy": {"minReadySeconds": 0}}), pods)
}

/// The status has been written, and then the spec's list of keys is emptied.
fn resumed(fixture: Fixture) -> Fixture {
    fixture.reported().and(|it| {
        it.snapshot.pods.retain(|pod| pod.number != 0);
        it.snapshot.spec.as_mut().unwrap().suspended_routing_keys.clear();
    })
}

#[test]
fn suspended_keys() {
    check(
        describe,
        [
            ("its pod alone stops", suspended(&["b"], "new new new").saved().ended(), "PodsReady -1"),
            ("an unknown key", suspended(&["x"], "new new new").saved().ended(), "PodsReady"),
            ("it takes none of maxUnavailable", suspended(&["a"], "- old old"), "Updating -1"),
            ("the release ends without it", suspended(&["a"], "- new new").moved(&[1, 2]), "Updating saved"),
            (
                "with no other slot, the spec is not tried",
                suspended(&["a", "b", "c"], "").moved(&[]),
                "Suspended",
            ),
            ("it returns on the last good spec", plain("- new:down old").moved(&[1]), "Updating +0:old"),
            (
                "or on the newest, which had worked there",
                resumed(suspended(&["a"], "new new:down old").moved(&[0, 1])),
                "Updating +0:new",
            ),
            (
                "and on one that had yet to",
                resumed(suspended(&["a"], "new:down old old").moved(&[0])),
                "Updating +0:new",
            ),
            ("which still counts meanwhile", suspended(&["a"], "- old old").moved(&[0]), "Updating"),
        ],
    );
    let status = suspended(&["b", "x"], "new - new")
        .saved()
        .ended()
        .lagging([0; 3])
        .measured([behind(3); 3])
        .plan()
        .status;
    assert_eq!(
        (status.partitions[1].state.as_str(), status.lag, status.desired_replicas),
        ("Suspended", Some(9), 2)
    );
    let words = "suspendedRoutingKeys b has no pod; suspendedRoutingKeys x matches no partition";
    assert!(status.conditions[0].message.contains(words), "{status:?}");
}

#[test]
fn resets() {
    let at_rest = |pods| plain(pods).saved().ended().claimed("b");
    let unreadable = |it: &mut Fixture| it.snapshot.resets[0].partitions = Requested::AsRecorded;
    let own_spec = json!({"consumerPodSpec": {"perRoutingKey": {"b": {"containers": [{"name": "app", "image": "own"}]}}}});
    check(
        describe,
        [
            ("its pod stops", at_rest("new new new"), "ResettingOffsets -1"),
            ("and none starts", at_rest("- - new"), "ResettingOffsets +0:new"),
            (
                "all, under Balanced",
                balanced(2, "new new").saved().ended().claimed("b").reported(),
                "ResettingOffsets -0 -1",
            ),
            (
                "a reset that cannot be read holds on",
                at_rest("new - new").reported().and(unreadable),
                "ResettingOffsets",
            ),
            (
                "it returns",
                at_rest("new - new").reported().and(|it| it.snapshot.resets.clear()),
                "PodsNotReady +1:new",
            ),
            ("a release goes on beside it", plain("old - old").claimed("b"), "ResettingOffsets -0"),
            (
                "a spec that only it would run is not saved",
                app(own_spec, "new - new").moved(&[0, 2]).claimed("b"),
                "ResettingOffsets",
            ),
        ],
    );
    let recorded = app(json!({"suspend": true}), "").claimed("b").plan().status.offset_reset.unwrap();
    assert_eq!((recorded.uid, recorded.partitions), ("r".to_owned(), Numbers([1].into())));
}

#[test]
fn no_hold_lets_a_bad_release_further() {
    let failing = |pods| plain(pods).moved(&[0]).claimed("a");
    let ended = |fixture: Fixture| fixture.reported().and(|it| it.snapshot.resets.clear());
    let exits = |it: &mut Fixture| Arc::make_mut(&mut it.snapshot.pods[1]).ready_since = None;
    check(
        describe,
        [
            ("its pod counts until it is stopped", failing("new:down old old"), "ResettingOffsets -0"),
            ("and while it goes", failing("new:terminating old old"), "ResettingOffsets"),
            ("and when it has gone", failing("- old old"), "ResettingOffsets"),
            (
                "but not one that had proved itself",
                failing("new old old").stored().and(|it| it.snapshot.pods.retain(|pod| pod.number != 0)),
                "ResettingOffsets -1",
            ),
            ("one that works does not count", failing("new old old"), "ResettingOffsets -0 -1"),
            ("it is the release's again", ended(failing("new:down old old")).and(exits), "Updating"),
            (
                "under Balanced too",
                ended(balanced(3, "new:down old old").moved(&[0]).claimed("a")).and(exits),
                "Updating",
            ),
        ],
    );
}

#[test]
fn a_release_that_only_a_suspended_key_can_prove_says_so() {
    let own = json!({"perRoutingKey": {"a": {"containers": [{"name": "app", "image": "other"}]}}});
    let fixture =
        app(json!({"suspendedRoutingKeys": ["a"], "consumerPodSpec": own}), "- new new").moved(&[0, 1, 2]);
    let conditions = fixture.plan().status.conditions;
    assert_eq!(condition::reason(&conditions, Reconciling), Some(Reason::Suspended), "{conditions:?}");
}
