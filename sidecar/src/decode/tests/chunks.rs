//! From a chunk to its messages.

use fastrand::Rng;
use weir_broker::stream::Delivery;

use super::{
    amqp::some_message,
    writing::{batch, delivery, plain},
};
use crate::decode::chunk::{Chunk, Fault, Unreadable};

pub(super) const MAX_BYTES: u32 = 1 << 20;

/// The messages that it gives, and what stops it.
pub(super) fn read(delivery: Delivery, from: u64) -> (Vec<(u64, Vec<u8>)>, Option<Unreadable>) {
    let mut found = Vec::new();
    let ended = Chunk::open(delivery, MAX_BYTES).and_then(|mut chunk| {
        while let Some(message) = chunk.next(from)? {
            found.push((message.offset, message.bytes.into()));
        }
        Ok(())
    });
    (found, ended.err())
}

/// Plain entries and batches of every codec, with their messages.
pub(super) fn some_entries(rng: &mut Rng) -> (Vec<u8>, Vec<Vec<u8>>) {
    let (mut data, mut messages) = (Vec::new(), Vec::new());
    for _ in 0..rng.u8(1..4) {
        let codec = rng.u8(..6);
        let more = Vec::from_iter((0..if codec == 5 { 1 } else { rng.u8(..4) }).map(|_| some_message(rng)));
        data.extend(if codec == 5 { plain(&more[0]) } else { batch(codec, &more) });
        messages.extend(more);
    }
    (data, messages)
}

#[test]
fn each_message_has_its_own_offset_and_those_before_the_wanted_one_are_dropped() {
    for seed in 0..500 {
        let rng = &mut Rng::with_seed(seed);
        let ((data, messages), from) = (some_entries(rng), rng.u64(98..106));
        let chunk = delivery(100, messages.len() as u32, data);
        let expected = Vec::from_iter((100..).zip(messages).filter(|(offset, _)| *offset >= from));
        assert_eq!(read(chunk, from), (expected, None), "seed {seed}");
    }
}

#[test]
fn what_cannot_be_read_stops_it_there_and_is_named() {
    let (one, two) = (plain(b"1"), [b"2".to_vec(), b"3".to_vec()]);
    let edited = |mut bytes: Vec<u8>, index: usize, byte| {
        bytes[index] = byte;
        bytes
    };
    let bomb = [vec![0; MAX_BYTES as usize], Vec::new()];
    let after_one = |count, entry: Vec<u8>| delivery(10, count, [one.clone(), entry, one.clone()].concat());
    let examples = [
        (Delivery { checksum: 7, ..delivery(10, 1, one.clone()) }, 10..11, Fault::BadChecksum),
        (Delivery { data: None, ..delivery(10, 5, Vec::new()) }, 10..15, Fault::TooLarge(MAX_BYTES)),
        (delivery(10, 2, one.clone()), 10..12, Fault::Garbled),
        (delivery(10, 1, one.repeat(2)), 10..11, Fault::Garbled),
        (delivery(10, 1, one[..4].into()), 10..11, Fault::Garbled),
        (after_one(4, batch(5, &two)), 11..13, Fault::BadBatch(5)),
        (after_one(4, edited(batch(0, &two), 0, 0x90)), 11..13, Fault::BadBatch(1)),
        (after_one(3, edited(batch(2, &two), 2, 1)), 11..12, Fault::BadBatch(2)),
        (after_one(5, edited(batch(3, &two), 2, 3)), 11..14, Fault::BadBatch(3)),
        // It declares that it unpacks to eight bytes.
        (after_one(4, edited(batch(1, &bomb), 4, 0)), 11..13, Fault::TooLarge(MAX_BYTES)),
    ];
    for (chunk, offsets, fault) in examples {
        let (found, stop) = read(chunk.clone(), 0);
        assert_eq!(
            (found.len() as u64, stop),
            (offsets.start - 10, Some(Unreadable { offsets: offsets.clone(), fault }))
        );
        if offsets.start > 10 {
            assert_eq!(
                read(chunk, offsets.end),
                (vec![(offsets.end, b"1".into())], None),
                "a reset gets past it"
            );
        }
    }
}
