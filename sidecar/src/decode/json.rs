//! An AMQP value as JSON, for a handler that has no AMQP library.

use base64::{Engine, prelude::BASE64_STANDARD};

use super::value::{Items, Value};

const MAX_DEPTH: usize = 64;

/// Nothing, if it is malformed, too deep, or longer than `max_bytes`. An array of a billion nulls takes ten bytes.
pub(super) fn of(value: Value, max_bytes: usize) -> Option<Vec<u8>> {
    let mut writer = Writer { json: Vec::new(), max_bytes };
    writer.value(value, 0).map(|()| writer.json)
}

/// The same, for these values as one list.
pub(super) fn of_all<'a>(
    values: impl Iterator<Item = Option<Value<'a>>>,
    max_bytes: usize,
) -> Option<Vec<u8>> {
    let mut writer = Writer { json: Vec::new(), max_bytes };
    writer.list(values, 0).map(|()| writer.json)
}

struct Writer {
    json: Vec<u8>,
    max_bytes: usize,
}

impl Writer {
    fn value(&mut self, value: Value, depth: usize) -> Option<()> {
        match value {
            Value::List(_) | Value::Array(_) | Value::Map(_) if depth == MAX_DEPTH => return None,
            Value::List(items) => self.list(items, depth + 1)?,
            Value::Array(items) => self.list(items.of_array()?, depth + 1)?,
            Value::Map(items) => self.map(items, depth + 1)?,
            Value::Null => self.json.extend(b"null"),
            Value::Bool(_) | Value::Unsigned(_) | Value::Signed(_) => self.json.extend(&*value.text()?),
            Value::Float(number) if number.is_finite() => {
                serde_json::to_writer(&mut self.json, &number).ok()?
            }
            Value::Double(number) if number.is_finite() => {
                serde_json::to_writer(&mut self.json, &number).ok()?
            }
            _ => self.string(value)?,
        }
        (self.json.len() <= self.max_bytes).then_some(())
    }

    fn string(&mut self, value: Value) -> Option<()> {
        match value {
            Value::Binary(bytes) => {
                serde_json::to_writer(&mut self.json, &BASE64_STANDARD.encode(bytes)).ok()
            }
            _ => serde_json::to_writer(&mut self.json, str::from_utf8(&value.text()?).ok()?).ok(),
        }
    }

    fn list<'a>(&mut self, items: impl Iterator<Item = Option<Value<'a>>>, depth: usize) -> Option<()> {
        self.json.push(b'[');
        for (index, item) in items.enumerate() {
            self.json.extend((index > 0).then_some(b','));
            self.value(item?, depth)?;
        }
        self.json.push(b']');
        Some(())
    }

    fn map(&mut self, items: Items, depth: usize) -> Option<()> {
        self.json.push(b'{');
        for (index, item) in items.enumerate() {
            if index % 2 == 0 {
                self.json.extend((index > 0).then_some(b','));
                self.string(item?)?;
                self.json.push(b':');
            } else {
                self.value(item?, depth)?;
            }
        }
        self.json.push(b'}');
        Some(())
    }
}
