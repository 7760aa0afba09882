use jiff::SignedDuration;
use weir_shared::{
    consumer::{Progress, Restart},
    stream::Retention,
    units::Age,
};

use super::fixture::{at, check};
use crate::progress::{
    offsets::{Backlog, Offsets, Reader, Tenure, Watch},
    track::{Chunk, Finding, Position, Track, choose_peeks, choose_proof_peeks, interrupt_held},
};

/// Partition 3 of a consumer that is stuck after 20 seconds, polled every 5.
struct Case {
    track: Track,
    watch: Watch,
    seconds: i64,
    /// Every offset from `first` to `last_message` is a chunk of one message, and the rest up to `end` are stores.
    first: u64,
    last_message: u64,
    end: u64,
    /// Of whichever message is peeked at.
    written_at: i64,
    stored: Option<u64>,
    peeks: usize,
    findings: Vec<Finding>,
}

/// The messages up to 99 are there, and this offset is stored.
fn case(stored: u64) -> Case {
    let progress = Progress {
        stuck_after: SignedDuration::from_secs(20),
        tolerance: 0,
        restart: Restart::Never,
        is_written: false,
    };
    let watch = Watch {
        tenures: Vec::new(),
        progress,
        retention: Retention::default(),
        readers: Vec::new(),
        starts: [].into(),
        had_offsets: [].into(),
    };
    let (track, peeks, findings) = Default::default();
    Case {
        track,
        watch,
        seconds: 0,
        first: 0,
        last_message: 99,
        end: 100,
        written_at: 0,
        stored: Some(stored),
        peeks,
        findings,
    }
    .read(Reader::Since(at(-9)))
}

impl Case {
    fn and(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    fn read(self, reader: Reader) -> Self {
        self.and(|it| it.watch.readers = vec![reader; 4])
    }

    fn stores(self, offset: u64) -> Self {
        self.and(|it| (it.stored, it.end) = (Some(offset), it.end + 1))
    }

    /// The message after that offset has only just come.
    fn catches_up_to(self, offset: u64) -> Self {
        self.stores(offset).and(|it| it.written_at = it.seconds)
    }

    fn polls(mut self, count: usize) -> Self {
        for _ in 0..count {
            self.seconds += 5;
            self.look(|tracks, _| choose_peeks(tracks, 1));
            self.findings.extend(self.track.judge(3, &self.watch, at(self.seconds)));
        }
        self
    }

    /// Between two polls, and so at no later second. The first partition's tenure stands for its own.
    fn seeks_proof(mut self, count: usize) -> Self {
        for _ in 0..count {
            self.look(|tracks, watch| choose_proof_peeks(tracks, watch, 1));
            self.track.judge_proof(3, &self.watch, at(self.seconds));
        }
        self
    }

    /// A plan comes between two polls.
    fn replans(mut self) -> Self {
        let figures = |track: &Track| Offsets::Taken(vec![Ok(track.measure())].into());
        let mut published = figures(&self.track);
        interrupt_held(std::slice::from_mut(&mut self.track), &mut published, &self.watch);
        assert_eq!(published, figures(&self.track));
        self
    }

    fn look(&mut self, choose: impl Fn(&[Track], &Watch) -> Vec<(usize, u64)>) {
        self.track.observe(Position { stored: self.stored, extent: Some((self.first, self.end)) });
        for (_, offset) in choose(std::slice::from_ref(&self.track), &self.watch) {
            let first = offset.max(self.first);
            let written_at = at(self.written_at);
            let chunk = (first <= self.last_message).then_some(Chunk { first, last: first, written_at });
            self.track.note_peek(chunk, at(self.seconds));
            self.peeks += 1;
        }
    }

    fn describe(self) -> String {
        let measure = self.track.measure();
        let backlog = match measure.backlog {
            Backlog::Waiting { first, count, .. } => format!("{count} from {first}"),
            other => format!("{other:?}"),
        };
        let flags = [
            (measure.is_stuck, "stuck"),
            (measure.is_unread, "unread"),
            (measure.is_lost, "lost"),
            (measure.is_near_retention, "near"),
        ];
        let flags = flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, word)| word.to_owned());
        Vec::from_iter(
            [backlog].into_iter().chain(flags).chain(self.findings.iter().map(|it| format!("{it:?}"))),
        )
        .join(", ")
    }
}

