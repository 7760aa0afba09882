//! What a sound broker's figures say.

use std::time::Duration;

use jiff::SignedDuration;
use weir_shared::partition::Row;

use super::rig::{Rig, empty, stored};
use crate::{
    monitor::{
        target::{ActiveReader, Reader},
        view::{Origin, Subscriptions},
    },
    testing::{at, check},
};

fn hung() -> Rig {
    stored(41).polls(6)
}

fn patient(rig: Rig) -> Rig {
    rig.watch(|watch| watch.progress.stuck_after = SignedDuration::from_secs(300))
}

#[test]
fn lag_and_stuck() {
    let successor = Reader::Since(at(30));
    let is_closed = |is_closed| move |rig: Rig| rig.broker(|it| it.is_port_closed = is_closed);
    check(
        Rig::describe,
        [
            ("others' stores are no lag", stored(99).others_store(3000).polls(9), "Empty"),
            ("not yet", stored(41).polls(4), "59 from 42"),
            ("stuck", hung(), "59 from 42, stuck"),
            ("within tolerance", stored(41).watch(|it| it.progress.tolerance = 59).polls(9), "59 from 42"),
            ("a slow reader", stored(41).polls(3).stores(42).polls(3).stores(43).polls(3), "59 from 44"),
            ("it moves again", hung().stores(50).polls(2), "51 from 51"),
            ("held", stored(41).read(Reader::Held).polls(9), "59 from 42"),
            (
                "an outage is not counted",
                is_closed(false)(is_closed(true)(stored(41).polls(2)).polls(9)).polls(2),
                "59 from 42",
            ),
            (
                "nor does it end a stuck spell",
                is_closed(false)(is_closed(true)(hung()).polls(30)).polls(1),
                "59 from 42, stuck",
            ),
            (
                "a store as its pod stops",
                hung().read(Reader::Stopping).polls(1).stores(42).polls(2),
                "59 from 43, stuck, OffsetMovedAtStop",
            ),
            (
                "one just before its reader goes",
                hung().stores(42).polls(1).read(successor).polls(2),
                "59 from 43, stuck",
            ),
            ("a successor that catches up", hung().read(successor).stores(99).polls(1), "Empty"),
            ("beyond the end", stored(5000).polls(2), "BeyondTheEnd"),
            ("which one look does not prove", stored(5000).polls(1), "pending"),
            ("no reader", stored(99).read(Reader::Absent).polls(6), "Empty, unread"),
            (
                "stuckAfterSeconds is raised",
                hung().watch(|it| it.progress.stuck_after = SignedDuration::from_hours(1)).polls(2),
                "59 from 42, not moving",
            ),
            ("a new password changes nothing", hung().new_password().polls(1), "59 from 42, stuck"),
        ],
    );
}

#[test]
fn a_new_leader_carries_on_from_the_standstill_in_status() {
    let resumed = |offset| {
        hung().new_leader().watch(|it| it.standstills = [(0, (Some(offset), at(0)))].into()).polls(1)
    };
    check(
        Rig::describe,
        [
            ("the same offset", resumed(41), "59 from 42, stuck"),
            ("it has moved since", resumed(40), "59 from 42"),
        ],
    );
}

#[test]
fn a_hold_between_two_polls_ends_a_stuck_spell() {
    let was_held = || hung().read(Reader::Held).read(Reader::Since(at(26)));
    check(
        Rig::describe,
        [
            ("before the next poll", was_held(), "59 from 42"),
            ("its wait begins anew", was_held().polls(4), "59 from 42"),
            ("it hangs again", was_held().polls(6), "59 from 42, stuck"),
            (
                "a store at the stop is still told",
                was_held().stores(42).polls(1),
                "59 from 43, OffsetMovedAtStop",
            ),
        ],
    );
}

#[test]
fn a_partition_is_not_stuck_before_its_messages_have_waited_that_long() {
    // The message at 101 has only just come.
    let handed_over = |offset| stored(41).polls(3).read(Reader::Absent).publishes(1).stores(offset);
    check(
        Rig::describe,
        [
            ("a reader that kept up until it went", handed_over(99).polls(3), "1 from 101"),
            ("what it left has waited", handed_over(99).polls(5), "1 from 101, stuck"),
            ("it left old messages", handed_over(98).polls(3), "2 from 99, stuck"),
            (
                "a spell that has begun goes on",
                hung().read(Reader::Since(at(30))).publishes(1).stores(99).polls(2),
                "1 from 101, stuck",
            ),
        ],
    );
}

