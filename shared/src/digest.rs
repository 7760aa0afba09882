//! Hashes that are stored in clusters. Changing any of this would restart every consumer's pods.

use serde_json::{Value, value::RawValue};
use sha2::{Digest, Sha256};

use crate::json_text;

/// Sixteen hexadecimal digits that stand for a sequence of texts.
pub fn of_texts<T: AsRef<str>>(texts: impl IntoIterator<Item = T>) -> String {
    let mut hasher = Sha256::new();
    for text in texts {
        feed_text(text.as_ref(), &mut hasher);
    }
    finish(hasher)
}

/// Sixteen hexadecimal digits that stand for `value`, whatever the order of its fields. A null field
/// equals an absent one, as the ways of applying a manifest differ in which they store.
pub(crate) fn of_json(value: &Value) -> String {
    let mut hasher = Sha256::new();
    feed_json(value, &mut hasher);
    finish(hasher)
}

/// The same as [`of_json`] gives for the value that `raw` stands for.
pub(crate) fn of_json_text(raw: &RawValue) -> String {
    let mut hasher = Sha256::new();
    feed_json_text(raw, &mut hasher);
    finish(hasher)
}

/// Whether `text` has the form of one of these hashes.
pub fn is_digest(text: &str) -> bool {
    text.len() == 16 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn feed_text(text: &str, hasher: &mut Sha256) {
    hasher.update(format!("{}:", text.len()));
    hasher.update(text);
}

fn feed_json(value: &Value, hasher: &mut Sha256) {
    match value {
        Value::Object(fields) => {
            let mut fields = Vec::from_iter(fields.iter().filter(|(_, field)| !field.is_null()));
            fields.sort_by_key(|(name, _)| *name);
            feed_block(fields, feed_json, hasher);
        }
        Value::Array(items) => feed_list(items, feed_json, hasher),
        Value::String(text) => feed_text(text, hasher),
        scalar => hasher.update(format!("={scalar};")),
    }
}

fn feed_json_text(raw: &RawValue, hasher: &mut Sha256) {
    let parse = || serde_json::from_str::<Value>(raw.get());
    if json_text::is_small(raw)
        && let Ok(value) = parse()
    {
        feed_json(&value, hasher);
    } else if let Some(fields) = json_text::fields(raw) {
        let present = fields.iter().filter(|(_, field)| field.get() != "null");
        feed_block(present.map(|(name, field)| (name, *field)), feed_json_text, hasher);
    } else if let Some(items) = json_text::items(raw) {
        feed_list(items, feed_json_text, hasher);
    } else {
        feed_json(&parse().unwrap_or_default(), hasher);
    }
}

fn feed_block<'a, T>(
    fields: impl IntoIterator<Item = (&'a String, T)>,
    feed: fn(T, &mut Sha256),
    hasher: &mut Sha256,
) {
    hasher.update("{");
    for (name, field) in fields {
        feed_text(name, hasher);
        feed(field, hasher);
    }
    hasher.update("}");
}

fn feed_list<T>(items: impl IntoIterator<Item = T>, feed: fn(T, &mut Sha256), hasher: &mut Sha256) {
    hasher.update("[");
    items.into_iter().for_each(|item| feed(item, hasher));
    hasher.update("]");
}

fn finish(hasher: Sha256) -> String {
    format!("{:.16x}", hasher.finalize())
}
