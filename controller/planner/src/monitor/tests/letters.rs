//! What a dead letter does to a pod's proof, and how letters are counted.

use weir_shared::naming::last_letter_name;

use super::rig::{Rig, empty, stored};
use crate::{
    monitor::target::{ActiveReader, Period},
    testing::{at, check},
};

impl Rig {
    /// As the sidecar does: the letter's offset first.
    fn sets_aside(self, offset: u64) -> Self {
        self.on("s-0", |log, now| log.store(&last_letter_name("ours"), offset, now))
    }
}

#[test]
fn neither_a_rise_nor_catching_up_proves_a_pod_that_has_written_a_letter_meanwhile() {
    let read = |rig: Rig| {
        let reader = ActiveReader { pod: None, since: at(-9), follows_handover: false };
        rig.watch(|watch| (watch.has_dead_letters, watch.active_readers) = (true, vec![Some(reader)]))
            .polls(2)
    };
    let (new, after_an_old_letter) = (|| read(stored(10)), || read(stored(10).sets_aside(5)));
    let between_polls = || {
        let rig = new();
        let reader = ActiveReader { pod: Some((0, rig.now())), since: rig.now(), follows_handover: false };
        rig.watch(|watch| watch.active_readers = vec![Some(reader)]).sets_aside(99).stores(99).polls(2)
    };
    check(
        |rig: Rig| rig.polls(1).measure().proven.is_some().to_string(),
        [
            ("a rise", new().stores(20), "true"),
            ("one after an earlier pod's letter", after_an_old_letter().stores(20), "true"),
            ("a rise past a letter", new().sets_aside(15).stores(20), "false"),
            ("which was seen before the rise", new().sets_aside(15).polls(1).stores(20), "false"),
            ("a later rise without one", new().sets_aside(15).stores(20).polls(1).stores(30), "true"),
            ("catching up past a letter", new().sets_aside(99).stores(99).polls(2), "false"),
            ("and by a success after it", new().sets_aside(98).stores(99), "false"),
            ("until the next poll", new().sets_aside(98).stores(99).polls(1), "true"),
            ("a pod that is made, and rejects the backlog, between two polls", between_polls(), "false"),
        ],
    );
}

#[test]
fn a_thousand_letters_are_counted_exactly_between_the_stores_of_a_redrive() {
    let rig = (0..10).fold(empty(), |rig, _| rig.publishes(100).others_store(7));
    assert_eq!(rig.watch(|watch| watch.max_chunks_counted = 1000).polls(40).describe(), "1000 from 0, stuck");
}

#[test]
fn only_the_letters_of_the_period_are_its_own() {
    let rig = empty().publishes(3).polls(2);
    let from = rig.now();
    let rig = rig.and(|it| it.target.counted_period = Some(Period { from, until: None }));
    let rig = rig.publishes(250).others_store(3).polls(3);
    assert_eq!(rig.view().written, Some((from, 250)));
    let rig =
        rig.publishes(1).and(|it| it.target.counted_period = Some(Period { from, until: Some(it.now()) }));
    assert_eq!(rig.polls(1).publishes(5).polls(2).view().written, Some((from, 251)));
}
