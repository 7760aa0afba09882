use serde_json::json;
use weir_shared::condition::{self, ADVANCING, BACKLOG_AT_RISK};

use super::fixture::{Fixture, app, at, behind, check, joined, stuck, subscription, with};
use crate::{
    progress::{
        offsets::{Backlog, Measure, Offsets},
        reading::Subscription,
    },
    requeue::Requeue,
};

fn at_rest(fields: serde_json::Value, pods: &str) -> Fixture {
    app(fields, pods).saved().ended().lagging([5, 0, 0])
}

fn running() -> Fixture {
    at_rest(json!({}), "new new new")
}

fn on_b(fixture: Fixture, measure: Measure) -> Fixture {
    fixture.measured([behind(0), measure, behind(0)])
}

#[test]
fn status() {
    let describe = |fixture: Fixture| {
        let status = fixture.plan().status;
        let reasons = [ADVANCING, BACKLOG_AT_RISK].map(|type_| condition::find(&status.conditions, type_));
        let reasons = joined(reasons.into_iter().flatten().map(|it| &it.reason));
        format!("{}: {reasons}; {:?} {}", status.summary.unwrap(), status.lag, status.partitions[1].state)
    };
    let each = |change: fn(Subscription) -> Subscription| {
        on_b(running(), stuck())
            .read_by([("a", 0), ("b", 1), ("c", 2)].map(|(key, pod)| (key, change(subscription(pod, 1)))))
    };
    let unstored = Measure { stored: None, has_had_offset: false, ..stuck() };
    let lost = Measure { stored: None, is_lost: true, ..behind(9) };
    let recently = |it: &mut Fixture| it.state.lag_written_at = Some(at(-10));
    let was = |measure| on_b(running(), measure).reported().and(recently);
    check(
        describe,
        [
            (
                "caught up, whatever the broker's figure",
                on_b(running(), behind(0)),
                "CaughtUp: CaughtUp; Some(0) CaughtUp",
            ),
            ("behind", on_b(running(), behind(9)), "Advancing: Advancing; Some(9) Advancing"),
            (
                "within tolerance",
                on_b(at_rest(json!({"progress": {"tolerance": 9}}), "new new new"), behind(9)),
                "CaughtUp: CaughtUp; Some(9) CaughtUp",
            ),
            ("stuck", on_b(running(), stuck()), "Stuck: Stuck; Some(7) Stuck"),
            ("stuck under the last leader", on_b(was(stuck()), behind(7)), "Stuck: Stuck; Some(7) Stuck"),
            (
                "beyond the end",
                on_b(running(), Measure { backlog: Backlog::BeyondTheEnd, ..behind(0) }),
                "Stuck: Stuck; None Unknown",
            ),
            (
                "no offset anywhere",
                running().measured([unstored; 3]),
                "NoStoredOffset: NoStoredOffset; Some(5) Unknown",
            ),
            ("no offset on one", on_b(running(), unstored), "Stuck: Stuck; Some(7) Stuck"),
            (
                "all offsets were deleted",
                running().measured([lost; 3]),
                "Advancing: Advancing MessagesLost; Some(27) Advancing",
            ),
            (
                "near retention",
                on_b(running(), Measure { is_near_retention: true, ..behind(9) }),
                "Advancing: Advancing NearRetention; Some(9) Advancing",
            ),
            (
                "another name",
                each(|it| Subscription { name: Some("x".into()), ..it }),
                "NameMismatch: NameMismatch; Some(3) Unknown",
            ),
            (
                "a filter",
                each(|it| Subscription { has_filter: true, ..it }),
                "Filtered: Filtered; Some(3) Unknown",
            ),
            (
                "no stream port",
                running().and(|it| it.snapshot.offsets = Offsets::Failed(String::new())),
                "StreamPortUnreachable: StreamPortUnreachable; Some(5) Unknown",
            ),
            (
                "turned off",
                on_b(at_rest(json!({"progress": {"enabled": false}}), "new new new"), stuck()),
                "PodsReady: ; Some(5) Unknown",
            ),
            (
                "suspended",
                on_b(at_rest(json!({"suspend": true}), ""), stuck()),
                "Suspended: Advancing; Some(7) Suspended",
            ),
            (
                "a new leader keeps the last report",
                was(behind(9)).and(|it| it.snapshot.offsets = Offsets::Pending),
                "Advancing: Advancing; Some(9) Advancing",
            ),
            ("traffic is no turn", on_b(was(behind(0)), behind(9)), "CaughtUp: CaughtUp; Some(0) CaughtUp"),
            (
                "a turn brings the figures at once",
                on_b(was(behind(0)), stuck()),
                "Stuck: Stuck; Some(7) Stuck",
            ),
        ],
    );
    let status = on_b(running(), stuck()).plan().status;
    assert_eq!(String::from(status.partitions_with_offsets), "0-2");
}

