use std::sync::Arc;

use serde_json::json;
use weir_shared::condition::{self, ConditionType};

use super::fixture::{Fixture, app, behind, plain, strategy, subscription};
use crate::{
    consumer::{context::Context, desired::Desired, input::Pod, observe::Observed, plan::Plan},
    monitor::view::{Cause, Figures, Measure, Origin, Subscription, Subscriptions},
    testing::{at, check, joined, with},
};

#[test]
fn readers() {
    let consuming = |fixture: Fixture| {
        format!(
            "{:?}",
            condition::reason(&fixture.plan().status.conditions, ConditionType::Consuming).unwrap()
        )
    };
    let on_c = |more: Vec<Subscription>| {
        let others = [("a", subscription(0, 0)), ("b", subscription(1, 0))];
        plain("new new new").read_by(others.into_iter().chain(more.into_iter().map(|it| ("c", it))))
    };
    let standby = Subscription { is_active: false, ..subscription(2, 0) };
    let anonymous = || Subscription { name: None, peer: None, lag: None, ..subscription(2, 0) };
    check(
        consuming,
        [
            ("a reader that speaks AMQP 1.0", on_c(vec![anonymous()]), "StatsUnavailable"),
            ("one beside our own", on_c(vec![anonymous(), subscription(2, 0)]), "AllPartitionsRead"),
            (
                "one beside partitions with none",
                plain("new new new").read_by([("c", anonymous())]),
                "NoReader",
            ),
            ("one reader on each", on_c(vec![subscription(2, 0)]), "AllPartitionsRead"),
            (
                "known by its address alone",
                on_c(vec![Subscription { name: None, ..subscription(2, 0) }]),
                "AllPartitionsRead",
            ),
            ("known by its name alone", on_c(vec![subscription(9, 0)]), "AllPartitionsRead"),
            (
                "another program's reader",
                on_c(vec![Subscription { name: None, ..subscription(9, 0) }]),
                "NoReader",
            ),
            (
                "a namesake's pod that sends no name",
                on_c(vec![subscription(2, 0), Subscription { name: None, ..subscription(9, 0) }]).and(|it| {
                    let pod = Pod { addresses: Vec::from_iter(subscription(9, 0).peer), ..Pod::default() };
                    it.snapshot.stream.namesakes_pods.push(("ns".to_owned(), Arc::new(pod)));
                }),
                "SeveralReaders",
            ),
            ("only a standby", on_c(vec![standby]), "NoReader"),
            ("two active readers", on_c(vec![subscription(2, 0), subscription(9, 0)]), "SeveralReaders"),
            ("the broker has not been asked", plain("new new new"), "StatsUnavailable"),
            (
                "the list is overdue",
                plain("new new new").and(|it| it.snapshot.view.subscriptions = Subscriptions::Overdue),
                "StatsUnavailable",
            ),
        ],
    );
}

#[test]
fn health() {
    let health = |fixture: Fixture| {
        let observe =
            |cx: &Context| Observed::take(cx, &Desired::resolve(cx)).unwrap().layout.slots[0].health;
        let (health, wake_up) = fixture.saved().ended().in_context(observe);
        with(format!("{health:?}"), wake_up)
    };
    let waiting = || strategy(json!({"waitForReader": true}), "new");
    let older_than_the_pod = Subscription { first_seen: at(-200), ..subscription(0, 0) };
    let of_unknown_age = || [("a", Subscription { earliest: None, ..subscription(9, 0) })];
    check(
        health,
        [
            ("Ready", plain("new:fresh"), "Available"),
            ("not Ready", plain("new:down"), "Down"),
            ("terminating", plain("new:terminating"), "Down"),
            (
                "not yet for minReadySeconds",
                strategy(json!({"minReadySeconds": 9}), "new:fresh"),
                "Young; again in 8 s",
            ),
            ("the broker cannot tell", waiting(), "ReadingUnknown"),
            ("it reads", waiting().read_by([("a", subscription(0, 0))]), "Available"),
            ("it reads another partition", waiting().read_by([("b", subscription(0, 0))]), "NotReading"),
            ("its predecessor's subscription", waiting().read_by([("a", older_than_the_pod)]), "NotReading"),
            (
                "a new subscription from a hidden address",
                waiting().read_by([("a", subscription(9, 0))]),
                "Available",
            ),
            (
                "one that may be a dead pod's",
                waiting().read_by(of_unknown_age()),
                "NotReading; again in 100 s",
            ),
            (
                "one that was listed before the pod, and named after it",
                waiting().read_by([("a", Subscription { earliest: Some(at(-101)), ..subscription(9, 0) })]),
                "NotReading; again in 100 s",
            ),
            (
                "a new leader finds one from its address, on an older connection",
                waiting().read_by([("a", Subscription { earliest: Some(at(-101)), ..subscription(0, 0) })]),
                "NotReading; again in 50 s",
            ),
            ("and has outlasted any dead pod's", waiting().read_by(of_unknown_age()).later(100), "Available"),
        ],
    );
}

