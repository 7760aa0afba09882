use fastrand::Rng;
use weir_shared::{
    partition::{Chunk, Extent, Peek},
    reset::Target,
};

use crate::{
    broker::seek::{Found, Miss, Position, Seek},
    testing::at,
};

fn position(stored: Option<u64>, extent: Option<(u64, u64)>) -> Position {
    Position { stored, extent: extent.map(|(first, last)| Extent { first, committed: last, last }) }
}

fn chunk(first: u64, last: u64) -> Chunk {
    Chunk { first, last, written_at: at(first as i64) }
}

fn find(target: Target, position: Position, chunks: &[Chunk]) -> Found {
    let mut seek = Seek::new(target, position);
    while let Some(peek) = seek.next_peek() {
        seek = seek.after(match peek {
            Peek::Offset(offset) | Peek::AnyChunk(offset) => {
                chunks.iter().find(|it| it.last >= offset).copied()
            }
            Peek::Time(time) => chunks.iter().find(|it| it.written_at >= time).copied(),
            Peek::Last => chunks.last().copied(),
        });
    }
    seek.found().unwrap()
}

#[test]
fn the_edges() {
    let (reserved, unreserved, trimmed) = ([chunk(2, 5), chunk(9, 9)], [chunk(0, 5)], [chunk(50, 59)]);
    let examples: [(_, _, _, &[Chunk], _); 15] = [
        (Target::First, Some(9), Some((0, 10)), &reserved, Ok(Some(1))),
        (Target::First, Some(5), Some((0, 6)), &unreserved, Err(Miss::BeforeFirstOffset)),
        (Target::Skip(1), None, Some((0, 0)), &unreserved, Ok(Some(0))),
        (Target::Offset(0), None, Some((0, 0)), &unreserved, Err(Miss::BeforeFirstOffset)),
        (Target::Offset(10), None, Some((0, 30)), &reserved, Ok(Some(9))),
        (Target::Offset(11), None, Some((0, 30)), &reserved, Err(Miss::BeyondTheEnd)),
        (Target::Offset(3), None, Some((50, 50)), &trimmed, Ok(Some(49))),
        (Target::Skip(1), Some(u64::MAX), Some((0, 10)), &reserved, Err(Miss::BeyondTheEnd)),
        (Target::Time(at(-99)), None, Some((0, 9)), &reserved, Ok(Some(1))),
        (Target::Time(at(99)), None, Some((0, 30)), &reserved, Ok(Some(9))),
        (Target::End, None, None, &[], Ok(None)),
        (Target::First, None, Some((0, 0)), &[], Ok(None)),
        (Target::First, None, Some((0, 1)), &[], Ok(Some(1))),
        (Target::End, Some(1000), Some((0, 2)), &[], Ok(Some(1))),
        (Target::End, Some(1000), Some((0, 0)), &[], Err(Miss::BeforeFirstOffset)),
    ];
    for (target, stored, extent, chunks, expected) in examples {
        assert_eq!(
            find(target, position(stored, extent), chunks),
            expected,
            "{target:?} from {stored:?} in {chunks:?}"
        );
    }
}

#[test]
fn a_message_that_comes_between_two_peeks_is_not_passed_by() {
    let mut seek = Seek::new(Target::Time(at(7)), Position::default());
    seek = seek.after(None);
    seek = seek.after(Some(chunk(9, 9)));
    assert_eq!(seek.next_peek(), Some(Peek::Time(at(7))));
    seek = seek.after(Some(chunk(8, 8)));
    assert_eq!(seek.found(), Some(Ok(Some(7))));
}

#[test]
fn a_chunk_that_ends_before_the_offset_does_not_vouch_for_it() {
    let mut seek = Seek::new(Target::Offset(11), Position::default());
    seek = seek.after(Some(chunk(9, 9)));
    assert_eq!(seek.found(), Some(Err(Miss::BeyondTheEnd)));
}

#[test]
fn a_replica_that_trails_hides_no_first_message() {
    // The message at offset 1 is committed, and the replica has only the store at 0.
    let extent = Some(Extent { first: 0, committed: 1, last: 0 });
    assert_eq!(find(Target::First, Position { stored: None, extent }, &[]), Ok(None));
}

#[test]
fn a_skip_counts_messages_however_they_lie_among_the_stores() {
    for seed in 0..500 {
        let (rng, mut chunks, mut next) = (&mut Rng::with_seed(seed), Vec::new(), 2);
        for _ in 0..rng.u8(1..6) {
            let first = next + rng.u64(..3);
            next = first + rng.u64(1..5);
            chunks.push(chunk(first, next - 1));
        }
        let (stored, count) = (rng.bool().then(|| rng.u64(1..next)), rng.u32(1..12));
        let mut unhandled = chunks.iter().flat_map(|it| it.first..=it.last).filter(|it| Some(*it) > stored);
        let expected = unhandled.nth(count as usize - 1).map(Some).ok_or(Miss::BeyondTheEnd);
        assert_eq!(
            find(Target::Skip(count), position(stored, Some((0, next))), &chunks),
            expected,
            "seed {seed}"
        );
    }
}
