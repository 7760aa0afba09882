use crate::{
    monitor::{
        proof::{Mark, Proof},
        target::ActiveReader,
    },
    testing::{at, check},
};

/// Each poll is its second, the reader's subscription time, the stored offset, and whether nothing waits.
type Polls<'a> = &'a [(i64, i64, Option<u64>, bool)];

#[test]
fn a_reader_is_proven_only_by_its_own_stores() {
    let verdicts = |(follows_handover, polls): (bool, Polls)| {
        let mut proof = None;
        String::from_iter(polls.iter().map(|&(second, subscribed, stored, is_caught_up)| {
            let active_reader = ActiveReader { pod: None, since: at(subscribed), follows_handover };
            proof.take_if(|proof: &mut Proof| !proof.is_of(active_reader));
            let followed = proof.get_or_insert(Proof::begin(active_reader, at(second)));
            followed.note(Mark { stored, last_letter: None }, at(second));
            if followed.verdict(is_caught_up) == Some(active_reader) { '+' } else { '-' }
        }))
    };
    let busy = |second, stored| (second, 0, Some(stored), false);
    check(
        verdicts,
        [
            ("one move proves it for good", (false, &[busy(0, 1), busy(5, 2), busy(10, 2)]), "-++"),
            ("so does its first store", (false, &[(0, 0, None, false), busy(5, 0)]), "-+"),
            ("a move backwards does not", (false, &[busy(0, 5), busy(5, 2)]), "--"),
            ("being caught up counts while it lasts", (false, &[(0, 0, Some(1), true), busy(5, 1)]), "+-"),
            ("a new reader begins anew", (false, &[busy(0, 1), busy(5, 2), (10, 9, Some(3), false)]), "-+-"),
            (
                "and proves itself",
                (false, &[busy(0, 1), (5, 4, Some(2), false), (10, 4, Some(3), false)]),
                "--+",
            ),
            (
                "the outgoing reader's late stores do not count",
                (true, &[busy(0, 1), busy(5, 2), busy(10, 3), busy(15, 3), busy(20, 3)]),
                "-----",
            ),
            (
                "after a handover it takes two",
                (true, &[busy(0, 1), busy(10, 2), busy(15, 3), busy(20, 4)]),
                "---+",
            ),
            ("and ten quiet seconds", (true, &[(0, 0, Some(1), true), (10, 0, Some(1), true)]), "-+"),
        ],
    );
}

#[test]
fn a_reading_that_began_before_the_pod_was_known_is_no_baseline() {
    let mark = |offset| Mark { stored: Some(offset), last_letter: None };
    let mut proof = Proof::begin(ActiveReader { pod: None, since: at(0), follows_handover: false }, at(1));
    proof.note(mark(1), at(0));
    proof.note(mark(2), at(2));
    assert!(!proof.has_risen(), "its predecessor may have stored that");
    proof.note(mark(3), at(3));
    assert!(proof.has_risen());
}