#[test]
fn lag_in_status() {
    let report = |fixture: Fixture| {
        let (status, wake_up) = (fixture.plan().status, fixture.wake_up());
        let worst =
            joined(status.worst_partitions.iter().map(|it| format!("{}:{}", it.partition, it.reason)));
        with(format!("{:?} [{worst}]", status.lag), wake_up)
    };
    let was_100 = || plain("new new new").saved().lagging([100, 0, 0]).reported();
    let recently = |fixture: &mut Fixture| fixture.memory.lag_written_at = Some(at(-10));
    let reading = |reading| was_100().and(|it| it.snapshot.view.subscriptions = reading);
    check(
        report,
        [
            (
                "the furthest behind is first",
                was_100().lagging([1, 0, 500]),
                "Some(501) [s-c:Behind s-a:Behind]",
            ),
            ("a small change is not written", was_100().lagging([105, 0, 0]), "Some(100) [s-a:Behind]"),
            (
                "nor one too soon",
                was_100().lagging([900, 0, 0]).and(recently),
                "Some(100) [s-a:Behind]; again in 20 s",
            ),
            (
                "an unknown lag is withdrawn at once",
                reading(Subscriptions::Failed(String::new())).and(recently),
                "None []",
            ),
            (
                "no reader is no zero",
                was_100().read_by([("a", subscription(0, 7)), ("b", subscription(1, 0))]),
                "None [s-c:NoReader s-a:Behind]",
            ),
            ("a new leader keeps the last report", reading(Subscriptions::Pending), "Some(100) [s-a:Behind]"),
        ],
    );
}

#[test]
fn scaling_on_lag() {
    let scale = |fixture: Fixture| {
        let Plan { writes, stabilization, .. } = fixture.plan();
        let rest = if stabilization.is_some() { "stays for now" } else { "stays" };
        writes.scale.map_or(rest.to_owned(), |it| format!("{} {:?}", it.replicas, it.cause))
    };
    let of = |replicas: u32| {
        let autoscaling = json!({"targetLag": 100, "minReplicas": 1, "maxReplicas": 9});
        app(json!({"assignment": "Balanced", "replicas": replicas, "autoscaling": autoscaling}), "")
    };
    let sleepy = |replicas: u32| {
        let autoscaling = json!({"targetLag": 100, "minReplicas": 0, "maxReplicas": 9});
        app(json!({"assignment": "Balanced", "replicas": replicas, "autoscaling": autoscaling}), "")
    };
    let caught_up = |replicas| sleepy(replicas).saved().lagging([0; 3]).measured([behind(0); 3]);
    let never_stored = Measure { stored: None, ..behind(0) };
    let only_started = Measure { origin: Origin::NeverHeldAMessage, ..behind(0) };
    let b_unknown = |it: &mut Fixture| {
        Arc::make_mut(&mut it.snapshot.view.partitions)[1] = Figures::Unknown(Cause::Overdue)
    };
    let has_stored = |it: &mut Fixture| it.snapshot.status.has_stored = Some(true);
    let opened = |fixture: &mut Fixture| fixture.memory.stabilization = fixture.plan().stabilization;
    check(
        scale,
        [
            ("up at once", of(1).lagging([100, 100, 0]), "2 LagIsHigh"),
            ("one partition asks for one pod", of(1).lagging([1_000_000, 0, 0]), "stays"),
            ("no more pods than partitions", of(5).lagging([100; 3]), "3 OutOfBounds"),
            ("true lag ends a false one", of(3).lagging([9000; 3]).measured([behind(0); 3]), "stays for now"),
            (
                "what a client has buffered counts",
                of(1).lagging([0; 3]).measured([behind(500); 3]),
                "3 LagIsHigh",
            ),
            ("the known partitions raise it", of(1).measured([behind(500); 3]).and(b_unknown), "2 LagIsHigh"),
            ("and never lower it", of(3).measured([behind(0); 3]).and(b_unknown), "stays"),
            ("nor does the broker's figure", of(3).lagging([0; 3]).and(has_stored).blind(), "stays"),
            ("unless no offset was ever seen", of(3).lagging([0; 3]).blind(), "stays for now"),
            (
                "a poll that fails ends no window, and keeps it",
                caught_up(1).and(opened).later(300).unconfirmed(&[1]),
                "stays for now",
            ),
            ("no sleep before it has stored", caught_up(1).measured([only_started; 3]), "stays"),
            ("to sleep", caught_up(1).and(opened).later(300), "0 LagHasStayedLow"),
            (
                "not without an offset on each",
                caught_up(1).measured([behind(0), behind(0), never_stored]),
                "stays",
            ),
            ("nor with one message", caught_up(1).measured([behind(0), behind(0), behind(1)]), "stays"),
            ("it sleeps on", caught_up(0), "stays"),
            ("and under a new leader", caught_up(0).unmeasured(), "stays"),
            ("and while polls fail", caught_up(0).unconfirmed(&[0, 1, 2]), "stays"),
            ("a minute of that on one partition wakes it", caught_up(0).and(b_unknown), "1 Woken"),
            ("a message wakes it", caught_up(0).measured([behind(0), behind(1), behind(0)]), "1 Woken"),
            ("so does unknown lag", caught_up(0).blind(), "1 Woken"),
            ("and a release", sleepy(0).measured([behind(0); 3]), "1 Woken"),
            ("unknown lag changes nothing", of(3), "stays"),
            ("down only after the window", of(3).lagging([0; 3]), "stays for now"),
            (
                "and then to its peak",
                of(3).lagging([100, 50, 0]).and(opened).lagging([0; 3]).later(300),
                "2 LagHasStayedLow",
            ),
        ],
    );
}
