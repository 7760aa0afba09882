//! AMQP 1.0, as a client would write it.

use fastrand::Rng;
use serde_json::{Value, json};

pub(super) const ANNOTATIONS: u8 = 0x72;
pub(super) const PROPERTIES: u8 = 0x73;
pub(super) const APPLICATION_PROPERTIES: u8 = 0x74;
pub(super) const DATA: u8 = 0x75;
pub(super) const SEQUENCE: u8 = 0x76;
pub(super) const VALUE: u8 = 0x77;
pub(super) const NULL: &[u8] = &[0x40];

/// `code` is that of the type's narrow form.
fn sized(code: u8, bytes: &[u8]) -> Vec<u8> {
    match u8::try_from(bytes.len()) {
        Ok(length) => [&[code, length], bytes].concat(),
        Err(_) => [&[code | 0x10], &(bytes.len() as u32).to_be_bytes()[..], bytes].concat(),
    }
}

pub(super) fn binary(bytes: &[u8]) -> Vec<u8> {
    sized(0xA0, bytes)
}

pub(super) fn text(text: &str) -> Vec<u8> {
    sized(0xA1, text.as_bytes())
}

fn compound(code: u8, items: &[Vec<u8>]) -> Vec<u8> {
    let bytes = items.concat();
    match (u8::try_from(bytes.len() + 1), u8::try_from(items.len())) {
        (Ok(size), Ok(count)) => [&[code, size, count], &bytes[..]].concat(),
        _ => {
            let [size, count] = [bytes.len() + 4, items.len()].map(|number| (number as u32).to_be_bytes());
            [&[code | 0x10], &size[..], &count, &bytes].concat()
        }
    }
}

pub(super) fn list(items: &[Vec<u8>]) -> Vec<u8> {
    compound(0xC0, items)
}

pub(super) fn map(entries: &[(&str, Vec<u8>)]) -> Vec<u8> {
    compound(0xC1, &Vec::from_iter(entries.iter().flat_map(|(name, value)| [text(name), value.clone()])))
}

pub(super) fn section(descriptor: u8, value: &[u8]) -> Vec<u8> {
    [&[0, 0x53, descriptor], value].concat()
}

pub(super) fn data(body: &str) -> Vec<u8> {
    section(DATA, &binary(body.as_bytes()))
}

/// A value of any type, and the JSON that stands for it.
pub(super) fn some_value(rng: &mut Rng, depth: u8) -> (Vec<u8>, Value) {
    let number = rng.i64(..);
    let fixed = |code: u8, width: usize| [&[code], &number.to_be_bytes()[8 - width..]].concat();
    match rng.u8(..if depth > 0 { 20 } else { 16 }) {
        0 => (NULL.into(), Value::Null),
        1 => rng
            .choice([(vec![0x41], true), (vec![0x42], false), (vec![0x56, 1], true)])
            .map(|(it, is)| (it, json!(is)))
            .unwrap(),
        2 => (vec![rng.choice([0x43, 0x44]).unwrap()], json!(0)),
        3 => (fixed(rng.choice([0x50, 0x52, 0x53]).unwrap(), 1), json!(number as u8)),
        4 => (fixed(rng.choice([0x51, 0x54, 0x55]).unwrap(), 1), json!(number as i8)),
        5 => rng
            .choice([(fixed(0x60, 2), json!(number as u16)), (fixed(0x61, 2), json!(number as i16))])
            .unwrap(),
        6 => rng
            .choice([(fixed(0x70, 4), json!(number as u32)), (fixed(0x71, 4), json!(number as i32))])
            .unwrap(),
        7 => rng.choice([(fixed(0x80, 8), json!(number as u64)), (fixed(0x81, 8), json!(number))]).unwrap(),
        8 => ([&[0x72], &0.1_f32.to_be_bytes()[..]].concat(), json!(0.1)),
        9 => ([&[0x82], &f64::NAN.to_be_bytes()[..]].concat(), json!("NaN")),
        10 => (vec![0x73, 0, 0, 0, 0xE9], json!("é")),
        11 => ([&[0x83], &1500_i64.to_be_bytes()[..]].concat(), json!("1970-01-01T00:00:01.5Z")),
        12 => ([&[0x98], &[0xAB; 16][..]].concat(), json!("abababab-abab-abab-abab-abababababab")),
        13 => (binary(&[0xFF, 0]), json!("/wA=")),
        14 => (vec![0xE0, 4, 2, 0x51, 1, 0xFF], json!([1, -1])),
        15 => {
            let words =
                String::from_iter((0..rng.choice([0, 3, 200]).unwrap()).map(|_| rng.char('\0'..'\u{200}')));
            (text(&words), json!(words))
        }
        16 => {
            let (value, json) = some_value(rng, depth - 1);
            ([&[0, 0xA3, 1, b'x'], &value[..]].concat(), json)
        }
        17 => {
            let (values, json): (Vec<_>, Vec<_>) =
                (0..rng.u8(..4)).map(|_| some_value(rng, depth - 1)).unzip();
            (list(&values), json.into())
        }
        _ => {
            let [(a, a_json), (b, b_json)] = [(); 2].map(|()| some_value(rng, depth - 1));
            (map(&[("a", a), ("b", b)]), json!({"a": a_json, "b": b_json}))
        }
    }
}

/// A message with every kind of section.
pub(super) fn some_message(rng: &mut Rng) -> Vec<u8> {
    let mut value = || some_value(rng, 3).0;
    let names = ["x-a", "traceparent", "cloudEvents_id", "key\r\n"];
    let head = [
        section(ANNOTATIONS, &map(&names.map(|name| (name, value())))),
        section(PROPERTIES, &list(&[(); 8].map(|()| value()))),
        section(APPLICATION_PROPERTIES, &map(&names.map(|name| (name, value())))),
    ];
    let bodies = [
        data(r#"{"a": [1, {"b": "key"}]}"#),
        data("one").repeat(2),
        section(VALUE, &value()),
        section(SEQUENCE, &list(&[value(), value()])).repeat(2),
    ];
    [head.concat(), rng.choice(bodies).unwrap()].concat()
}
