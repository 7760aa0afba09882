//! The driver, against a cluster that never changes and fails the calls that it is told to.

use std::{cell::RefCell, collections::HashMap};

use futures::FutureExt;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use weir_shared::{
    condition::{self, ConditionType::Advancing},
    consumer::SuperStreamConsumerStatus,
    event::Event,
    object::ObjectKey,
};

use super::fixture::{Fixture, app, balanced, behind, plain, template};
use crate::{
    consumer::{
        execute::{ConsumerReconciler, Environment, Outcome},
        input::{Freshness, Refusal, Snapshot},
        plan::Plan,
        writes::{Start, Write},
    },
    driver::{Driver, Failure, FailureKind, Host, Pace, Sleep, WakeUp},
    testing::{at, check, joined, with},
};

struct Script {
    fixture: Fixture,
    /// The call that fails; with `refused ` before it, the call that is refused.
    fault: &'static str,
    /// What the failure is, unless it is a lost compare-and-swap.
    kind: Option<FailureKind>,
    calls: RefCell<Vec<&'static str>>,
    events: RefCell<Vec<String>>,
    /// The last that no plan stood behind.
    unplanned: RefCell<SuperStreamConsumerStatus>,
}

impl Script {
    fn new(fixture: Fixture, fault: &'static str) -> Self {
        let (calls, events, unplanned) = Default::default();
        Self { fixture, fault, kind: None, calls, events, unplanned }
    }

    fn call(&self, name: &'static str) -> Result<(), ()> {
        self.calls.borrow_mut().push(name);
        if self.fault == name { Err(()) } else { Ok(()) }
    }

    /// The calls of one pass, and how it ended.
    fn run(&self, driver: &mut Driver<ConsumerReconciler>) -> String {
        let ended = driver.reconcile(self, &self.fixture.snapshot.key).now_or_never().unwrap();
        let calls = joined(self.calls.take());
        match ended {
            Ok(Some(Sleep { pace: Pace::AtOnce, .. })) => with(calls, WakeUp::At(at(0))),
            Ok(_) => calls,
            Err(error) => format!("{calls}: {error}"),
        }
    }
}

impl Host for Script {
    type Snapshot = Snapshot;
    type Error = ();

    fn now(&self) -> Timestamp {
        self.fixture.snapshot.now
    }

    fn explain(&self, (): &()) -> Option<Failure> {
        self.kind.map(|kind| Failure { kind, message: "no".to_owned() })
    }

    fn cached(&self, _: &ObjectKey) -> Option<Snapshot> {
        Some(Snapshot { freshness: Freshness::Cached, ..self.fixture.snapshot.clone() })
    }

    async fn read(&self, _: &ObjectKey) -> Result<Option<Snapshot>, ()> {
        self.call("list")
            .map(|()| Some(Snapshot { freshness: Freshness::Fresh, ..self.fixture.snapshot.clone() }))
    }

    fn record(&self, _: &Snapshot, events: Vec<Event>) {
        self.events.borrow_mut().extend(events.into_iter().map(|event| event.message));
    }
}

impl Environment for Script {
    async fn read_reusing(&self, _: &Snapshot) -> Result<Option<Snapshot>, ()> {
        self.call("get")
            .map(|()| Some(Snapshot { freshness: Freshness::Complete, ..self.fixture.snapshot.clone() }))
    }

    async fn zones(&self, _: &[&str]) -> Result<HashMap<String, String>, ()> {
        self.call("zones").map(|()| HashMap::new())
    }

