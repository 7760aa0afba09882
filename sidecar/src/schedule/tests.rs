//! The scheduler against handlers of known habits, on a clock of its own.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use http::StatusCode;
use weir_shared::consumer::{Key, Ordering};

use super::{Limits, Scheduler};
use crate::{
    decode::tests::message,
    note::Note,
    outcome::{Absence, Failure, Outcome},
};

const FAILED: Outcome = Outcome::Failed(Failure::Status(StatusCode::INTERNAL_SERVER_ERROR));

#[derive(Clone, Copy, Debug, PartialEq)]
struct Sent {
    millis: u64,
    offset: u64,
    attempt: u32,
}

struct Rig {
    scheduler: Scheduler,
    began: Instant,
    millis: u64,
    next_offset: u64,
    /// By when they are answered.
    in_flight: BTreeMap<(u64, u64), Outcome>,
    sent: Vec<Sent>,
    refuses_letters: bool,
    letters: Vec<u64>,
}

impl Rig {
    fn new(ordering: Ordering, concurrency: usize) -> Self {
        let key = Some(Key::Json(vec!["key".into()]));
        let scheduler = Scheduler::new(Limits {
            ordering,
            key,
            concurrency,
            window_bytes: 1 << 20,
            max_letters_in_a_row: Some(3),
        });
        Self {
            scheduler,
            began: Instant::now(),
            millis: 0,
            next_offset: 0,
            in_flight: BTreeMap::new(),
            sent: Vec::new(),
            refuses_letters: false,
            letters: Vec::new(),
        }
    }

    fn push_body(&mut self, body: String) -> Option<Note> {
        self.next_offset += 1;
        self.scheduler.push(message(self.next_offset - 1, body.into_bytes()))
    }

