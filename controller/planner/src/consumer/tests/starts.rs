//! What is stored before a pod, and for how long the pod waits.

use std::sync::Arc;

use serde_json::{Value, json};
use weir_shared::{
    condition::{
        self,
        ConditionType::{BacklogAtRisk, Stalled},
        Why,
    },
    reason::Reason,
};

use super::{
    fixture::{Fixture, app, behind},
    holds::describe,
};
use crate::{
    monitor::{
        target::Permit,
        view::{
            Measure,
            StartOutcome::{self, Found, Hindered, Needless, Overdue, Stored, TooLate},
        },
    },
    testing::{check, joined},
};

fn new(fields: Value, pods: &str) -> Fixture {
    app(fields, pods).saved().unstarted()
}

fn from(start: &str) -> Fixture {
    new(json!({"startFrom": start}), "")
}

fn unset() -> Fixture {
    new(json!({}), "")
}

fn overdue() -> StartOutcome {
    Overdue("the port is closed".to_owned())
}

impl Fixture {
    fn all_fared(self, outcome: &StartOutcome) -> Self {
        (0..3).fold(self, |fixture, position| fixture.start_fared(position, outcome.clone()))
    }

    fn loses_its_pods(self) -> Self {
        self.and(|it| it.snapshot.pods.clear())
    }

    fn says(&self, type_: weir_shared::condition::ConditionType) -> Option<String> {
        let found = condition::find(&self.plan().status.conditions, type_).cloned()?;
        Some(format!("{}: {}", found.reason, found.message))
    }
}

#[test]
fn a_first_pod_waits_for_its_start() {
    let shared = |pods| new(json!({"assignment": "Balanced", "replicas": 2}), pods);
    let grown = || shared("new new").keys(&["a", "b", "c", "d"]);
    let not_allowed =
        |it: &mut Fixture| it.snapshot.stream.name_obstacle = Some(Why::new(Reason::NameNotAllowed, ""));
    let (all, waiting) = ("PodsNotReady +0:new +1:new +2:new", "store:0 store:1 store:2");
    check(
        describe,
        [
            ("with no field set", unset(), "StoringStart store:0 store:1 store:2"),
            (
                "each partition by itself",
                unset().start_fared(0, Stored).start_fared(1, Hindered(String::new())).start_fared(2, Found),
                &format!("StoringStart +0:new +2:new {waiting}"),
            ),
            (
                "one node's word will not do",
                unset().measured([behind(0); 3]),
                &format!("StoringStart {waiting}"),
            ),
            ("the default gives up", unset().all_fared(&overdue()), &format!("{all} {waiting}")),
            ("also where there is no room", unset().all_fared(&TooLate), &format!("{all} {waiting}")),
            ("First does not", from("First").all_fared(&overdue()), &format!("StartNotStored {waiting}")),
            ("even with no room", from("First").all_fared(&TooLate), &format!("StartNotStored {waiting}")),
            (
                "or under a name that is not allowed",
                from("First").and(not_allowed),
                &format!("NameNotAllowed {waiting}"),
            ),
            ("Program asks for none", from("Program"), all),
            ("nor does a consumer without progress", new(json!({"progress": {"enabled": false}}), ""), all),
            ("nothing is stored under a pod", new(json!({}), "new new new"), "PodsReady"),
            ("nor beside a reset", new(json!({}), "new - new").claimed("b"), "ResettingOffsets"),
            (
                "Balanced pods wait for all",
                shared("").start_fared(0, Stored).start_fared(2, Stored),
                &format!("StoringStart {waiting}"),
            ),
            ("and do not roll for growth before it", grown(), "StoringStart store:3"),
            ("but afterwards", grown().start_fared(3, Stored), "PartitionsUnread -0 store:3"),
            (
                "they may read any partition of a stream that was made anew",
                shared("new new").keys(&["b", "a"]),
                "PartitionsUnread -0",
            ),
        ],
    );
    let stalled = from("First").all_fared(&TooLate).says(Stalled).unwrap();
    assert!(stalled.starts_with("StartNotStored") && stalled.contains("startFrom: Program"), "{stalled}");
}

#[test]
fn the_monitor_is_told_where_a_pod_waits_no_longer() {
    let fared =
        unset().start_fared(0, Stored).start_fared(1, Hindered(String::new())).start_fared(2, overdue());
    assert_eq!(fared.plan().watch.unwrap().answered_starts, [0, 2].into());
}

