//! What comes along when a manifest is copied from a web page or a chat. A parser's own complaint about it misleads.

use super::node::SyntaxError;

const NO_BREAK_SPACE: char = '\u{A0}';

/// The first one that stands where YAML needs a space, or a line's end.
pub(crate) fn no_break_space(text: &str) -> Option<SyntaxError> {
    let is_misplaced = |line: &str| {
        let line = line.trim_matches(' ');
        let is_key = |text: &str| !text.trim_start_matches("- ").contains([' ', '"', '\'']);
        let follows_a_key =
            line.split_once(':').is_some_and(|(key, rest)| is_key(key) && rest.starts_with(NO_BREAK_SPACE));
        let follows_a_mark = follows_a_key || line.starts_with("-\u{A0}");
        let is_at_an_end = line.starts_with(NO_BREAK_SPACE) || line.ends_with(NO_BREAK_SPACE);
        !line.starts_with('#') && (follows_a_mark || is_at_an_end)
    };
    first(
        text,
        is_misplaced,
        "a no-break space (U+00A0), which YAML does not take for a space: replace each with one",
    )
}

/// An indented one may be part of a value, unless it is on the line that the parser gave up at.
pub(crate) fn markdown_fence(text: &str, failed_at: usize) -> Option<SyntaxError> {
    let failed = text.lines().nth(failed_at.saturating_sub(1));
    let is_fence = |line: &str| {
        line.starts_with("```") || (Some(line) == failed && line.trim_start().starts_with("```"))
    };
    first(text, is_fence, "a Markdown fence: keep only what is between the ``` lines")
}

/// What UTF-16 without its byte-order mark looks like, and colours that were copied from a terminal.
pub(crate) fn control_character(text: &str) -> Option<SyntaxError> {
    let has_one = |line: &str| line.contains(|c: char| c.is_ascii_control() && !"\t\r".contains(c));
    first(text, has_one, "a control character: save the file as UTF-8 text")
}

fn first(text: &str, is_at_fault: impl Fn(&str) -> bool, message: &str) -> Option<SyntaxError> {
    Some(SyntaxError { line: 1 + text.lines().position(is_at_fault)?, message: message.to_owned() })
}