#[test]
fn lag_and_stuck() {
    let (hung, successor) = (|| case(41).polls(5), Reader::Since(at(30)));
    check(
        Case::describe,
        [
            ("others' stores are no lag", case(99).and(|it| it.end = 3100).polls(9), "Empty"),
            ("not yet", case(41).polls(4), "59 from 42"),
            ("stuck", hung(), "59 from 42, stuck"),
            ("within tolerance", case(41).and(|it| it.watch.progress.tolerance = 59).polls(9), "59 from 42"),
            ("a slow reader", case(41).polls(3).stores(42).polls(3).stores(43).polls(3), "59 from 44"),
            ("it moves again", hung().stores(50).polls(2), "51 from 51"),
            ("held", case(41).read(Reader::Held).polls(9), "59 from 42"),
            (
                "an outage is not counted",
                case(41).polls(4).and(|it| it.track.interrupt()).polls(4),
                "59 from 42",
            ),
            (
                "a store as its pod stops",
                hung().read(Reader::Stopping).polls(1).stores(42).polls(2),
                "59 from 43, stuck, MovedAtStop { from: Some(41), to: 42 }",
            ),
            (
                "one just before its reader goes",
                hung().stores(42).polls(1).read(successor).polls(2),
                "59 from 43, stuck",
            ),
            ("a successor that catches up", hung().read(successor).stores(99).polls(1), "Empty"),
            ("beyond the end", case(5000).polls(1), "BeyondTheEnd"),
            ("no reader", case(99).read(Reader::Absent).polls(5), "Empty, unread"),
        ],
    );
}

#[test]
fn a_hold_between_two_polls_ends_a_stuck_spell() {
    let (hung, successor) = (|| case(41).polls(5), Reader::Since(at(26)));
    let was_held = || hung().read(Reader::Held).replans().read(successor);
    check(
        Case::describe,
        [
            ("no hold", hung().replans(), "59 from 42, stuck"),
            ("before the next poll", was_held(), "59 from 42"),
            ("its wait begins anew", was_held().polls(4), "59 from 42"),
            ("it hangs again", was_held().polls(5), "59 from 42, stuck"),
            (
                "a store at the stop is still told",
                was_held().stores(42).polls(1),
                "59 from 43, MovedAtStop { from: Some(41), to: 42 }",
            ),
            ("a rewind loses no message", hung().read(Reader::Held).stores(9).polls(1), "92 from 10"),
        ],
    );
}

#[test]
fn a_partition_is_not_stuck_before_its_messages_have_waited_that_long() {
    let handed_over = || case(41).polls(3).read(Reader::Absent).catches_up_to(98);
    let drops = |it: &mut Case| (it.first, it.written_at) = (60, it.seconds);
    check(
        Case::describe,
        [
            ("a reader that kept up until it went", handed_over().polls(3), "3 from 99"),
            ("what it left has waited", handed_over().polls(4), "3 from 99, stuck"),
            ("it left old messages", handed_over().and(|it| it.written_at = 0).polls(2), "3 from 99, stuck"),
            (
                "retention drops the old ones",
                case(41).polls(3).and(drops).polls(2),
                "41 from 60, stuck, lost",
            ),
            (
                "a spell that has begun goes on",
                case(41).polls(5).read(Reader::Since(at(30))).catches_up_to(98).polls(1),
                "3 from 99, stuck",
            ),
        ],
    );
}

#[test]
fn peeks_are_made_only_for_what_has_changed() {
    assert_eq!(case(99).polls(20).peeks, 2);
    assert_eq!(case(41).polls(3).and(|it| it.end = 500).polls(20).peeks, 1);
    let mut tracks = vec![
        case(40).polls(1).stores(41).polls(1).stores(42),
        case(41).polls(1).stores(42),
        case(41).polls(1),
    ];
    tracks
        .iter_mut()
        .for_each(|it| it.track.observe(Position { stored: it.stored, extent: Some((0, it.end)) }));
    let tracks = Vec::from_iter(tracks.into_iter().map(|it| it.track));
    assert_eq!((choose_peeks(&tracks, 1), choose_peeks(&tracks, 9).len()), (vec![(1, 43)], 2));
}