    fn push(&mut self, keys: impl IntoIterator<Item = u64>) {
        keys.into_iter().for_each(|key| assert_eq!(self.push_body(format!(r#"{{"key": {key}}}"#)), None));
    }

    /// The handler gives the time that it takes, and its answer. Returns what was sent in this span.
    fn run(&mut self, millis: u64, handler: impl Fn(Sent) -> (u64, Outcome)) -> Vec<Sent> {
        let before = self.sent.len();
        for millis in self.millis..self.millis + millis {
            let now = self.began + Duration::from_millis(millis);
            while let Some(due) = self.in_flight.first_entry().filter(|entry| entry.key().0 <= millis) {
                self.scheduler.finish(now, due.key().1, due.remove());
            }
            while self.scheduler.next_letter_at(now).is_some_and(|at| at <= now) {
                let offset = self.scheduler.next_letter().unwrap().message.offset;
                let written = if self.refuses_letters { Err("down".to_owned()) } else { Ok(()) };
                self.letters.extend(written.is_ok().then_some(offset));
                self.scheduler.finish_letter(now, offset, written);
            }
            while let Some(post) = self.scheduler.next(now) {
                let sent = Sent { millis, offset: post.message.offset, attempt: post.attempt };
                let (takes, outcome) = handler(sent);
                self.in_flight.insert((millis + takes, sent.offset), outcome);
                self.sent.push(sent);
            }
        }
        self.millis += millis;
        self.sent[before..].to_vec()
    }
}

fn offsets(sent: &[Sent]) -> Vec<u64> {
    sent.iter().map(|sent| sent.offset).collect()
}

fn gaps(sent: &[Sent]) -> Vec<u64> {
    sent.windows(2).map(|pair| pair[1].millis - pair[0].millis).collect()
}

fn fails_below(offset: u64) -> impl Fn(Sent) -> (u64, Outcome) {
    move |sent| (1, if sent.offset < offset { FAILED } else { Outcome::Handled })
}

#[test]
fn what_passes_a_failing_message_depends_on_the_ordering() {
    let examples =
        [(Ordering::Partition, vec![0]), (Ordering::Key, vec![0, 1, 3]), (Ordering::None, vec![0, 1, 2, 3])];
    for (ordering, expected) in examples {
        let mut rig = Rig::new(ordering, 1);
        rig.push([7, 8, 7, 8]);
        assert_eq!(offsets(&rig.run(50, fails_below(1))), expected, "{ordering:?}");
        assert_eq!(rig.scheduler.handled_through(), None);
        rig.run(100, fails_below(0));
        assert_eq!(rig.scheduler.handled_through(), Some(3));
    }
}

#[test]
fn messages_without_the_key_are_one_key_and_are_told_of() {
    let mut rig = Rig::new(Ordering::Key, 16);
    assert_eq!(rig.push_body("{}".into()), Some(Note::NoKey { offset: 0 }));
    assert_eq!(rig.push_body("no JSON".into()), Some(Note::NoKey { offset: 1 }));
    rig.push([7]);
    assert_eq!(offsets(&rig.run(50, fails_below(1))), [0, 2]);
}

#[test]
fn a_message_is_tried_for_ever_at_doubling_intervals() {
    let mut rig = Rig::new(Ordering::Partition, 1);
    rig.push([7]);
    let sent = rig.run(150_000, fails_below(1));
    let delays = [100, 200, 400, 800, 1600, 3200, 6400, 12_800, 25_600, 30_000, 30_000, 30_000];
    assert_eq!(gaps(&sent), delays.map(|delay| delay + 1));
    assert!(sent.iter().map(|sent| sent.attempt).eq(1..=13));
}

#[test]
fn the_window_ends_at_a_thousand_messages_or_at_its_bytes() {
    let mut rig = Rig::new(Ordering::None, 16);
    while rig.scheduler.has_room() {
        rig.push([7]);
        rig.run(1, fails_below(1));
    }
    assert_eq!(rig.next_offset, 1000);

    let mut rig = Rig::new(Ordering::None, 16);
    while rig.scheduler.has_room() {
        rig.push_body("x".repeat(300 << 10));
    }
    assert_eq!(rig.next_offset, 4);
    rig.run(5, fails_below(1));
    assert!(rig.scheduler.has_room(), "a handled message takes no room");
}

#[test]
fn in_an_outage_the_keys_take_turns_at_one_request_a_second() {
    let mut rig = Rig::new(Ordering::Key, 1);
    rig.push((0..40).chain(0..40));
    let sent = rig.run(80_000, fails_below(u64::MAX));
    assert_eq!(gaps(&sent), [vec![1; 9], vec![1000; 79]].concat());
    assert!(offsets(&sent).into_iter().eq((0..40).cycle().take(89)));
    rig.run(31_000, fails_below(0));
    assert_eq!(rig.scheduler.handled_through(), Some(79));
}

#[test]
fn messages_that_keep_failing_do_not_slow_the_others() {
    for takes in [1, 20_000] {
        let mut rig = Rig::new(Ordering::Key, 16);
        // A success between them shows that these fifty are no outage.
        let handler = |sent: Sent| match sent.offset {
            offset @ ..100 if offset % 2 == 0 => (takes, FAILED),
            _ => (takes.min(if sent.offset < 100 { u64::MAX } else { 1 }), Outcome::Handled),
        };
        rig.push(0..100);
        rig.run(300_000, handler);
        for key in 100..120 {
            rig.push([key]);
            assert!(
                offsets(&rig.run(1, handler)).contains(&key),
                "{key} waits behind failures of {takes} ms"
            );
            rig.run(15_321, handler);
        }
    }
}

#[test]
fn messages_that_keep_hanging_leave_half_of_a_single_place_to_the_others() {
    let mut rig = Rig::new(Ordering::Key, 1);
    rig.push(0..500);
    let sent =
        rig.run(460_000, |sent| if sent.offset < 3 { (20_000, FAILED) } else { (1000, Outcome::Handled) });
    let others = sent.iter().filter(|sent| sent.offset >= 3).count();
    assert!(others >= 180, "{others} went in the 400 s after the first three attempts");
}

#[test]
fn a_handler_that_is_away_is_asked_by_one_request_and_costs_no_attempt() {
    let busy = |seconds| {
        let retry_after = Duration::from_secs(seconds);
        Outcome::Away(Absence::Busy { status: StatusCode::SERVICE_UNAVAILABLE, retry_after })
    };
    let mut rig = Rig::new(Ordering::None, 2);
    rig.push(0..9);
    let sent = rig.run(4000, |_| (1, Outcome::Away(Absence::Refused("refused".into()))));
    assert_eq!(gaps(&sent), [0, 201, 401, 801, 1001, 1001]);
    assert_eq!(rig.scheduler.refused_since(), Some(rig.began + Duration::from_millis(1)));
    assert_eq!(gaps(&rig.run(15_000, |_| (1, busy(7)))), [7001, 7001]);
    assert_eq!(rig.scheduler.refused_since(), None);
    rig.run(8000, fails_below(0));
    assert_eq!(rig.scheduler.handled_through(), Some(8));
    assert!(rig.sent.iter().all(|sent| sent.attempt == 1));
}

/// Knative forgot the attempts at each rebalance, so a limit of 3 gave 184 tries.
#[test]
fn reading_again_keeps_the_attempts_and_repeats_nothing_unless_the_partition_is_another() {
    let mut rig = Rig::new(Ordering::None, 1);
    rig.push([7, 8]);
    rig.run(150, fails_below(1));
    rig.scheduler.clear();
    rig.next_offset = 0;
    rig.push([7, 8]);
    assert_eq!(rig.run(10, fails_below(0)), [Sent { millis: 150, offset: 0, attempt: 3 }]);
    assert_eq!(rig.scheduler.handled_through(), Some(1));

    rig.scheduler.clear();
    rig.next_offset = 0;
    rig.push([5, 6]);
    assert_eq!(offsets(&rig.run(10, fails_below(0))), [0, 1]);
}

fn rejects(is_bad: impl Fn(u64) -> bool) -> impl Fn(Sent) -> (u64, Outcome) {
    move |sent| (1, if is_bad(sent.offset) { Outcome::Rejected("bad".into()) } else { Outcome::Handled })
}

#[test]
fn a_rejected_message_holds_its_key_and_the_offset_until_its_letter_is_confirmed() {
    let mut rig = Rig::new(Ordering::Key, 1);
    rig.push([7, 7, 8]);
    rig.refuses_letters = true;
    assert_eq!(offsets(&rig.run(5000, rejects(|offset| offset == 0))), [0, 2]);
    assert_eq!((rig.scheduler.handled_through(), rig.letters.len()), (None, 0));

    // A new connection does not ask the handler again.
    rig.scheduler.clear();
    (rig.next_offset, rig.refuses_letters) = (0, false);
    rig.push([7, 7, 8]);
    assert_eq!(offsets(&rig.run(50, rejects(|_| false))), [1]);
    assert_eq!((rig.scheduler.handled_through(), rig.scheduler.last_letter()), (Some(2), Some(0)));
    assert_eq!(rig.letters, [0]);
}

#[test]
fn only_so_many_are_set_aside_in_a_row_until_one_succeeds_or_a_person_acts() {
    for (ordering, concurrency) in [(Ordering::Partition, 1), (Ordering::None, 16)] {
        let mut rig = Rig::new(ordering, concurrency);
        rig.push(0..20);
        rig.run(60_000, rejects(|_| true));
        assert_eq!((rig.letters.len(), rig.scheduler.handled_through()), (3, Some(2)), "{ordering:?}");
        assert!(rig.scheduler.set_first_aside());
        rig.run(60_000, rejects(|_| true));
        assert_eq!(rig.letters.len(), 7, "{ordering:?}");
        rig.run(300_000, rejects(|offset| offset % 3 != 1));
        assert!(rig.letters.len() > 10, "{ordering:?}");
    }
}

#[test]
fn a_request_in_flight_may_yet_handle_what_a_person_has_set_aside() {
    for (outcome, letters) in [(Outcome::Handled, vec![]), (FAILED, vec![0])] {
        let mut rig = Rig::new(Ordering::Partition, 1);
        rig.push([7]);
        rig.run(10, |_| (500, outcome.clone()));
        rig.scheduler.set_first_aside();
        assert!(rig.run(400, rejects(|_| false)).is_empty() && rig.letters.is_empty());
        assert!(rig.run(1000, rejects(|_| false)).is_empty());
        assert_eq!((rig.letters, rig.scheduler.handled_through()), (letters, Some(0)));
    }
}
