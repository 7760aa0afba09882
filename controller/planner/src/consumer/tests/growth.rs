//! `growth: Auto`. The stream has grown from `a` to `a b`.

use std::sync::Arc;

use serde_json::{Value, json};
use weir_shared::{
    condition::{self, ConditionType::BacklogAtRisk},
    reason::Reason,
    stream::AutoGrowth,
};

use super::{
    barrier::describe,
    fixture::{Fixture, app, behind, stuck},
};
use crate::{
    monitor::view::{Backlog, Measure, Origin, StartOutcome},
    testing::{at, check},
};

/// Messages wait, and the oldest was written at this second.
fn waiting_since(second: i64) -> Measure {
    Measure { backlog: Backlog::Waiting { first: 42, count: 5, written_at: at(second) }, ..behind(0) }
}

fn empty() -> Measure {
    Measure::default()
}

fn grown(fields: Value, pods: &str, [parent, child]: [Measure; 2]) -> Fixture {
    let fixture = app(fields, pods).keys(&["a", "b"]).saved().ended().unstarted();
    let fixture = fixture.measured([parent, child, empty()]).start_fared(1, StartOutcome::Stored);
    fixture.and(|it| {
        it.snapshot.status.has_stored = Some(false);
        it.snapshot.stream.growths = Arc::new([AutoGrowth { from: 1, to: 2 }]);
    })
}

fn with(measures: [Measure; 2]) -> Fixture {
    grown(json!({}), "new", measures)
}

const HELD: &str = "True/WaitingForParent";
const STARTED: &str = "False/PodsNotReady +1";
const LET_GO: &str = "False/PodsNotReady +1 OrderNotKept";

#[test]
fn a_child_waits_while_its_parent_has_older_messages() {
    let tolerant = json!({"progress": {"tolerance": 5}});
    let replayed = with([behind(0), empty()]).reported().and(|it| it.snapshot.pods.truncate(1));
    check(
        describe,
        [
            ("the parent is caught up", with([behind(0), empty()]), STARTED),
            ("or keeps up", with([waiting_since(-5), empty()]), STARTED),
            ("or is within tolerance", grown(tolerant, "new", [behind(5), empty()]), STARTED),
            ("it is behind", with([behind(5), empty()]), HELD),
            (
                "on messages that are older than the child's",
                with([waiting_since(-5), waiting_since(-4)]),
                HELD,
            ),
            ("on newer ones alone", with([waiting_since(-60), waiting_since(-61)]), STARTED),
            ("a failed poll ends no hold", with([behind(0), empty()]).unconfirmed(&[0]), HELD),
            ("nor does a new leader", with([behind(0), empty()]).unmeasured(), HELD),
            (
                "one that was let go is not held again",
                replayed.measured([behind(5), empty(), empty()]),
                STARTED,
            ),
            (
                "nor is one that has had a pod",
                with([behind(5), empty()]).and(|it| it.snapshot.status.started_partitions.0.extend([1])),
                STARTED,
            ),
            (
                "or an offset, under a status that is lost",
                with([behind(5), behind(1)]).start_fared(1, StartOutcome::Found),
                STARTED,
            ),
        ],
    );
}

#[test]
fn it_waits_for_nothing_that_only_a_person_could_change() {
    let near = Measure { is_near_retention: true, ..waiting_since(-4) };
    let unstored = || with([Measure { origin: Origin::NotTheProgram, ..behind(5) }, empty()]);
    let no_multiple = |parent| {
        with([parent, parent]).keys(&["a", "b", "c"]).start_fared(2, StartOutcome::Stored).and(|it| {
            it.snapshot.stream.growths = Arc::new([AutoGrowth { from: 2, to: 3 }]);
        })
    };
    let shared = |parent| {
        grown(json!({"assignment": "Balanced", "replicas": 1}), "", [parent, empty()])
            .start_fared(0, StartOutcome::Found)
    };
    check(
        describe,
        [
            ("the parent is stuck", with([stuck(), empty()]), LET_GO),
            ("or unknown", with([behind(5), empty()]).blind(), LET_GO),
            ("or suspended", grown(json!({"suspendedRoutingKeys": ["a"]}), "", [behind(5), empty()]), LET_GO),
            (
                "its program may yet store",
                unstored().and(|it| Arc::make_mut(&mut it.snapshot.pods[0]).ready_since = Some(at(-59))),
                HELD,
            ),
            ("it has had a minute for that", unstored(), LET_GO),
            ("the child is near retention", with([behind(5), near]), LET_GO),
            (
                "the annotation",
                with([behind(5), empty()]).and(|it| it.snapshot.skip_barrier = Some("2".into())),
                LET_GO,
            ),
            ("no multiple", no_multiple(behind(5)), "False/PodsNotReady +1 +2 OrderNotKept"),
            ("which costs one that keeps up nothing", no_multiple(behind(0)), "False/PodsNotReady +1 +2"),
            (
                "its third partition waits only for the others to be measured",
                no_multiple(behind(5)).and(|it| it.snapshot.status.has_stored = Some(true)).unmeasured(),
                STARTED,
            ),
            ("Balanced", shared(behind(5)), "False/PodsNotReady +0 OrderNotKept"),
            ("the same", shared(behind(0)), "False/PodsNotReady +0"),
        ],
    );
}

#[test]
fn status_tells_of_the_lost_order_while_older_messages_wait() {
    let risk = |parent| {
        let status = with([stuck(), empty()]).plan().status;
        let later = with([parent, empty()]).later(40).and(|it| it.snapshot.status = status);
        condition::find(&later.plan().status.conditions, BacklogAtRisk).and_then(Reason::of)
    };
    assert_eq!(risk(behind(5)), Some(Reason::OrderNotKept));
    assert_eq!(risk(waiting_since(5)), None);
}
