//! Hashes that are stored in clusters. Changing any of this would restart every consumer's pods.

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::packed::{feed_json, feed_text};

/// Sixteen hexadecimal digits that stand for a sequence of texts.
pub fn of_texts<T: AsRef<str>>(texts: impl IntoIterator<Item = T>) -> String {
    let mut hasher = Sha256::new();
    for text in texts {
        feed_text(text.as_ref(), &mut |part| hasher.update(part));
    }
    finish(hasher)
}

/// Sixteen hexadecimal digits that stand for `value`, whatever the order of its fields. A null field
/// equals an absent one, as the ways of applying a manifest differ in which they store.
pub(crate) fn of_json(value: &Value) -> String {
    let mut hasher = Sha256::new();
    feed_json(value, &mut |part| hasher.update(part));
    finish(hasher)
}

/// Whether `text` has the form of one of these hashes.
pub fn is_digest(text: &str) -> bool {
    text.len() == 16 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn finish(hasher: Sha256) -> String {
    format!("{:.16x}", hasher.finalize())
}
