//! Where dead letters go, and what is said of those that wait.

use std::sync::Arc;

use serde_json::json;
use weir_shared::{
    condition::{self, ConditionType::BacklogAtRisk},
    stream::Topology,
};

use super::{
    fixture::{Fixture, app, behind},
    holds::describe,
};
use crate::{
    consumer::{input::LetterStream, retention::Need},
    monitor::view::{Backlog, Figures, Measure},
    testing::{at, check},
};

/// The newest spec writes to the SuperStream `failed`, which does not exist.
fn lacking(pods: &str) -> Fixture {
    let dead_letter = json!({"superStreamReference": {"name": "failed"}});
    let delivery = json!({"port": 8080, "connectionSecret": {"name": "login"}, "deadLetter": dead_letter});
    app(json!({"delivery": delivery, "updateStrategy": {"minReadySeconds": 0}}), pods)
}

impl Fixture {
    fn failed(self, name: &str, change: impl FnOnce(&mut LetterStream)) -> Self {
        let topology = Some(Arc::new(Topology { name: name.into(), ..self.topology().clone() }));
        let mut stream = LetterStream { topology, ..LetterStream::default() };
        change(&mut stream);
        self.and(|it| it.snapshot.letters.streams = [("failed".to_owned(), stream)].into())
    }

    fn letters(self, measure: Measure) -> Self {
        self.and(|it| it.snapshot.letters.view.partitions = [Figures::Confirmed(measure)].into())
    }
}

fn usable(pods: &str) -> Fixture {
    lacking(pods).failed("failed", |_| {})
}

#[test]
fn no_pod_goes_or_comes_until_it_is_known_where_to_write() {
    let other_vhost = |it: &mut LetterStream| Arc::make_mut(it.topology.as_mut().unwrap()).vhost = "b".into();
    let (old, unusable) = (|| lacking("old old old"), "DeadLetterStreamUnusable");
    check(
        describe,
        [
            ("usable", usable("old old old"), "Updating -0"),
            ("missing", old(), "WaitingForDeadLetterStream"),
            ("unconfirmed", old().failed("failed", |it| it.topology = None), "WaitingForDeadLetterStream"),
            (
                "a pod of the last good spec still comes back",
                lacking("- old old"),
                "WaitingForDeadLetterStream +0:old",
            ),
            ("on another broker", old().failed("failed", |it| it.has_other_address = true), unusable),
            ("in another vhost", old().failed("failed", other_vhost), unusable),
            ("another's", old().failed("failed", |it| it.serves = Some("rival".into())), unusable),
            ("its own stream, under another object", old().failed("s", |_| {}), unusable),
        ],
    );
}

#[test]
fn the_partition_stays_whatever_becomes_of_its_super_stream() {
    let known = || usable("old old old").reported();
    let gone = known().and(|it| it.snapshot.letters.streams.clear());
    for (fixture, words) in
        [(gone, "does not exist"), (known().failed("new", |_| {}), "no longer begins with failed-a")]
    {
        let status = fixture.plan().status;
        assert_eq!(status.dead_letter_streams[0].partition, "failed-a");
        assert!(status.conditions.iter().any(|it| it.type_ == "Stalled" && it.message.contains(words)));
    }
}

#[test]
fn letters_that_wait_are_counted_and_at_risk_as_a_backlog_is() {
    let said = |fixture: Fixture| {
        let status = fixture.plan().status;
        let risk = condition::reason(&status.conditions, BacklogAtRisk);
        format!("{:?} {risk:?}", status.dead_letters.unwrap().count)
    };
    let with = |measure| usable("").lagging([0; 3]).letters(measure);
    let later =
        Measure { backlog: Backlog::Waiting { first: 44, count: 1, written_at: at(-9) }, ..behind(0) };
    let three = || with(behind(3)).reported();
    check(
        said,
        [
            ("not yet counted", usable(""), "None None"),
            ("three", with(behind(3)), "Some(3) None"),
            (
                "near retention",
                with(Measure { is_near_retention: true, ..behind(3) }),
                "Some(3) Some(NearRetention)",
            ),
            ("two were redriven", three().letters(Measure { stored: Some(43), ..later }), "Some(1) None"),
            ("two went while nobody looked", three().letters(later), "Some(1) Some(MessagesLost)"),
            ("which is remembered", three().letters(later).reported(), "Some(1) Some(MessagesLost)"),
            ("exact up to 1000", with(behind(999)).reported().letters(behind(1000)), "Some(1000) None"),
            ("and rough beyond", with(behind(2000)).reported().letters(behind(2001)), "Some(2000) None"),
        ],
    );
}

#[test]
fn what_it_needs_of_their_stream() {
    let need = |fixture: Fixture| Need::of_letters(&fixture.snapshot, true);
    assert_eq!(need(usable("")), Some(Need::Unmeasured));
    assert_eq!(
        need(usable("").letters(behind(3))),
        Some(Need::Known { oldest: Some(at(-60)), has_backlog: true })
    );
    assert_eq!(need(usable("").letters(behind(0))), Some(Need::Known { oldest: None, has_backlog: false }));
    assert_eq!(need(lacking("").failed("failed", |it| it.serves = Some("rival".into()))), None);
}
