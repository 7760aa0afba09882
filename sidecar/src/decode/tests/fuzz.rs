//! Good input, mutated at random. `WEIR_FUZZ_SECONDS=n` runs each test for that long.

use std::time::{Duration, Instant};

use fastrand::Rng;
use weir_shared::consumer::{Key, Property};

use super::{
    amqp::some_message,
    chunks::{MAX_BYTES, read, some_entries},
    letters::assert_comes_back,
    requests::requests,
    writing::{delivery, message},
};
use crate::decode::{key, request::Post, shown};

fn mutated(rng: &mut Rng, mut bytes: Vec<u8>) -> Vec<u8> {
    for _ in 0..rng.u8(1..4) {
        let (start, any) = (rng.usize(..=bytes.len()), rng.u8(..));
        let (removed, byte) = (rng.usize(..3), rng.choice([0, 0xFF, 0xE0, 0xD0, any, any]).unwrap());
        // Mostly the length stays, so that the damage gets past the outer checks.
        let added = if rng.u8(..4) > 0 { removed } else { rng.usize(..3) };
        bytes.splice(start..bytes.len().min(start + removed), vec![byte; added]);
    }
    bytes
}

/// `attempt` tells whether its input was read in full. Some must be, and some not.
fn fuzz(mut attempt: impl FnMut(&mut Rng) -> bool) {
    let span =
        std::env::var("WEIR_FUZZ_SECONDS").ok().map(|seconds| Duration::from_secs(seconds.parse().unwrap()));
    let (began, mut runs, mut accepted) = (Instant::now(), 0_u64, 0);
    while span.map_or(runs < 5000, |span| began.elapsed() < span) {
        accepted += u64::from(attempt(&mut Rng::with_seed(runs)));
        runs += 1;
    }
    println!("{runs} inputs, of which {accepted} were accepted");
    assert!(accepted > runs / 100 && accepted < runs);
}

#[test]
fn a_fuzzed_chunk_gives_each_offset_in_turn_or_says_where_it_stops() {
    fuzz(|rng| {
        let (data, messages) = some_entries(rng);
        let count = messages.len() as u64;
        let (found, stop) = read(delivery(5, count as u32, mutated(rng, data)), 0);
        let end = stop.as_ref().map_or(5 + count, |stop| stop.offsets.start);
        assert!(found.iter().map(|(offset, _)| *offset).eq(5..end));
        assert!(found.iter().all(|(_, bytes)| bytes.len() <= MAX_BYTES as usize));
        stop.is_none()
    });
}

#[test]
fn a_fuzzed_message_sets_no_header_of_its_own_choosing() {
    let requests = requests();
    let places = [
        Key::Header("x-a".into()),
        Key::Property(Property::Subject),
        Key::Json(vec!["a".into(), "0".into()]),
    ];
    fuzz(|rng| {
        let sound = some_message(rng);
        let message = message(7, mutated(rng, sound));
        let key = key::of(&message.bytes, rng.choice(&places).unwrap());
        let Ok(request) = requests.build(&Post { message: message.clone(), key, attempt: 1 }) else {
            return false;
        };
        for name in request.headers().keys() {
            let values = Vec::from_iter(request.headers().get_all(name));
            assert!(
                values.iter().all(|value| value.as_bytes().iter().all(|byte| (b' '..=b'~').contains(byte)))
            );
            let is_theirs = ["weir-header-", "weir-property-"].iter().any(|it| name.as_str().starts_with(it));
            let is_known =
                ["weir-", "ce-", "trace", "host", "content-"].iter().any(|it| name.as_str().starts_with(it));
            assert!(is_theirs || (is_known && values.len() == 1), "{name}: {values:?}");
        }
        assert_eq!(request.headers()["weir-offset"], "7");
        assert!(request.body().len() <= 8 * message.bytes.len() + (1 << 17));
        *request.body() != message.bytes
    });
}

#[test]
fn a_fuzzed_message_comes_back_from_its_letter_and_a_fuzzed_letter_does_no_harm() {
    fuzz(|rng| {
        let sound = some_message(rng);
        let written = assert_comes_back(mutated(rng, sound));
        shown::of_letter(&message(0, mutated(rng, written.to_vec()))).source.is_some()
    });
}
