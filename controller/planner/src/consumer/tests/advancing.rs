use std::sync::Arc;

use serde_json::json;
use weir_shared::{
    condition::{
        self,
        ConditionType::{Advancing, BacklogAtRisk},
        Why,
    },
    consumer::LossCause,
    partition::Refusal,
    reason::Reason,
};

use super::fixture::{Fixture, app, behind, stuck, subscription};
use crate::{
    driver::WakeUp,
    monitor::view::{Backlog, Cause, Figures, Loss, Measure, Origin, Pace, Subscription, Subscriptions},
    testing::{at, check, joined, with},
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
        let reasons = [Advancing, BacklogAtRisk].map(|type_| condition::find(&status.conditions, type_));
        let reasons = joined(reasons.into_iter().flatten().map(|it| &it.reason));
        format!("{}: {reasons}; {:?} {}", status.summary.unwrap(), status.lag, status.partitions[1].state)
    };
    let each = |change: fn(Subscription) -> Subscription| {
        on_b(running(), stuck())
            .read_by([("a", 0), ("b", 1), ("c", 2)].map(|(key, pod)| (key, change(subscription(pod, 1)))))
    };
    let unstored = Measure { stored: None, origin: Origin::NotTheProgram, ..stuck() };
    let lost =
        Measure { stored: None, loss: Some(Loss { at: at(-5), cause: LossCause::Retention }), ..behind(9) };
    let c_has_no_replica = |it: &mut Fixture| {
        Arc::make_mut(&mut it.snapshot.view.partitions)[2] =
            Figures::Unknown(Cause::Refused(Refusal::NoReplica));
    };
    let pace = |pace| Measure { pace, ..behind(9) };
    let first_poll_fails = |it: &mut Fixture| {
        it.snapshot.view.partitions =
            vec![Figures::Unconfirmed { last: None, cause: Some(Cause::Port("".into())) }; 3].into();
    };
    let recently = |it: &mut Fixture| it.memory.lag_written_at = Some(at(-10));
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
            ("status is no input", on_b(was(stuck()), behind(7)), "Advancing: Advancing; Some(7) Advancing"),
            (
                "stuckAfterSeconds was raised just now",
                on_b(at_rest(json!({"progress": {"stuckAfterSeconds": 901}}), "new new new"), stuck()),
                "NotMoving: NotMoving; Some(7) NotMoving",
            ),
            (
                "not moving is told at once",
                on_b(was(behind(9)), pace(Pace::NotMoving(at(-30)))),
                "NotMoving: NotMoving; Some(9) NotMoving",
            ),
            (
                "so is falling behind",
                on_b(was(behind(9)), pace(Pace::FallingBehind)),
                "FallingBehind: FallingBehind; Some(9) FallingBehind",
            ),
            (
                "one partition is unknown, and the others are judged",
                on_b(was(behind(0)), behind(9)).and(c_has_no_replica),
                "Unmeasured: Unmeasured; None Advancing",
            ),
            ("also as stuck", on_b(running(), stuck()).and(c_has_no_replica), "Stuck: Stuck; None Stuck"),
            (
                "a poll that fails changes nothing",
                was(stuck()).later(0).unconfirmed(&[0, 1, 2]),
                "Stuck: Stuck; Some(7) Stuck",
            ),
            (
                "nor does a new leader's first",
                was(behind(9)).and(first_poll_fails),
                "Advancing: Advancing; Some(9) Advancing",
            ),
            (
                "a new consumer is told at once",
                running().and(first_poll_fails),
                "StreamPortUnreachable: StreamPortUnreachable; Some(5) Unknown",
            ),
            (
                "unknown is never the broker's zero",
                was(behind(9)).lagging([0; 3]).blind(),
                "StreamPortUnreachable: StreamPortUnreachable; None Unknown",
            ),
            (
                "a start is not the program's",
                running().measured([Measure { origin: Origin::NotTheProgram, ..stuck() }; 3]),
                "NoStoredOffset: NoStoredOffset; Some(5) Unknown",
            ),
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
                running().blind(),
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
                was(behind(9)).unmeasured(),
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
        condition::find(&status.conditions, Advancing).unwrap().message.clone()
    };
    let usual = "a handler hangs or fails; or the program has not stored its last offset: pod app-1 is stuck on s-b \
                 at or after offset 42, written at 1970-01-12T13:45:40Z. No other pod has moved its offset since, so the \
                 cause may be shared, such as a database that is down";
    let without_a = running().read_by([("b", subscription(1, 0)), ("c", subscription(2, 0))]);
    let without_b = running().read_by([("a", subscription(0, 0)), ("c", subscription(2, 0))]);
    assert_eq!(message(running()), usual);
    assert_eq!(message(without_a), usual);
    assert_eq!(message(without_b), format!("nobody reads s-b; or {usual}"));
}

fn message_of(fixture: &Fixture, type_: weir_shared::condition::ConditionType) -> Option<String> {
    condition::find(&fixture.plan().status.conditions, type_).map(|it| it.message.clone())
}

#[test]
fn what_cannot_be_measured_is_named_with_its_cause() {
    let unknown = |refusal| Figures::Unknown(Cause::Refused(refusal));
    let figures = [unknown(Refusal::Missing), Figures::Confirmed(behind(0)), unknown(Refusal::Forbidden)];
    let fixture = running().and(|it| it.snapshot.view.partitions = figures.into());
    assert_eq!(
        message_of(&fixture, Advancing).unwrap(),
        "s-a cannot be measured: it does not exist; s-c cannot be measured: the user lacks read permission on it"
    );
    assert_eq!(fixture.plan().progress.unknown_for, Some(Reason::Unmeasured));

    let unused = Measure { origin: Origin::NeverHeldAMessage, ..behind(0) };
    let started = running().measured([unused; 3]);
    assert_eq!(message_of(&started, Advancing).unwrap(), "the stream has never held a message");
    assert_eq!(started.plan().status.has_stored, Some(false));
}

