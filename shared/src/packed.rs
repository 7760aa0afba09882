//! JSON that is carried as text inside a [`Value`].
//!
//! A parsed block of fields takes about 700 bytes however little it holds, so a pod spec of 800 KiB can grow to
//! 100 MiB with every copy. A packed value stays near the size of its text. It hashes as the value that it stands
//! for, [`to_text`] writes it as that value, and two are equal if those values are.

use std::{
    collections::BTreeMap,
    fmt::Write,
    hash::{BuildHasher, RandomState},
    sync::LazyLock,
};

use serde::{Serialize, Serializer, de::Error};
use serde_json::{Result, Value, json, value::RawValue};

/// Random for each process, so that nothing a user writes can pass for a packed value.
static KEY: LazyLock<String> = LazyLock::new(|| format!("packed-{:x}", RandomState::new().hash_one(0)));
/// As deep as serde_json parses.
const MAX_DEPTH: usize = 128;
/// A text of this size takes about 1 MiB as values, at the worst.
const MAX_BYTES_PARSED_WHOLE: usize = 8 << 10;

pub type Fields<'a> = BTreeMap<String, &'a RawValue>;

pub fn pack(raw: &RawValue) -> Result<Value> {
    let mut packed = Packed::default();
    packed.add(raw, 0)?;
    Ok(json!({KEY.as_str(): [packed.text, packed.hash_input]}))
}

/// Whether `raw` can be parsed in one go, to be dropped soon after.
pub(crate) fn is_small(raw: &RawValue) -> bool {
    raw.get().len() <= MAX_BYTES_PARSED_WHOLE
}

pub fn is_packed(value: &Value) -> bool {
    hash_input(value).is_some()
}

/// The text that `value` stands for, if it is packed.
pub(crate) fn text(value: &Value) -> Option<&RawValue> {
    serde_json::from_str(value.get(KEY.as_str())?.get(0)?.as_str()?).ok()
}

/// What the hash of `value` is taken of, if it is packed.
fn hash_input(value: &Value) -> Option<&str> {
    value.get(KEY.as_str())?.get(1)?.as_str()
}

/// Gives `sink` what the hash of `value` is taken of. Changing that would restart every consumer's pods.
pub(crate) fn feed_json(value: &Value, sink: &mut impl FnMut(&str)) {
    if let Some(input) = hash_input(value) {
        return sink(input);
    }
    match value {
        Value::Object(fields) => {
            let mut fields: Vec<_> = fields.iter().filter(|(_, value)| !value.is_null()).collect();
            fields.sort_by_key(|(name, _)| *name);
            sink("{");
            for (name, value) in fields {
                feed_text(name, sink);
                feed_json(value, sink);
            }
            sink("}");
        }
        Value::Array(items) => {
            sink("[");
            items.iter().for_each(|item| feed_json(item, sink));
            sink("]");
        }
        Value::String(text) => feed_text(text, sink),
        scalar => sink(&format!("={scalar};")),
    }
}

pub(crate) fn feed_text(text: &str, sink: &mut impl FnMut(&str)) {
    sink(&text.len().to_string());
    sink(":");
    sink(text);
}

/// The JSON text of `value`, with every packed part written out. Fields are in the order of their names.
pub fn to_text(value: &Value) -> Result<String> {
    serde_json::to_string(&Unpacking(value))
}

/// An upper bound on the number of values in a JSON text, and its number of blocks of fields.
pub fn count(json: &str) -> (usize, usize) {
    let (mut values, mut blocks, mut bytes) = (0, 0, json.bytes());
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => skip_string(&mut bytes),
            b'{' => (values, blocks) = (values + 1, blocks + 1),
            b'[' | b',' => values += 1,
            _ => {}
        }
    }
    (values, blocks)
}

/// Consumes a string's bytes, from just after its opening quote.
pub fn skip_string(bytes: &mut impl Iterator<Item = u8>) {
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => return,
            b'\\' => drop(bytes.next()),
            _ => {}
        }
    }
}

struct Unpacking<'a>(&'a Value);

impl Serialize for Unpacking<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        if let Some(text) = text(self.0) {
            return text.serialize(serializer);
        }
        match self.0 {
            Value::Object(fields) => serializer.collect_map(fields.iter().map(|(name, it)| (name, Self(it)))),
            Value::Array(items) => serializer.collect_seq(items.iter().map(Self)),
            scalar => scalar.serialize(serializer),
        }
    }
}

#[derive(Default)]
struct Packed {
    text: String,
    /// As [`feed_json`] would give it.
    hash_input: String,
}

impl Packed {
    /// Parses a large text one level at a time, so that the whole is never in memory as values.
    fn add(&mut self, raw: &RawValue, depth: usize) -> Result<()> {
        if depth > MAX_DEPTH {
            return Err(Error::custom("recursion limit exceeded"));
        }
        match raw.get().as_bytes().first().filter(|_| !is_small(raw)) {
            Some(b'{') => {
                self.mark('{');
                for (index, (name, field)) in
                    serde_json::from_str::<Fields>(raw.get())?.into_iter().enumerate()
                {
                    let comma = if index > 0 { "," } else { "" };
                    write!(self.text, "{comma}{}:", json!(name)).map_err(Error::custom)?;
                    if field.get() == "null" {
                        self.text.push_str("null");
                    } else {
                        feed_text(&name, &mut |part| self.hash_input.push_str(part));
                        self.add(field, depth + 1)?;
                    }
                }
                self.mark('}');
            }
            Some(b'[') => {
                self.mark('[');
                for (index, item) in
                    serde_json::from_str::<Vec<&RawValue>>(raw.get())?.into_iter().enumerate()
                {
                    self.text.push_str(if index > 0 { "," } else { "" });
                    self.add(item, depth + 1)?;
                }
                self.mark(']');
            }
            _ => {
                let whole: Value = serde_json::from_str(raw.get())?;
                self.text.push_str(&serde_json::to_string(&whole)?);
                feed_json(&whole, &mut |part| self.hash_input.push_str(part));
            }
        }
        Ok(())
    }

    fn mark(&mut self, bracket: char) {
        self.text.push(bracket);
        self.hash_input.push(bracket);
    }
}
