//! What the rules have to say about an object, and how users' values appear in it.

use std::{
    borrow::Borrow,
    error::Error,
    fmt::{self, Display},
    io,
};

use serde::Serialize;
use serde_json::Value;

use crate::text::printable;

/// More findings than this help nobody, and would let a request choose the size of its reply.
const MAX_FINDINGS: usize = 200;
const MAX_ECHO_CHARS: usize = 80;
const MAX_LISTED: usize = 5;

/// One thing wrong with one field: the value, why it cannot be, and the way out.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Fault {
    pub field: String,
    pub message: String,
}

impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.field, self.message)
    }
}

/// Faults deny an object. Warnings describe what is legal but costly.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Findings {
    pub faults: Vec<Fault>,
    pub warnings: Vec<Fault>,
}

impl Findings {
    pub fn deny(&mut self, field: impl Display, message: impl Display) {
        record(&mut self.faults, field, message);
    }

    pub fn warn(&mut self, field: impl Display, message: impl Display) {
        record(&mut self.warnings, field, message);
    }

    /// The parsed value, or a denial of `field` with the parser's explanation.
    pub fn accept<T>(&mut self, field: impl Display, parsed: Result<T, String>) -> Option<T> {
        parsed.map_err(|message| self.deny(field, message)).ok()
    }

    /// Whether a fault was found at `field` or inside it.
    pub fn denies(&self, field: &str) -> bool {
        self.faults.iter().any(|fault| is_within(&fault.field, field))
    }

    /// Whether faults may have been left out for their number.
    pub fn is_full(&self) -> bool {
        self.faults.len() >= MAX_FINDINGS
    }
}

fn record(list: &mut Vec<Fault>, field: impl Display, message: impl Display) {
    if list.len() < MAX_FINDINGS {
        list.push(Fault { field: field.to_string(), message: message.to_string() });
    }
}

/// Whether `field` is `parent`, or lies inside it.
pub fn is_within(field: &str, parent: &str) -> bool {
    field.strip_prefix(parent).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

/// `text`, cut to at most `limit` characters, with a mark where it was cut.
pub fn shorten(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

/// A user's text in quotes: escaped, so that it cannot break a line, and of bounded length.
pub fn quote(text: &str) -> String {
    printable(&Value::from(shorten(text, MAX_ECHO_CHARS)).to_string())
}

/// A user's text as it is if it reads as one word, otherwise in quotes.
pub fn word(text: &str) -> String {
    let plain = |c: char| c.is_alphanumeric() || "-_./".contains(c);
    if !text.is_empty() && text.len() <= MAX_ECHO_CHARS && text.chars().all(plain) {
        text.to_owned()
    } else {
        quote(text)
    }
}

/// The first few items, and a count of the rest.
pub fn some_of<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let mut items = items.into_iter();
    let shown: Vec<String> = items.by_ref().take(MAX_LISTED).map(|item| item.to_string()).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Says that `found` is none of the `choices`, and lists them.
pub(crate) fn not_a_choice(found: &str, choices: &[impl Borrow<str>]) -> String {
    let listed = match choices {
        [others @ .., last] if !others.is_empty() => format!("{} or {}", others.join(", "), last.borrow()),
        _ => choices.concat(),
    };
    format!("{found} is not a choice here: write {listed}")
}

/// A count with its noun: `1 pod`, `2 pods`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The innermost error's words. The outer ones of an HTTP client only say that a request failed.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}

/// The first cause of this type. An I/O error leaves what it wraps out of its sources.
pub fn cause<'a, T: Error + 'static>(error: &'a (dyn Error + 'static)) -> Option<&'a T> {
    let inner = |error: &&'a (dyn Error + 'static)| match error.downcast_ref::<io::Error>() {
        Some(io) => io.get_ref().map(|inner| inner as &(dyn Error + 'static)),
        None => (*error).source(),
    };
    std::iter::successors(Some(error), inner).find_map(|error| error.downcast_ref())
}

/// The first few faults as one line, for a status.
pub fn summarise(faults: &[Fault]) -> String {
    let mut lines: Vec<String> = faults.iter().take(MAX_LISTED).map(Fault::to_string).collect();
    if faults.len() > MAX_LISTED {
        lines.push(format!("and {} more", faults.len() - MAX_LISTED));
    }
    lines.join("; ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn echoed_text_is_escaped_and_bounded() {
        assert_eq!(quote("a\n\"b"), r#""a\n\"b""#);
        assert_eq!(word("\u{202e}\u{9b}"), r#""\u202e\u009b""#);
        assert_eq!(quote(&"é".repeat(500)), format!("\"{}...\"", "é".repeat(80)));
        assert_eq!([word("eu"), word("e u"), word("")], ["eu", "\"e u\"", "\"\""]);
    }

    #[test]
    fn a_long_list_is_cut_and_counted() {
        assert_eq!(some_of(1..=2), "1, 2");
        assert_eq!(some_of(1..=9), "1, 2, 3, 4, 5 and 4 more");
    }

    #[test]
    fn a_field_is_not_within_one_that_only_starts_alike() {
        assert!(is_within("spec.routingKeys[1]", "spec.routingKeys"));
        assert!(!is_within("spec.namespace", "spec.name"));
    }
}