#[test]
fn a_skip_is_offered_only_beside_a_pod_that_moves() {
    let describe = |fixture: Fixture| {
        let is_shared = message_of(&fixture, Advancing).unwrap().contains("the cause may be shared");
        let status = fixture.plan().status;
        assert_eq!(status.standstills[0].others_moved, !is_shared);
        format!("{}, {:?}", if is_shared { "shared" } else { "its own" }, status.partitions[1].remedy)
    };
    // `b` stopped at -900.
    let a_moved = |fixture: Fixture, second, b| {
        fixture.measured([Measure { advanced_at: Some(at(second)), ..behind(0) }, b, behind(0)])
    };
    let poison = || a_moved(running(), -100, stuck());
    let one_pod = at_rest(json!({"assignment": "Balanced", "replicas": 1}), "new")
        .read_by(["a", "b", "c"].map(|key| (key, subscription(0, 0))));
    let from = |first| Measure {
        stored: None,
        backlog: Backlog::Waiting { first, count: 7, written_at: at(-60) },
        ..stuck()
    };
    check(
        describe,
        [
            ("another pod carries on", poison(), "its own, Some(Skip)"),
            ("a new leader remembers that", on_b(poison().reported(), stuck()), "its own, Some(Skip)"),
            (
                "but not of another offset",
                on_b(poison().reported(), Measure { stored: Some(50), ..stuck() }),
                "shared, None",
            ),
            ("all have stopped", running().measured([stuck(); 3]), "shared, None"),
            ("the others have had nothing to do", on_b(running(), stuck()), "shared, None"),
            ("a last store as the outage began", a_moved(running(), -890, stuck()), "shared, None"),
            ("its own pod's other partition", a_moved(one_pod, -100, stuck()), "shared, None"),
            ("nobody reads it", poison().read_by([("a", subscription(0, 0))]), "its own, None"),
            (
                "a reset could not see the readers go",
                poison().reported().and(|it| it.snapshot.view.subscriptions = Subscriptions::Overdue),
                "its own, None",
            ),
            (
                "or would be refused",
                poison().and(|it| it.snapshot.stream.name_obstacle = Some(Why::new(Reason::NameShared, ""))),
                "its own, None",
            ),
            ("it may have started at next", on_b(running(), from(2)), "shared, Some(ToFirst)"),
            ("with no room before the first message", on_b(running(), from(1)), "shared, None"),
        ],
    );
}

#[test]
fn a_loss_lasts_for_a_day_whatever_is_stored_since() {
    let lost = |cause| {
        on_b(running(), Measure { stored: None, loss: Some(Loss { at: at(-700), cause }), ..behind(0) })
    };
    // A new leader, which has seen no loss, finds an offset stored again.
    let later = |seconds| on_b(lost(LossCause::Retention).reported(), behind(0)).later(seconds);
    let told = |fixture: &Fixture| message_of(fixture, BacklogAtRisk).unwrap_or_default();
    assert!(told(&lost(LossCause::Recreated)).starts_with("the broker has lost what s-b held"));
    assert!(told(&later(86_400 - 700)).starts_with("retention has dropped messages of s-b"));
    assert!(told(&later(0).blind()).starts_with("retention"));
    assert!(later(0).blind().plan().progress.partitions[1].has_lost);

    // The offset is forgotten in the same write, so that no later leader tells of the loss again.
    assert_eq!(String::from(lost(LossCause::Retention).plan().status.partitions_with_offsets), "0,2");
    let WakeUp::At(end) = later(0).reported().wake_up() else { panic!("it never ends") };
    let end = end.duration_since(at(0)).as_secs();
    assert!(end <= 25 * 3600 - 700);
    assert_eq!((told(&later(end)), later(end).plan().status.losses), (String::new(), Vec::new()));
}

#[test]
fn a_partition_that_version_2_saw_stuck_is_handed_to_the_monitor() {
    let old = on_b(running(), stuck()).later(600).and(|it| {
        it.snapshot.status = it.plan().status;
        (it.snapshot.status.has_stored, it.snapshot.status.standstills) = Default::default();
    });
    let old = old.unmeasured();
    let plan = old.plan();
    assert_eq!((plan.status.has_stored, plan.status.standstills.len()), (Some(true), 1));
    assert_eq!(plan.watch.unwrap().standstills, [(1, (Some(41), at(300)))].into());
}

#[test]
fn restarts() {
    let describe = |fixture: Fixture| {
        let plan = fixture.plan();
        let recorded = plan.writes.checkpoint.is_some_and(|it| it.status.restarting_since.is_some());
        assert!(recorded || plan.writes.stops.is_empty() || plan.status == fixture.snapshot.status);
        let wake_up = if plan.writes.stops.is_empty() { fixture.wake_up() } else { WakeUp::Never };
        with(
            joined(plan.writes.stops.iter().map(|stop| format!("{}: {}", stop.pod.name, stop.cause))),
            wake_up,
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
        |it: &mut Fixture| it.memory.restarts.note("s-b", jiff::SignedDuration::from_secs(60), at(-100));
    check(
        describe,
        [
            ("never by default", running().measured([stuck(); 3]), ""),
            ("one at a time", all_stuck("new new new"), "app-0: s-a is stuck"),
            ("not on a figure that is unconfirmed", all_stuck("new new new").unconfirmed(&[0, 1, 2]), ""),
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