#[test]
fn trouble_shows_long_before_it_is_stuck() {
    // A message comes each second. At each poll the reader has handled this many more of them.
    let reading = |rig: Rig, handled: usize, polls: usize| {
        (0..polls).fold(rig, |rig, _| {
            let rig = rig.on("s-0", |log, now| {
                (-4..=0).for_each(|second| log.publish(1, now + SignedDuration::from_secs(second)));
                let stored = log.offsets["ours"];
                let unhandled =
                    log.chunks.iter().filter(|(chunk, has_messages)| *has_messages && chunk.first > stored);
                let last = unhandled.take(handled).last().unwrap().0.first;
                log.store("ours", last, now);
            });
            rig.polls(1)
        })
    };
    let pace =
        |rig: Rig| rig.describe().split_once(", ").map_or(String::new(), |(_, flags)| flags.to_owned());
    let slow = |polls| reading(patient(stored(99)).polls(1), 3, polls);
    check(
        pace,
        [
            ("still for 25 s", patient(stored(41)).polls(6), ""),
            ("still for 35 s", patient(stored(41)).polls(8), "not moving"),
            ("until it is stuck", patient(stored(41)).polls(62), "stuck"),
            ("nobody should read", patient(stored(41)).read(Reader::Held).polls(8), ""),
            ("slower than the producer, for four minutes", slow(48), ""),
            ("for six", slow(72), "falling behind"),
            ("then it keeps level", reading(slow(72), 5, 25), ""),
            ("or gains", reading(slow(72), 7, 25), ""),
        ],
    );
}

#[test]
fn a_small_backlog_is_counted_exactly_whatever_others_store() {
    let scattered = |chunks| {
        let publish = |rig: Rig, _| rig.on("s-0", |log, now| log.publish(2, now)).others_store(50);
        (0..chunks).fold(stored(99).polls(1), publish)
    };
    check(
        Rig::describe,
        [
            ("one chunk", scattered(1).polls(1), "2 from 101"),
            ("eight", scattered(8).polls(1), "16 from 101"),
            ("and they store on", scattered(8).polls(1).others_store(400).polls(1), "16 from 101"),
            ("more are estimated", scattered(10).polls(1), "120 from 101"),
            ("so is one behind an offset that moves", scattered(2).stores(101).polls(1), "104 from 102"),
            ("until that stands still", scattered(2).stores(101).polls(2), "3 from 102"),
        ],
    );
}

#[test]
fn a_move_back_is_told_unless_a_reset_made_it() {
    let under_reset =
        |rig: Rig, positions: &[u32]| rig.watch(|it| it.under_reset = positions.iter().copied().collect());
    let place = |rig: Rig| {
        rig.on("s-0", |log, now| log.store(&crate::broker::offsets::witness_of("ours"), 94, now)).stores(94)
    };
    let reset = || under_reset(place(under_reset(stored(99).polls(1), &[0])), &[]);
    check(
        Rig::describe,
        [
            ("by the program", stored(99).polls(1).stores(94).polls(3), "5 from 95, OffsetRewound"),
            ("by a reset between two polls", reset().polls(3), "5 from 95"),
            ("whose reader has gone on", reset().stores(96).polls(3), "3 from 97"),
            ("by the program after that", reset().polls(2).stores(92).polls(2), "7 from 93, OffsetRewound"),
            ("even before the next poll", reset().stores(92).polls(2), "7 from 93, OffsetRewound"),
        ],
    );
    let events = stored(99).polls(1).stores(94).polls(1).events();
    assert!(events[0].is_warning && events[0].message.contains("s-0 from 99 to 94"), "{events:?}");
}

