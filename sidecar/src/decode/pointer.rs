//! Following a JSON pointer. The body is not parsed into a tree, which could take fifty times its size.

use std::fmt;

use serde::{
    Deserializer,
    de::{IgnoredAny, MapAccess, SeqAccess, Visitor},
};
use serde_json::value::RawValue;

/// The string, number or boolean at the end of these steps, as text.
pub(super) fn follow(body: &[u8], steps: &[String]) -> Option<String> {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    let mut found: &RawValue = serde_json::from_slice(body).ok()?;
    for step in steps {
        found = found.deserialize_any(Step(step)).ok()??;
    }
    match found.get().as_bytes().first()? {
        b'"' => serde_json::from_str(found.get()).ok(),
        // One block can be written in many ways, which would give one key many lanes.
        b'{' | b'[' | b'n' => None,
        _ => Some(found.get().to_owned()),
    }
}

struct Step<'a>(&'a str);

impl<'de> Visitor<'de> for Step<'_> {
    type Value = Option<&'de RawValue>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object or an array")
    }

    /// Of two fields with one name the last counts, as it does for most handlers.
    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Self::Value, A::Error> {
        let mut found = None;
        while let Some((name, value)) = fields.next_entry::<String, &RawValue>()? {
            if name == self.0 {
                found = Some(value);
            }
        }
        Ok(found)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        let Ok(index) = self.0.parse::<usize>() else { return IgnoredAny.visit_seq(items).map(|_| None) };
        let (mut found, mut position) = (None, 0);
        while let Some(item) = items.next_element::<&RawValue>()? {
            if position == index {
                found = Some(item);
            }
            position += 1;
        }
        Ok(found)
    }
}
