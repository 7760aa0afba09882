//! JSON that is read one level at a time, so that a large text is never in memory as values.

use std::collections::BTreeMap;

use serde::de::Error;
use serde_json::{
    Result, Value,
    value::{RawValue, to_raw_value},
};

/// As deep as serde_json parses.
const MAX_DEPTH: usize = 128;
/// A text of this size takes about 1 MiB as values, at the worst.
const MAX_BYTES_PARSED_WHOLE: usize = 8 << 10;

pub type Fields<'a> = BTreeMap<String, &'a RawValue>;

/// Whether `raw` can be parsed in one go, to be dropped soon after.
pub(crate) fn is_small(raw: &RawValue) -> bool {
    raw.get().len() <= MAX_BYTES_PARSED_WHOLE
}

/// Nothing, unless `raw` is a block.
pub(crate) fn fields(raw: &RawValue) -> Option<Fields<'_>> {
    serde_json::from_str(raw.get()).ok()
}

/// Nothing, unless `raw` is a list.
pub(crate) fn items(raw: &RawValue) -> Option<Vec<&RawValue>> {
    serde_json::from_str(raw.get()).ok()
}

/// The same JSON without white space, and with the fields in the order of their names.
pub(crate) fn canonical(raw: &RawValue) -> Result<Box<RawValue>> {
    if is_small(raw) {
        return to_raw_value(&serde_json::from_str::<Value>(raw.get())?);
    }
    let mut text = String::new();
    write_canonical(raw, 0, &mut text)?;
    RawValue::from_string(text)
}

fn write_canonical(raw: &RawValue, depth: usize, text: &mut String) -> Result<()> {
    if depth > MAX_DEPTH {
        return Err(Error::custom("recursion limit exceeded"));
    }
    match raw.get().as_bytes().first() {
        Some(b'{') if !is_small(raw) => {
            text.push('{');
            for (index, (name, field)) in serde_json::from_str::<Fields>(raw.get())?.into_iter().enumerate() {
                text.push_str(if index > 0 { "," } else { "" });
                text.push_str(&serde_json::to_string(&name)?);
                text.push(':');
                write_canonical(field, depth + 1, text)?;
            }
            text.push('}');
        }
        Some(b'[') if !is_small(raw) => {
            text.push('[');
            for (index, item) in serde_json::from_str::<Vec<&RawValue>>(raw.get())?.into_iter().enumerate() {
                text.push_str(if index > 0 { "," } else { "" });
                write_canonical(item, depth + 1, text)?;
            }
            text.push(']');
        }
        _ => text.push_str(&serde_json::from_str::<Value>(raw.get())?.to_string()),
    }
    Ok(())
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