    async fn dry_run(&self, _: &Snapshot, _: &[&Start<'_>]) -> Result<Option<Refusal>, ()> {
        self.call("try").map(|()| None)
    }

    async fn write(&self, _: &Snapshot, write: Write<'_>) -> Result<Outcome, ()> {
        match write {
            Write::Start(_) if self.fault == "refused start" => {
                self.call("start").map(|()| Outcome::Refused(Refusal::NameTaken))
            }
            Write::Start(_) if self.fault == "rejected start" => {
                self.call("start").map(|()| Outcome::Refused(Refusal::Rejected(String::new())))
            }
            Write::Start(Start { number: 0, .. }) if self.fault == "start 0" => {
                self.call("start 0").map(|()| Outcome::Done)
            }
            Write::Start(start) => {
                self.call("start").map(|()| Outcome::Started(format!("uid-{}", start.number)))
            }
            Write::Status(_) => self.call("status").map(|()| Outcome::Done),
            Write::Stop(_) => self.call("stop").map(|()| Outcome::Done),
            Write::Scale(_) => self.call("scale").map(|()| Outcome::Done),
            _ => self.call("other").map(|()| Outcome::Done),
        }
    }

    fn publish(&self, _: &Snapshot, _: &Plan) {}

    fn publish_status(&self, _: &Snapshot, status: &SuperStreamConsumerStatus) {
        self.unplanned.replace(status.clone());
    }
}

fn release() -> Fixture {
    app(json!({"updateStrategy": {"maxUnavailable": 2}}), "old old -")
}

#[test]
fn failed_calls() {
    let pass = |fault| Script::new(release(), fault).run(&mut Driver::default());
    check(
        pass,
        [
            ("none", "", "list try status stop start other"),
            ("the read", "list", "list: cannot read the consumer and what it depends on"),
            (
                "the dry run holds up no start",
                "try",
                "list try status start other: cannot try pod app-0 in a dry run",
            ),
            ("the record ends the plan", "status", "list try status: cannot write the status"),
            ("a stop holds up no start", "stop", "list try status stop start other: cannot stop pod app-0"),
            ("the budget", "other", "list try status stop start other: cannot write PodDisruptionBudget app"),
            (
                "a refusal brings another pass",
                "refused start",
                "list try status stop start other; again in 0 s",
            ),
        ],
    );
}

#[test]
fn events_tell_only_of_what_was_done() {
    let events = |fault| {
        let script = Script::new(release(), fault);
        script.run(&mut Driver::default());
        script.events.take().join("; ")
    };
    check(
        events,
        [
            (
                "all went well",
                "",
                "stopped app-0 for the update: spec.containers[0].image has changed; started app-2",
            ),
            ("the stop failed", "stop", "started app-2"),
            ("the record failed", "status", ""),
        ],
    );
}

#[test]
fn expectations() {
    let unbudgeted = |pods| app(json!({"podDisruptionBudget": {"enabled": false}}), pods).ended();
    let second_pass = |(fault, cache)| {
        let mut driver = Driver::default();
        Script::new(unbudgeted("new - -"), fault).run(&mut driver);
        // The first pass started two pods. The cache shows these, and then loses the first pod.
        Script::new(unbudgeted(cache).later(1), "list").run(&mut driver);
        Script::new(unbudgeted("- new new").later(2), "").run(&mut driver)
    };
    check(
        second_pass,
        [
            ("the cache has shown every pod", ("", "new new new:down"), "get start status"),
            ("it has yet to show one that was read", ("", "- new new"), "list start status"),
            ("a start had no answer", ("start", "new new new:down"), "list start status"),
        ],
    );
    assert!(Script::new(plain("new new -").ended(), "").run(&mut Driver::default()).starts_with("list"));
}

/// A release at this millisecond, whose status has been written this many times. It has no budget to write.
fn rolling(pods: &str, moved: &[u32], millisecond: i64, version: u8) -> Fixture {
    let spec = json!({"podDisruptionBudget": {"enabled": false}, "updateStrategy": {"minReadySeconds": 0}});
    app(spec, pods).moved(moved).and(|it| {
        it.snapshot.now += SignedDuration::from_millis(millisecond);
        it.snapshot.version = version.to_string();
    })
}

#[test]
fn the_events_of_our_own_writes_are_awaited_for_a_moment() {
    let second_pass = |cache| {
        let mut driver = Driver::default();
        Script::new(rolling("old old old", &[], 0, 1), "").run(&mut driver);
        Script::new(cache, "").run(&mut driver)
    };
    check(
        second_pass,
        [
            ("the cache lacks the stop", rolling("old old old", &[0], 99, 2), ""),
            ("or the record", rolling("- old old", &[], 99, 1), ""),
            ("it has both", rolling("- old old", &[0], 99, 2), "get start status"),
            ("it is too slow", rolling("old old old", &[0], 100, 2), "list try stop status"),
            ("the clock is set back", rolling("old old old", &[0], -1, 2), "list try stop status"),
        ],
    );
}

#[test]
fn calls_are_spared() {
    let pass = |(fixture, fault)| Script::new(fixture, fault).run(&mut Driver::default());
    let all = || app(json!({"updateStrategy": {"maxUnavailable": 3}}), "old old old");
    let mut own_spec = json!({"updateStrategy": {"maxUnavailable": 3}});
    own_spec["consumerPodSpec"] = json!({"perRoutingKey": {"b": template("b").default}});
    check(
        pass,
        [
            ("one dry run for one spec", (all(), ""), "list try status stop stop stop other"),
            (
                "and two for two",
                (app(own_spec, "old old old"), ""),
                "list try try status stop stop stop other",
            ),
            (
                "no start follows a rejected one",
                (plain(""), "rejected start"),
                "list status start other; again in 0 s",
            ),
            ("or a failed one", (plain(""), "start"), "list status start other: cannot start pod app-0"),
            (
                "a name in use concerns one pod",
                (plain(""), "refused start"),
                "list status start start start other; again in 0 s",
            ),
            (
                "a scale-in does without zones",
                (balanced(1, "new new").saved(), "zones"),
                "list zones status stop other",
            ),
        ],
    );
}

#[test]
fn a_failure_reaches_status_at_once_or_when_it_has_lasted() {
    let reported = |(kind, seconds)| {
        let mut driver = Driver::default();
        let script = |seconds| Script { kind: Some(kind), ..Script::new(release().later(seconds), "list") };
        script(0).run(&mut driver);
        let second = script(seconds);
        second.run(&mut driver);
        second.events.take().join("; ")
    };
    let lasting = "Weir cannot read the consumer and what it depends on, and keeps trying: no";
    check(
        reported,
        [
            ("a brief fault", (FailureKind::Transient, 29), ""),
            ("a lasting one", (FailureKind::Transient, 30), lasting),
            ("a full quota", (FailureKind::Rejected, 0), lasting),
            (
                "a missing right",
                (FailureKind::Forbidden, 0),
                "the controller may not read the consumer and what it depends on; restore its role from Weir's manifests: no",
            ),
        ],
    );
}

#[test]
fn a_start_that_keeps_failing_starves_no_other() {
    let mut driver = Driver::default();
    let mut pass = |second| Script::new(plain("").ended().later(second), "start 0").run(&mut driver);
    assert!(pass(0).starts_with("list start 0 status"));
    assert!(pass(1).starts_with("list start start start 0 status"));
}

#[test]
fn a_failure_ends_only_with_a_pass_that_has_read() {
    let mut driver = Driver::default();
    let forbidden = |fixture| Script { kind: Some(FailureKind::Forbidden), ..Script::new(fixture, "list") };
    forbidden(release()).run(&mut driver);
    let at_rest = app(json!({"podDisruptionBudget": {"enabled": false}}), "new new new").saved().reported();
    assert!(forbidden(at_rest).run(&mut driver).contains("cannot read the consumer"));
}

#[test]
fn a_consumer_that_cannot_be_planned_shows_no_old_figure() {
    let mut driver = Driver::default();
    let mut shown_at = |seconds| {
        let fixture = plain("new new new").saved().lagging([0; 3]).measured([behind(0); 3]).reported();
        let script =
            Script { kind: Some(FailureKind::Forbidden), ..Script::new(fixture.later(seconds), "list") };
        script.run(&mut driver);
        let status = script.unplanned.take();
        let advancing = condition::find(&status.conditions, Advancing).unwrap();
        (status.lag, status.partitions.len(), advancing.reason.clone())
    };
    assert_eq!(shown_at(0), (Some(0), 3, "CaughtUp".to_owned()));
    assert_eq!(shown_at(44), (Some(0), 3, "CaughtUp".to_owned()));
    assert_eq!(shown_at(45), (None, 0, "Unmeasured".to_owned()));
}

#[test]
fn the_replicas_are_written_only_on_the_version_that_was_read() {
    let spec = json!({
        "assignment": "Balanced",
        "replicas": 1,
        "autoscaling": {"targetLag": 100, "minReplicas": 1},
        "podDisruptionBudget": {"enabled": false},
    });
    let busy = || app(spec.clone(), "new").saved().ended().lagging([0; 3]).measured([behind(500); 3]);
    let run = |fixture| Script::new(fixture, "").run(&mut Driver::default());
    assert_eq!(run(busy()), "list status; again in 0 s");
    assert_eq!(run(busy().reported()), "list scale");
}