#[test]
fn only_an_offset_of_its_own_shows_that_the_program_has_stored() {
    let origin = |rig: Rig| format!("{:?}", rig.watch(|it| it.has_stored = false).polls(2).measure().origin);
    let placed = |rig: Rig, offset| {
        rig.stores(offset)
            .on("s-0", |log, now| log.store(&crate::broker::offsets::witness_of("ours"), offset, now))
    };
    let reserved = || empty().others_store(2);
    check(
        origin,
        [
            ("an empty stream", empty(), "NeverHeldAMessage"),
            ("with a start", placed(reserved(), 1), "NeverHeldAMessage"),
            ("and then messages", placed(reserved(), 1).publishes(5), "NotTheProgram"),
            (
                "a start by an earlier version",
                reserved().others_store(3).publishes(5).stores(4),
                "NotTheProgram",
            ),
            ("no offset", empty().publishes(5), "NotTheProgram"),
            ("where a reset put it", placed(empty().publishes(5), 3), "NotTheProgram"),
            ("on from there", placed(empty().publishes(5), 3).stores(4), "Program"),
            ("at the first message", empty().publishes(5).stores(0), "Program"),
            ("after retention", stored(70).on("s-0", |log, _| log.drop_before(50)), "Program"),
        ],
    );
    let later = placed(reserved(), 1).watch(|it| it.has_stored = false).polls(3).publishes(2).polls(1);
    assert_eq!(later.stores(5).polls(1).measure().origin, Origin::Program);
}

#[test]
fn nudges() {
    let nudges = |(members, polls)| {
        format!("{:?}", stored(99).read(Reader::Standbys(members)).polls(polls).calls().nudges)
    };
    check(
        nudges,
        [
            ("a handover may be under way", (3, 1), "[]"),
            ("then once", (3, 3), r#"[("s-0", 1)]"#),
            ("and again later", (2, 4), r#"[("s-0", 1), ("s-0", 1)]"#),
        ],
    );
}

#[test]
fn a_proof_needs_no_poll_and_is_taken_for_none() {
    let active_reader = Some(ActiveReader { pod: None, since: at(0), follows_handover: false });
    let on_trial = |rig: Rig| {
        rig.watch(|it| it.active_readers = vec![active_reader])
            .and(|it| it.target.fast_poll_until = Some(at(900)))
    };
    let soon = |rig: Rig| rig.passes(Duration::from_millis(600));
    let describe = |rig: Rig| {
        let is_proven = rig.measure().proven == active_reader;
        rig.calls();
        let rig = soon(rig);
        format!("proven {is_proven}, asked again {}, {:?}", rig.calls().offsets > 0, rig.calls().nudges)
    };
    check(
        describe,
        [
            ("nothing moves", soon(on_trial(stored(41))), "proven false, asked again true, []"),
            (
                "a move ends the questions",
                soon(soon(on_trial(stored(41))).stores(50)),
                "proven true, asked again false, []",
            ),
            ("being caught up does not", soon(on_trial(stored(99))), "proven true, asked again true, []"),
        ],
    );
    let standbys = on_trial(stored(41)).read(Reader::Standbys(2)).polls(1);
    assert_eq!(standbys.calls().nudges, [], "no nudge comes sooner");
}

#[test]
fn a_subscription_keeps_its_age_when_the_broker_names_its_connection() {
    let row = |connection: Option<&str>| Row {
        stream: "s-0".into(),
        connection: connection.map(str::to_owned),
        id: "0".into(),
        name: Some("ours".into()),
        peer: None,
        is_active: true,
        lag: Some(0),
        has_filter: false,
    };
    let lists = |rig: Rig, rows: &[Option<&str>]| {
        rig.broker(|it| it.rows = rows.iter().copied().map(row).collect()).polls(1)
    };
    let dates = |rig: Rig| {
        let Subscriptions::Listed(by_stream) = rig.view().subscriptions else { panic!() };
        let second = |moment: jiff::Timestamp| moment.duration_since(at(0)).as_secs();
        let dates = by_stream["s-0"].iter().map(|it| (second(it.first_seen), it.earliest.map(second)));
        format!("{:?}", Vec::from_iter(dates))
    };
    let unread = || stored(99).polls(1);
    check(
        dates,
        [
            (
                "there at the first look",
                lists(lists(stored(99), &[Some("a")]), &[Some("a")]),
                "[(0, Some(-99))]",
            ),
            ("with no time for its connection", lists(stored(99), &[Some("b")]), "[(0, None)]"),
            (
                "a later one",
                lists(lists(unread(), &[Some("a")]), &[Some("a"), Some("b")]),
                "[(5, Some(5)), (10, Some(10))]",
            ),
            ("named late", lists(lists(unread(), &[None]), &[Some("a")]), "[(10, Some(5))]"),
            (
                "but not a newer connection",
                lists(lists(unread(), &[None]), &[Some("late")]),
                "[(10, Some(9))]",
            ),
        ],
    );
}
