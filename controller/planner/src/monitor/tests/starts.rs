//! Storing a start, finding whose successor a consumer may be, and seeing where a program has begun.

use jiff::SignedDuration;
use weir_shared::partition::Row;

use super::{
    acting::pinned,
    rig::{Rig, empty, stored, target},
};
use crate::{
    monitor::{
        target::{Permit, Reader, StartRequest, StartWait},
        view::Names,
    },
    testing::{at, check, joined},
};

/// Ten messages lie at 2 to 11.
fn reserved() -> Rig {
    empty().others_store(2).publishes(10)
}

impl Rig {
    fn asks(self, wait: StartWait, is_at_end: bool) -> Self {
        let request = StartRequest { is_at_end, wait, permit: Permit::Store };
        self.watch(|it| (it.starts, it.has_stored) = ([(0, request)].into(), false)).read(Reader::Held)
    }

    fn read_as(self, name: &str) -> Self {
        let (stream, name) = ("s-0".to_owned(), Some(name.to_owned()));
        let (connection, id, peer, lag) = Default::default();
        let row = Row { stream, connection, id, name, peer, is_active: true, lag, has_filter: false };
        self.broker(|cluster| cluster.rows.push(row))
    }

    fn start(&self) -> String {
        let stored = self.fake.cluster().streams["s-0"].offsets.get("ours").copied();
        format!("{:?} {stored:?}", self.view().starts[&0])
    }
}

#[test]
fn a_start_that_only_a_cut_off_node_has_counts_under_no_permit() {
    let half_stored = pinned(reserved()).broker(|it| it.cut_off_at = Some("ours"));
    let rig = half_stored.asks(StartWait::Unlimited, false).polls(4);
    let rig =
        rig.watch(|it| it.starts.values_mut().for_each(|it| it.permit = Permit::NotNow("shared".into())));
    assert!(rig.polls(2).start().starts_with("Hindered"));
}

#[test]
fn a_start_that_only_a_cut_off_node_has_does_not_count_for_a_later_pod() {
    let half_stored = pinned(reserved()).broker(|it| it.cut_off_at = Some("ours"));
    assert!(half_stored.asks(StartWait::IfGone, false).polls(4).start().starts_with("Hindered"));
}

#[test]
fn a_start_that_retention_drops_is_stored_again_only_while_its_pod_waits() {
    let rig = reserved().asks(StartWait::Unlimited, false).polls(2).publishes(10);
    let rig = rig.watch(|it| it.answered_starts = [0].into()).on("s-0", |log, _| {
        log.drop_before(20);
        log.offsets.clear();
    });
    let rig = rig.polls(3);
    assert_eq!(rig.fake.cluster().streams["s-0"].offsets.get("ours"), None);
    assert_eq!(rig.view().starts.get(&0), None);
    assert_eq!(rig.watch(|it| it.answered_starts.clear()).polls(3).start(), "Stored Some(19)");
}

#[test]
fn a_start_is_stored_once_the_majority_has_it() {
    let no_majority = r#"Hindered("on s-0, the node that answers is cut off from the majority, or has yet to catch up") None"#;
    check(
        |rig: Rig| rig.asks(StartWait::Unlimited, false).polls(4).start(),
        [
            ("before a backlog", reserved(), "Stored Some(1)"),
            (
                "before the oldest that is kept",
                reserved().on("s-0", |log, _| log.drop_before(7)),
                "Stored Some(6)",
            ),
            ("on an empty stream", empty(), "Stored Some(1)"),
            ("with no room", empty().publishes(10), "TooLate None"),
            ("the program has an offset", stored(41).broker(|it| it.refuses_stores = true), "Found Some(41)"),
            (
                "which a cut-off leader lacks",
                reserved().broker(|it| it.cut_off(0)).stores(7),
                "Found Some(7)",
            ),
            ("pinned to that leader", pinned(reserved()).broker(|it| it.cut_off(0)), no_majority),
            (
                "it is cut off at the store",
                reserved().broker(|it| it.cut_off_at = Some("ours")),
                "Stored Some(1)",
            ),
            ("and pinned", pinned(reserved()).broker(|it| it.cut_off_at = Some("ours")), no_majority),
        ],
    );
    check(
        |rig: Rig| rig.asks(StartWait::Unlimited, true).polls(4).start(),
        [
            ("the end", reserved(), "Stored Some(11)"),
            ("of an empty stream", empty(), "Stored Some(1)"),
            ("some clients take 0 for none", empty().publishes(1), "Stored Some(1)"),
        ],
    );
    let waiting = reserved().read_as("ours").asks(StartWait::Unlimited, false).polls(9);
    assert_eq!(waiting.calls().stores, 0, "a start that waits for a reader to go stores nothing meanwhile");
}

