//! The chunks, the messages and the letters that producers choose, mutated.

use fastrand::Rng;
use serde_json::Value;
use weir_shared::consumer::{Key, Property};

use super::{
    amqp::some_message,
    chunks::{MAX_BYTES, read, some_entries},
    letters::assert_comes_back,
    requests::requests,
    writing::{delivery, message},
};
use crate::decode::{key, pointer, request::Post, shown};

fn seeds(some: impl Fn(&mut Rng) -> Vec<u8>) -> Vec<Vec<u8>> {
    (0..60).map(|seed| some(&mut Rng::with_seed(seed))).collect()
}

#[test]
fn a_fuzzed_chunk_gives_each_offset_in_turn_or_says_where_it_stops() {
    // The first byte is the count of messages.
    let some_chunk = |rng: &mut Rng| {
        let (data, messages) = some_entries(rng);
        [vec![messages.len() as u8], data].concat()
    };
    weir_fuzz::bytes(&seeds(some_chunk), |bytes| {
        let Some((&count, data)) = bytes.split_first() else { return false };
        let (found, stop) = read(delivery(5, count.into(), data.into()), 0);
        let end = stop.as_ref().map_or(5 + u64::from(count), |stop| stop.offsets.start);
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
    weir_fuzz::bytes(&seeds(some_message), |bytes| {
        let message = message(7, bytes.into());
        let key = places.iter().filter_map(|place| key::of(bytes, place)).max();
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
    weir_fuzz::bytes(&seeds(|rng| assert_comes_back(some_message(rng)).into()), |bytes| {
        assert_comes_back(bytes.into());
        shown::of_letter(&message(0, bytes.into())).source.is_some()
    });
}

#[test]
fn a_fuzzed_body_has_the_key_that_a_whole_parse_finds() {
    let steps = ["a".to_owned(), "1".to_owned()];
    weir_fuzz::bytes(&[r#"{"b": {}, "a": [null, "é\"", 3]}"#, r#"{"a": 1, "a": {"1": -2.5}}"#], |body| {
        let key = pointer::follow(body, &steps);
        match serde_json::from_slice::<Value>(body).as_ref().map(|whole| whole.pointer("/a/1")) {
            Ok(Some(Value::String(text))) => assert_eq!(key.as_ref(), Some(text)),
            Ok(Some(scalar @ (Value::Number(_) | Value::Bool(_)))) => {
                assert_eq!(serde_json::from_str::<Value>(key.as_ref().unwrap()).unwrap(), *scalar);
            }
            Ok(_) => assert_eq!(key, None),
            Err(_) => {}
        }
        key.is_some()
    });
}
