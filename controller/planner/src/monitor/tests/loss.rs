//! Retention, and partitions that are made anew.

use weir_shared::units::Age;

use super::{
    fake::State,
    log::Log,
    rig::{Rig, empty, stored},
};
use crate::{monitor::target::Reader, testing::check};

fn held(offset: u64) -> Rig {
    stored(offset).read(Reader::Held)
}

impl Rig {
    fn drops(self, first: u64) -> Self {
        self.on("s-0", |log, _| log.drop_before(first))
    }

    fn deletes_the_offset(self) -> Self {
        self.on("s-0", |log, _| log.offsets.clear())
    }

    fn made_anew(self) -> Self {
        self.on("s-0", |log, _| *log = Log::default())
    }

    fn had_an_offset(self) -> Self {
        self.watch(|watch| watch.had_offsets = [0].into())
    }
}

#[test]
fn retention() {
    let by_size = |rig: Rig| rig.drops(20).watch(|it| it.retention.max_length_bytes = Some(1));
    let by_age = |rig: Rig| rig.watch(|it| it.retention.max_age = Age::parse(&"40s".into()).ok());
    let lost = || held(41).polls(1).drops(60).deletes_the_offset().polls(1);
    check(
        Rig::describe,
        [
            ("a gap", held(41).polls(1).drops(60).polls(3), "41 from 60, lost by Retention"),
            ("the offset goes too", lost().polls(3), "41 from 60, lost by Retention"),
            ("whatever is stored since", lost().stores(99).polls(1), "Empty, lost by Retention"),
            (
                "or an election says",
                lost()
                    .broker(|it| it.nodes.fill(State::Elected))
                    .polls(1)
                    .broker(|it| it.nodes.fill(State::Sound))
                    .polls(1),
                "41 from 60, lost by Retention",
            ),
            (
                "while no controller ran",
                held(41).drops(60).deletes_the_offset().had_an_offset().polls(3),
                "41 from 60, lost by Retention",
            ),
            ("before a name first stored", held(41).drops(60).deletes_the_offset().polls(3), "41 from 60"),
            (
                "more goes after the offset has",
                held(41).drops(60).deletes_the_offset().polls(1).drops(70).polls(1),
                "31 from 70, lost by Retention",
            ),
            (
                "only stores were dropped",
                held(99).others_store(100).polls(2).drops(150).deletes_the_offset().polls(2),
                "Empty",
            ),
            ("by size", by_size(held(30)).polls(1), "70 from 31, near"),
            ("further on", by_size(held(45)).polls(1), "55 from 46"),
            ("by age", by_age(held(41)).polls(7), "59 from 42, near"),
            ("younger", by_age(held(41)).polls(6), "59 from 42"),
        ],
    );
}

#[test]
fn a_partition_that_is_made_anew_is_a_loss_whoever_made_it() {
    let unread = || {
        empty()
            .on("s-0", |log, now| log.publish(50, now))
            .read(Reader::Held)
            .watch(|it| it.has_stored = false)
    };
    let deleted = |rig: Rig| rig.broker(|it| it.streams.clear());
    check(
        Rig::describe,
        [
            (
                "no node is believed at once",
                held(49).polls(1).made_anew().polls(1),
                "51 from 50, unconfirmed",
            ),
            ("the majority is", held(49).polls(1).made_anew().polls(3), "Empty, lost by Recreated"),
            (
                "after it was missing for long",
                deleted(held(49).polls(1)).polls(20).made_anew().polls(2),
                "Empty, lost by Recreated",
            ),
            (
                "it has outgrown the old one",
                held(49).polls(1).made_anew().publishes(500).polls(3),
                "501 from 0, lost by Recreated",
            ),
            (
                "the program has stored again",
                held(49).polls(1).made_anew().publishes(3).stores(2).polls(3),
                "Empty, lost by Recreated",
            ),
            (
                "while no controller ran",
                held(49).made_anew().had_an_offset().polls(3),
                "Empty, lost by Recreated",
            ),
            ("the name had no offset", unread().polls(1).made_anew().polls(3), "Empty, lost by Recreated"),
            ("a stream that is just empty", empty().polls(9), "Empty"),
        ],
    );
}