#[test]
fn retention() {
    let drops = |first, keeps_offset: bool| {
        move |it: &mut Case| (it.first, it.stored) = (first, it.stored.filter(|_| keeps_offset))
    };
    let held = |stored| case(stored).read(Reader::Held);
    let by_size = |it: &mut Case| (it.first, it.watch.retention.max_length_bytes) = (20, Some(1));
    let by_age = |it: &mut Case| it.watch.retention.max_age = Age::parse(&"40s".into()).ok();
    check(
        Case::describe,
        [
            ("a gap", held(41).polls(1).and(drops(60, true)).polls(3), "41 from 60, lost"),
            ("the offset goes too", held(41).polls(1).and(drops(60, false)).polls(3), "41 from 60, lost"),
            (
                "until the next store",
                held(41).polls(1).and(drops(60, false)).polls(3).stores(70).polls(1),
                "31 from 71",
            ),
            (
                "while no controller ran",
                held(41).and(drops(60, false)).and(|it| it.watch.had_offsets = [3].into()).polls(3),
                "41 from 60, lost",
            ),
            ("a name that never stored", held(41).and(drops(60, false)).polls(3), "41 from 60"),
            (
                "only stores were dropped",
                held(99).and(|it| it.end = 200).polls(2).and(drops(150, false)).polls(2),
                "Empty",
            ),
            ("by size", held(30).and(by_size).polls(1), "70 from 31, near"),
            ("further on", held(45).and(by_size).polls(1), "55 from 46"),
            ("by age", held(41).and(by_age).polls(6), "59 from 42, near"),
            ("younger", held(41).and(by_age).polls(5), "59 from 42"),
        ],
    );
}

#[test]
fn nudges() {
    let nudges =
        |(members, polls)| format!("{:?}", case(99).read(Reader::Standbys(members)).polls(polls).findings);
    check(
        nudges,
        [
            ("a handover may be under way", (3, 1), "[]"),
            ("then once", (3, 3), "[Nudge { subscriptions: 1 }]"),
            ("and again later", (2, 4), "[Nudge { subscriptions: 1 }, Nudge { subscriptions: 1 }]"),
        ],
    );
}

#[test]
fn a_proof_needs_no_poll_and_is_taken_for_none() {
    let tenure = Some(Tenure { pod: None, subscribed_at: at(0), follows_handover: false });
    let on_trial = |stored| case(stored).and(|it| it.watch.tenures = vec![tenure; 4]);
    let describe = |it: Case| {
        let (is_proven, is_awaited) =
            (it.track.measure().proven == tenure, it.track.awaits_proof(3, &it.watch));
        format!("proven {is_proven}, awaited {is_awaited}, {} peeks, {:?}", it.peeks, it.findings)
    };
    check(
        describe,
        [
            ("nothing moves", on_trial(41).seeks_proof(9), "proven false, awaited true, 1 peeks, []"),
            (
                "a move ends the questions",
                on_trial(41).seeks_proof(1).stores(50).seeks_proof(1).stores(60).seeks_proof(1),
                "proven true, awaited false, 2 peeks, []",
            ),
            ("the second peek waits", on_trial(99).seeks_proof(9), "proven true, awaited true, 1 peeks, []"),
            ("for the poll", on_trial(99).seeks_proof(9).polls(1), "proven true, awaited true, 2 peeks, []"),
            (
                "no nudge comes sooner",
                on_trial(41).read(Reader::Standbys(2)).polls(1).seeks_proof(9),
                "proven false, awaited true, 1 peeks, []",
            ),
            (
                "a move at a stop is told from its beginning",
                on_trial(41).polls(5).read(Reader::Stopping).stores(42).seeks_proof(1).stores(43).polls(1),
                "proven true, awaited false, 3 peeks, [MovedAtStop { from: Some(41), to: 43 }]",
            ),
        ],
    );
}