#[test]
fn a_later_pod_gets_a_start_where_the_offset_has_gone() {
    let has_run =
        |fields| app(fields, "new new new").saved().measured([behind(0); 3]).reported().loses_its_pods();
    let with = |first: Measure| has_run(json!({})).measured([first, behind(0), behind(0)]);
    let gone = || with(Measure { stored: None, ..behind(5) });
    let evicted = |first: Measure| {
        let running = app(
            json!({"assignment": "Balanced", "replicas": 1, "updateStrategy": {"type": "OnDelete"}}),
            "new:terminating",
        );
        running.saved().measured([behind(0); 3]).reported().measured([first, behind(0), behind(0)])
    };
    let (all, rest) = ("PodsNotReady +0:new +1:new +2:new", "PodsNotReady +1:new +2:new store:0");
    check(
        describe,
        [
            ("it is there", has_run(json!({})), all),
            ("it has gone", gone(), rest),
            ("status remembers that", gone().reported().blind(), rest),
            ("it is stored", gone().start_fared(0, Stored), &format!("{all} store:0")),
            (
                "it may have gone while the partition was held",
                with(Measure { was_held: true, ..behind(5) }),
                rest,
            ),
            (
                "it has not",
                with(Measure { was_held: true, ..behind(5) }).start_fared(0, Needless),
                &format!("{all} store:0"),
            ),
            ("a Balanced pod does not wait for one that stops", evicted(behind(0)), "PodsNotReady +1:new"),
            ("unless it needs a start", evicted(Measure { stored: None, ..behind(5) }), "PodsNotReady"),
            (
                "the limited wait begins after the grace period",
                evicted(Measure { stored: None, ..behind(5) }).later(30),
                "PodsNotReady store:0",
            ),
            ("a broker that is down delays no pod", has_run(json!({})).blind(), all),
            (
                "nor does First wait for ever",
                has_run(json!({"startFrom": "First"}))
                    .measured([Measure::default(); 3])
                    .all_fared(&overdue()),
                &format!("{all} store:0 store:1 store:2"),
            ),
        ],
    );
}

#[test]
fn a_partition_that_had_a_pod_under_version_2_gets_no_start() {
    let old = |fields| {
        app(fields, "new new new").saved().reported().loses_its_pods().and(|it| {
            (it.snapshot.status.has_stored, it.snapshot.status.started_partitions) = Default::default();
        })
    };
    check(
        describe,
        [
            ("it did not record them", old(json!({})), "PodsNotReady +0:new +1:new +2:new"),
            (
                "but under First it did",
                old(json!({"startFrom": "First"})),
                "StoringStart store:0 store:1 store:2",
            ),
        ],
    );
}

#[test]
fn end_is_recorded_before_it_is_stored_and_holds_only_for_the_partitions_that_there_were() {
    let requests = |fixture: Fixture| {
        joined(fixture.plan().watch.unwrap().starts.values().map(|it| match (&it.permit, it.is_at_end) {
            (Permit::Store, true) => "end",
            (Permit::Store, false) => "first",
            _ => "-",
        }))
    };
    let has_one = || from("End").measured([behind(0), Measure::default(), Measure::default()]);
    check(
        requests,
        [
            ("not before the offsets are known", from("End").unmeasured().reported(), "- - -"),
            ("nor before the record", from("End"), "- - -"),
            ("then", from("End").reported(), "end end end"),
            (
                "also after a crash half way",
                from("End").reported().measured([behind(0), Measure::default(), Measure::default()]),
                "end end end",
            ),
            ("a later partition", from("End").reported().keys(&["a", "b", "c", "d"]), "end end end first"),
            ("a name that has an offset", has_one(), "first first first"),
        ],
    );
}

#[test]
fn a_start_that_was_missed_is_told_until_it_cannot_matter() {
    let missed = || {
        let status = unset().all_fared(&overdue()).plan().status;
        app(json!({}), "new new new").saved().lagging([0; 3]).and(|it| it.snapshot.status = status)
    };
    let told = missed().says(BacklogAtRisk).unwrap();
    for words in
        ["StartNotStored: ", "s-a, s-b, s-c", "the port is closed", "reset-offsets app --key KEY --to-first"]
    {
        assert!(told.contains(words), "{told}");
    }
    let begun = |positions: &[u32]| {
        missed().and(|it| it.snapshot.view.begun_at_first = Arc::new(positions.iter().copied().collect()))
    };
    assert!(begun(&[0, 1]).says(BacklogAtRisk).unwrap().contains("started on s-c with"));
    assert_eq!(begun(&[0, 1, 2]).says(BacklogAtRisk), None);
    assert!(missed().later(86_399).says(BacklogAtRisk).is_some());
    assert_eq!(missed().later(86_400).says(BacklogAtRisk), None);
}
