//! From a message to its dead letter, and back.

use bytes::Bytes;
use fastrand::Rng;
use jiff::Timestamp;
use weir_shared::sidecar::dialogue::Source;

use super::{amqp::*, requests::requests, writing::message};
use crate::decode::{chunk::Message, letter, request::Post, sections::Contents, shown};

fn source() -> Source {
    Source {
        partition: "orders-é".into(),
        routing_key: "é u".into(),
        offset: 7,
        written_at: Timestamp::UNIX_EPOCH,
        set_aside_at: Timestamp::from_second(60).unwrap(),
        reason: "no such account".into(),
    }
}

/// Asserts that the letter of these bytes tells its source, and makes the request that they make. Gives the letter.
pub(super) fn assert_comes_back(bytes: Vec<u8>) -> Bytes {
    let request = |message: Message| {
        let request = requests().build(&Post { message, key: None, attempt: 1 });
        request.map(|it| (it.headers().clone(), it.into_body()))
    };
    let written = Bytes::from(letter::write(&bytes, &source()));
    let (found, restored) = letter::read(&written).unwrap();
    assert_eq!((found, request(restored)), (source(), request(message(7, bytes))));
    written
}

fn is_wrapped(letter: &[u8]) -> bool {
    Contents::of(letter).fields().any(|field| *field.name == *b"x-weir-wrapped")
}

#[test]
fn a_letter_is_the_message_with_more_annotations() {
    let own = section(ANNOTATIONS, &map(&[("x-a", text("b"))]));
    let (header, properties) = (section(0x70, &list(&[])), section(PROPERTIES, &list(&[text("id")])));
    let examples = [
        vec![data("body")],
        vec![header.clone(), properties.clone(), data("body")],
        vec![header.clone(), own.clone(), data("body")],
        vec![section(ANNOTATIONS, NULL), data("body")],
        vec![properties, own, data("body")],
    ];
    for sections in examples {
        let written = assert_comes_back(sections.concat());
        assert_eq!(Contents::of(&written).body().as_bytes(), b"body");
        assert_eq!(written.starts_with(&header), sections[0] == header);
        assert_eq!(written.windows(3).filter(|it| *it == [0, 0x53, ANNOTATIONS]).count(), 1);
    }
    for seed in 0..500 {
        assert_comes_back(some_message(&mut Rng::with_seed(seed)));
    }
}

#[test]
fn what_other_clients_could_not_read_is_wrapped() {
    let own = section(ANNOTATIONS, &map(&[("x-a", text("b"))]));
    let examples = [b"no AMQP".to_vec(), Vec::new(), own.clone(), [own.clone(), own, data("body")].concat()];
    for bytes in examples {
        let written = assert_comes_back(bytes.clone());
        assert!(is_wrapped(&written) && Contents::of(&written).body().as_bytes() == bytes);
    }
}

#[test]
fn a_message_cannot_forge_weirs_annotations_and_keeps_its_own() {
    let names = ["x-weir-partition", "x-weir-offset", "x-weir-wrapped", "x-weir-original-offset"];
    let forged = map(&names.map(|name| (name, text("9"))));
    let written = assert_comes_back([section(ANNOTATIONS, &forged), data("body")].concat());
    let values = Contents::of(&written).fields().filter(|field| *field.name == *b"x-weir-offset").count();
    assert!(values == 1 && !is_wrapped(&written));
    assert_comes_back([section(APPLICATION_PROPERTIES, &forged), data("body")].concat());
    assert_comes_back(written.to_vec());
}

#[test]
fn a_letter_is_shown_as_its_message_and_anything_else_as_it_is() {
    let bytes = [section(APPLICATION_PROPERTIES, &map(&[("a", list(&[text("b")]))])), data("body")].concat();
    let letter = shown::of_letter(&message(3, letter::write(&bytes, &source())));
    let other = shown::of_letter(&message(3, bytes));
    assert_eq!((letter.source.clone(), other.source.clone()), (Some(source()), None));
    for it in [letter, other] {
        assert_eq!((it.id.offset, &it.body.0[..]), (3, &b"body"[..]));
        assert_eq!(it.headers, [("a".to_owned(), r#"["b"]"#.to_owned())]);
    }
}