#[test]
fn a_wait_that_is_limited_ends_after_half_a_minute() {
    let closed = |wait| reserved().broker(|it| it.is_port_closed = true).asks(wait, false);
    let opens = |rig: Rig| rig.broker(|it| it.is_port_closed = false).polls(3);
    let too_old = empty().publishes(10).broker(|it| it.is_too_old = true);
    check(
        |rig: Rig| rig.start(),
        [
            ("it is tried again", opens(closed(StartWait::Limited).polls(3)), "Stored Some(1)"),
            ("for that long", closed(StartWait::Limited).polls(6), r#"Hindered("closed") None"#),
            (
                "and never once the pod may be there",
                opens(closed(StartWait::Limited).polls(7)),
                r#"Overdue("closed") None"#,
            ),
            ("First carries on", opens(closed(StartWait::Unlimited).polls(7)), "Stored Some(1)"),
            (
                "an offset that was there is presumed to be",
                closed(StartWait::IfGone).polls(1),
                "Needless None",
            ),
            ("a broker that is too old", too_old.asks(StartWait::Limited, false).polls(1), "Needless None"),
        ],
    );
}

#[test]
fn the_names_that_programs_have_stored_under() {
    let names = |rig: Rig| match rig.and(|it| it.target.needs_names = true).polls(4).view().names {
        Names::Others(others) => {
            joined(others.iter().map(|(name, it)| format!("{name}:{}:{}", it.is_read, it.is_abandoned)))
        }
        other => format!("{other:?}"),
    };
    let under = |name: &'static str| empty().publishes(10).on("s-0", |log, now| log.store(name, 5, now));
    let long_ago = empty().on("s-0", |log, now| {
        log.publish(10, now - SignedDuration::from_hours(24));
        log.store("old", 5, now);
    });
    check(
        names,
        [
            ("one that was left", under("old"), "old:false:false"),
            ("a day ago", long_ago, "old:false:true"),
            ("one that is read", under("old").read_as("old"), "old:true:false"),
            ("its own", under("old").stores(3), "Own"),
            ("Weir's", under("weir.dev/reserved"), ""),
            (
                "a mere start",
                empty()
                    .asks(StartWait::Unlimited, false)
                    .polls(1)
                    .and(|it| it.target = target("new", "s", 1)),
                "",
            ),
            ("they cannot be listed", under("old").broker(|it| it.are_names_failing = true), ""),
        ],
    );
}

#[test]
fn a_program_without_a_start_is_seen_to_have_begun_at_the_first_message() {
    let has_begun = |rig: Rig| {
        let rig = rig.watch(|it| it.missed_starts = Some(([0].into(), at(0)))).polls(3);
        rig.view().begun_at_first.contains(&0).to_string()
    };
    let backlog = || empty().on("s-0", |log, _| (0..10).for_each(|_| log.publish(1, at(-60))));
    check(
        has_begun,
        [
            ("it has stored nothing", backlog(), "false"),
            ("it has stored within the backlog", backlog().stores(4), "true"),
            ("only a message that came after it", backlog().publishes(1).stores(10), "false"),
            ("it was there before any message", empty().publishes(3).stores(2), "true"),
        ],
    );
}
