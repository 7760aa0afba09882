//! What is decided otherwise for a consumer whose pods have the sidecar.

use serde_json::{Value, json};
use weir_shared::{
    condition::{
        self,
        ConditionType::{self, Advancing, BacklogAtRisk, Consuming},
    },
    consumer::Remedy,
};

use super::{
    fixture::{Fixture, app, behind, stuck},
    holds::describe,
};
use crate::{
    monitor::view::{Measure, Names, Origin, StartOutcome},
    testing::{at, check},
};

fn written() -> Value {
    json!({"port": 8080, "connectionSecret": {"name": "login"}})
}

fn delivered(mut fields: Value, pods: &str) -> Fixture {
    fields["delivery"] = written();
    app(fields, pods).saved().was_delivered()
}

impl Fixture {
    /// The last good spec has `delivery`.
    fn was_delivered(self) -> Self {
        self.revision(|good| good.template.delivery = serde_json::from_value(written()).unwrap())
    }
}

fn said(fixture: &Fixture, type_: ConditionType) -> String {
    let found = condition::find(&fixture.plan().status.conditions, type_).cloned();
    found.map(|it| format!("{}: {}", it.reason, it.message)).unwrap_or_default()
}

fn unstored(measure: Measure) -> Measure {
    Measure { stored: None, origin: Origin::NotTheProgram, ..measure }
}

#[test]
fn a_pod_waits_only_for_a_start_that_its_reader_needs() {
    let new = |fields| delivered(fields, "").unstarted();
    let (all, waiting) = ("PodsNotReady +0:new +1:new +2:new", "StoringStart store:0 store:1 store:2");
    let leaving = app(json!({}), "").was_delivered();
    let undecided = new(json!({})).and(|it| it.snapshot.view.names = Names::default());
    check(
        describe,
        [
            ("by default", new(json!({})), all),
            ("under First", new(json!({"startFrom": "First"})), all),
            ("under End", new(json!({"startFrom": "End"})).reported(), waiting),
            ("until it is known to be no successor", undecided, waiting),
            (
                "while a rollback may start a program",
                app(json!({"delivery": written()}), "").unstarted(),
                waiting,
            ),
            ("a program takes over where no offset is", leaving, "Updating store:0 store:1 store:2"),
        ],
    );
}

#[test]
fn a_start_that_is_not_stored_is_no_risk() {
    let fixture = delivered(json!({}), "").unstarted().and(|it| it.snapshot.view.names = Names::default());
    let overdue =
        (0..3).fold(fixture, |it, position| it.start_fared(position, StartOutcome::Overdue("down".into())));
    assert_eq!(said(&overdue, BacklogAtRisk), "");
    assert_eq!(overdue.plan().status.missed_start, None);
}

#[test]
fn the_offsets_count_before_any_is_stored_and_that_is_not_remembered() {
    let fixture = |measure| delivered(json!({}), "new new new").lagging([0; 3]).measured([measure; 3]);
    let waiting = fixture(unstored(behind(5)));
    assert!(said(&waiting, Advancing).starts_with("Advancing"));
    let status = waiting.plan().status;
    assert_eq!(
        (status.lag, status.has_stored, status.sidecar_image.as_deref()),
        (Some(15), Some(false), Some("weir:1"))
    );
    assert!(status.update_progress.unwrap().progress_check.is_some(), "a release waits for progress");

    let empty = fixture(Measure { origin: Origin::NeverHeldAMessage, ..Measure::default() });
    assert_eq!(said(&empty, Advancing), "CaughtUp: the stream has never held a message");
}

#[test]
fn the_status_names_the_very_message_and_where_to_read_why() {
    let moved = Measure { advanced_at: Some(at(-1)), ..behind(0) };
    let fixture =
        delivered(json!({}), "new new new").lagging([0; 3]).measured([unstored(stuck()), moved, moved]);
    let message = said(&fixture, Advancing);
    assert!(message.contains("`kubectl weir status app`") && message.contains(" at offset 42,"), "{message}");
    assert_eq!(fixture.plan().status.partitions[0].remedy, Some(Remedy::Skip));
    assert!(
        said(&delivered(json!({}), "new new new").read_by([]), Consuming).contains("check delivery.port")
    );
}