#[test]
fn stuck_blames_a_missing_reader_before_the_handler() {
    let message = |fixture| {
        let status = on_b(fixture, stuck()).plan().status;
        condition::find(&status.conditions, ADVANCING).unwrap().message.clone()
    };
    let usual = "a handler hangs or fails; or the program has not stored its last offset: pod app-1 is stuck on s-b \
                 at or after offset 42, which is 1m old";
    let without_a = running().read_by([("b", subscription(1, 0)), ("c", subscription(2, 0))]);
    let without_b = running().read_by([("a", subscription(0, 0)), ("c", subscription(2, 0))]);
    assert_eq!(message(running()), usual);
    assert_eq!(message(without_a), usual);
    assert_eq!(message(without_b), format!("nobody reads s-b; or {usual}"));
}

#[test]
fn restarts() {
    let describe = |fixture: Fixture| {
        let plan = fixture.plan();
        let recorded = plan.writes.record.is_some_and(|it| it.status.restarting_since.is_some());
        assert!(recorded || plan.writes.stops.is_empty() || plan.status == fixture.snapshot.status);
        let requeue = if plan.writes.stops.is_empty() { plan.requeue } else { Requeue::Never };
        with(
            joined(plan.writes.stops.iter().map(|stop| format!("{}: {}", stop.pod.name, stop.cause))),
            requeue,
        )
    };
    let under = |restart: &str, pods| {
        at_rest(json!({"progress": {"restart": restart, "stuckAfterSeconds": 60}}), pods)
    };
    let all_stuck = |pods| under("WhenStuck", pods).measured([stuck(); 3]);
    let unread = |restart| {
        let others = [("a", subscription(0, 0)), ("c", subscription(2, 0))];
        on_b(under(restart, "new new new").read_by(others), Measure { is_unread: true, ..behind(0) })
    };
    let since = |seconds| {
        move |it: &mut Fixture| it.snapshot.status.restarting_since = Some(condition::stamp(at(seconds)))
    };
    let paused = json!({"progress": {"restart": "WhenStuck", "stuckAfterSeconds": 60}, "updateStrategy": {"paused": true}});
    let shared = |first_seen| {
        let progress = json!({"restart": "WhenStuck", "stuckAfterSeconds": 60});
        let fixture = at_rest(json!({"assignment": "Balanced", "replicas": 1, "progress": progress}), "new");
        on_b(fixture.read_by([("b", Subscription { first_seen, ..subscription(0, 0) })]), stuck())
    };
    let tried =
        |it: &mut Fixture| it.state.restarts.note("s-b", jiff::SignedDuration::from_secs(60), at(-100));
    check(
        describe,
        [
            ("never by default", running().measured([stuck(); 3]), ""),
            ("one at a time", all_stuck("new new new"), "app-0: s-a is stuck"),
            ("WhenUnread leaves a stuck one", under("WhenUnread", "new new new").measured([stuck(); 3]), ""),
            ("unread", unread("WhenUnread"), "app-1: s-b has had no reader for stuckAfterSeconds"),
            ("its slot is empty", unread("WhenUnread").and(|it| drop(it.snapshot.pods.remove(1))), ""),
            (
                "WhenStuck includes that",
                unread("WhenStuck"),
                "app-1: s-b has had no reader for stuckAfterSeconds",
            ),
            ("its own last restart has not ended", all_stuck("new:down new new").and(since(-200)), ""),
            (
                "a pod that was down before is no bar",
                all_stuck("new:down new new").and(since(-50)),
                "app-1: s-b is stuck",
            ),
            (
                "a new pod gets its time",
                on_b(under("WhenStuck", "new new:fresh new"), stuck()),
                "; again in 58 s",
            ),
            ("it backs off", on_b(under("WhenStuck", "new new new"), stuck()).and(tried), "; again in 20 s"),
            (
                "not while the stream is in trouble",
                all_stuck("new new new").and(|it| it.snapshot.stream.is_ready = false),
                "",
            ),
            ("nor during a release", app(paused, "old old old").lagging([5; 3]).measured([stuck(); 3]), ""),
            (
                "nor for a subscription from its address on another's partition",
                on_b(under("WhenStuck", "new - new").read_by([("b", subscription(0, 0))]), stuck()),
                "",
            ),
            ("a Balanced pod is known by its address", shared(at(-50)), "app-0: s-b is stuck"),
            ("unless the subscription is older than it", shared(at(-200)), ""),
        ],
    );
}
