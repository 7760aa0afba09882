//! A dead letter: a message, with where it lay among its annotations.
//!
//! Other clients read only the first annotations section, and some close their connection at bytes that are no AMQP. So
//! Weir's annotations join the message's own, and a message that has no place for them is wrapped in a data section.

use bytes::{BufMut, Bytes};
use weir_shared::sidecar::dialogue::Source;

use super::{
    chunk::{Message, Origin},
    sections::{ANNOTATIONS, Body, Contents, DATA},
    value::{DESCRIBED, Value},
};

const OURS: &[u8] = b"x-weir-";
/// In place of that, on an annotation that the message came with. So none can pass for Weir's.
const THEIRS: &[u8] = b"x-weir-original-";
const PARTITION: &str = "x-weir-partition";
const ROUTING_KEY: &str = "x-weir-routing-key";
const OFFSET: &str = "x-weir-offset";
const WRITTEN_AT: &str = "x-weir-written-at";
const SET_ASIDE_AT: &str = "x-weir-set-aside-at";
const REASON: &str = "x-weir-reason";
const WRAPPED: &str = "x-weir-wrapped";

/// AMQP's types, each with a length of 32 bits if it has one.
const TRUE: u8 = 0x41;
const SMALL_ULONG: u8 = 0x53;
const ULONG: u8 = 0x80;
const BINARY: u8 = 0xB0;
const STRING: u8 = 0xB1;
const SYMBOL: u8 = 0xB3;
const MAP: u8 = 0xD1;

pub(crate) fn write(message: &[u8], source: &Source) -> Vec<u8> {
    let mut annotations = Annotations::default();
    let texts = [
        (PARTITION, &source.partition),
        (ROUTING_KEY, &source.routing_key),
        (WRITTEN_AT, &source.written_at.to_string()),
        (SET_ASIDE_AT, &source.set_aside_at.to_string()),
        (REASON, &source.reason),
    ];
    for (name, text) in texts {
        annotations.add(&symbol(name.as_bytes()), &sized(STRING, text.as_bytes()));
    }
    annotations.add(&symbol(OFFSET.as_bytes()), &[&[ULONG][..], &source.offset.to_be_bytes()].concat());

    let Some((before, own, after)) = Contents::of(message).around_annotations() else {
        annotations.add(&symbol(WRAPPED.as_bytes()), &[TRUE]);
        let data = [DESCRIBED, SMALL_ULONG, DATA as u8, BINARY];
        return [&annotations.section(), &data[..], &(message.len() as u32).to_be_bytes(), message].concat();
    };
    for (key, value) in own.encoded_pairs() {
        annotations.add(renamed(key, OURS, THEIRS).as_deref().unwrap_or(key), value);
    }
    [before, &annotations.section(), after].concat()
}

/// The message, which makes the request that it made before. Nothing, unless Weir has written `letter`.
pub(crate) fn read(letter: &Bytes) -> Option<(Source, Message)> {
    let contents = Contents::of(letter);
    let (before, all, after) = contents.around_annotations()?;
    let find = |name| all.pairs().find(|(key, _)| *key == Value::Text(name)).map(|(_, value)| value);
    let text = |name| String::from_utf8(find(name)?.text()?.into_owned()).ok();
    let source = Source {
        partition: text(PARTITION)?,
        routing_key: text(ROUTING_KEY)?,
        offset: text(OFFSET)?.parse().ok()?,
        written_at: text(WRITTEN_AT)?.parse().ok()?,
        set_aside_at: text(SET_ASIDE_AT)?.parse().ok()?,
        reason: text(REASON)?,
    };
    let bytes = if find(WRAPPED).is_some() {
        let Body::Bytes(bytes) = contents.body() else { return None };
        bytes.into_owned()
    } else {
        let mut own = Annotations::default();
        for (key, value) in all.encoded_pairs() {
            match renamed(key, THEIRS, OURS) {
                Some(key) => own.add(&key, value),
                None if renamed(key, OURS, OURS).is_some() => {}
                None => own.add(key, value),
            }
        }
        [before, &own.section(), after].concat()
    };
    let origin = Origin { written_at: source.written_at, checksum: 0 };
    let message = Message { offset: source.offset, origin, bytes: bytes.into() };
    Some((source, message))
}

/// The key with another prefix, if it has this one.
fn renamed(mut key: &[u8], from: &[u8], to: &[u8]) -> Option<Vec<u8>> {
    Some(symbol(&[to, Value::read(&mut key)?.text()?.strip_prefix(from)?].concat()))
}

fn symbol(name: &[u8]) -> Vec<u8> {
    sized(SYMBOL, name)
}

fn sized(code: u8, bytes: &[u8]) -> Vec<u8> {
    [&[code][..], &(bytes.len() as u32).to_be_bytes(), bytes].concat()
}

#[derive(Default)]
struct Annotations {
    count: u32,
    bytes: Vec<u8>,
}

impl Annotations {
    fn add(&mut self, key: &[u8], value: &[u8]) {
        self.count += 2;
        self.bytes.put_slice(key);
        self.bytes.put_slice(value);
    }

    fn section(self) -> Vec<u8> {
        let map = sized(MAP, &[&self.count.to_be_bytes()[..], &self.bytes].concat());
        [&[DESCRIBED, SMALL_ULONG, ANNOTATIONS as u8][..], &map].concat()
    }
}
