//! Hashes that are stored in clusters. Changing any of this would restart every consumer's pods.

use std::io::Write;

use serde_json::Value;
use sha2::{Digest, Sha256};

/// Sixteen hexadecimal digits that stand for a sequence of texts.
pub fn of_texts<T: AsRef<str>>(texts: impl IntoIterator<Item = T>) -> String {
    let mut hasher = Sha256::new();
    for text in texts {
        feed_text(&mut hasher, text.as_ref());
    }
    finish(hasher)
}

/// Sixteen hexadecimal digits that stand for `value`, whatever the order of its fields. A null field
/// equals an absent one, as the ways of applying a manifest differ in which they store.
pub fn of_json(value: &Value) -> String {
    let mut hasher = Sha256::new();
    feed_json(&mut hasher, value);
    finish(hasher)
}

/// Whether `text` has the form of one of these hashes.
pub fn is_digest(text: &str) -> bool {
    text.len() == 16 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn feed_text(hasher: &mut Sha256, text: &str) {
    // A hasher takes every write.
    drop(write!(hasher, "{}:", text.len()));
    hasher.update(text);
}

fn feed_json(hasher: &mut Sha256, value: &Value) {
    if let Some(input) = crate::packed::hash_input(value) {
        return hasher.update(input);
    }
    match value {
        Value::Object(fields) => {
            let mut fields: Vec<_> = fields.iter().filter(|(_, value)| !value.is_null()).collect();
            fields.sort_by_key(|(name, _)| *name);
            hasher.update("{");
            for (name, value) in fields {
                feed_text(hasher, name);
                feed_json(hasher, value);
            }
            hasher.update("}");
        }
        Value::Array(items) => {
            hasher.update("[");
            items.iter().for_each(|item| feed_json(hasher, item));
            hasher.update("]");
        }
        Value::String(text) => feed_text(hasher, text),
        scalar => hasher.update(format!("={scalar};")),
    }
}

fn finish(hasher: Sha256) -> String {
    format!("{:.16x}", hasher.finalize())
}
