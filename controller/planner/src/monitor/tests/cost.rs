//! What the monitor asks of a broker, and that one consumer delays no other.

use super::{
    fake::Calls,
    rig::{Rig, describe, empty, stored, target},
};
use crate::monitor::{target::Reader, view::Figures};

/// The super stream `stream` has 100 messages on each partition, and `name` has stored `offset`.
fn filled(rig: Rig, stream: &str, partitions: usize, name: &str, offset: u64) -> Rig {
    (0..partitions).fold(rig, |rig, index| {
        rig.on(&format!("{stream}-{index}"), |log, now| {
            (0..100).for_each(|_| log.publish(1, now));
            log.store(name, offset, now);
        })
    })
}

#[test]
fn five_hundred_consumers_at_rest_cost_two_questions_for_each_partition() {
    let mut rig = filled(empty(), "s", 3, "ours", 99).and(|it| it.target = target("app", "s", 3));
    let others = Vec::from_iter((1..500).map(|number| target(&format!("c{number}"), "s", 3)));
    for other in &others {
        rig = (0..3).fold(rig, |rig, index| {
            rig.on(&format!("s-{index}"), |log, now| log.store(&other.subject.name, 99, now))
        });
        rig.follow(other.clone());
    }
    let rig = rig.polls(3);
    rig.calls();
    rig.wakes();
    let rig = rig.polls(10);
    assert_eq!(rig.calls(), Calls { dials: 2, lists: 10, offsets: 30, extents: 30, ..Calls::default() });
    assert_eq!(rig.wakes(), [""; 0]);

    // Any store adds a chunk, so none goes unseen.
    let rig = rig.on("s-1", |log, now| log.store("c250", 97, now)).polls(1);
    assert_eq!(rig.wakes(), ["c250"]);
    assert_eq!(rig.view_of(&others[249]).figures(1).confirmed().unwrap().stored, Some(97));
}

#[test]
fn each_part_of_a_stream_is_peeked_at_once() {
    assert_eq!(stored(99).polls(20).calls().peeks, 1);
    assert_eq!(stored(41).polls(3).publishes(400).polls(20).calls().peeks, 9);
    let moving = (42..52)
        .fold(stored(41).polls(1).and(|it| _ = it.calls()), |rig, offset| rig.stores(offset).polls(1));
    assert_eq!(moving.calls().peeks, 10);
}

#[test]
fn a_thousand_busy_partitions_are_each_confirmed_within_a_minute_and_starve_no_neighbour() {
    let big = target("big", "t", 1000);
    let mut rig = filled(stored(41).read(Reader::Held), "t", 1000, "big", 0);
    rig.follow(big.clone());
    for round in 1..30 {
        rig = rig.polls(1);
        assert!(rig.calls().peeks <= 125 + 9, "round {round}");
        assert_eq!(describe(rig.view().figures(0)), format!("59 from {}", 41 + round));
        let is_known =
            |figures: &Figures| figures.confirmed().is_some() || (round < 8 && figures.is_pending());
        assert!(rig.view_of(&big).partitions.iter().all(is_known), "round {round}");
        rig = (0..1000).fold(rig.stores(41 + round), |rig, index| {
            rig.on(&format!("t-{index}"), |log, now| log.store("big", round, now))
        });
    }
}

#[test]
fn nudges_that_do_not_help_delay_no_figure_and_no_other_nudge() {
    let mut hung = target("hung", "t", 16);
    hung.watch.as_mut().unwrap().readers.fill(Reader::Standbys(2));
    let mut rig = filled(stored(41), "t", 16, "hung", 99);
    rig.follow(hung);
    for offset in 42..60 {
        rig = rig.stores(offset).polls(1);
        assert_eq!(rig.view().figures(0).confirmed().unwrap().stored, Some(offset));
    }
    assert!(rig.calls().nudges.len() > 10);
    let nudges = rig.read(Reader::Standbys(2)).polls(2).calls().nudges;
    assert!(nudges.contains(&("s-0".to_owned(), 1)), "{nudges:?}");
}
