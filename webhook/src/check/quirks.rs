//! Where kubectl departs from YAML in ways that no option of the parser covers.

use serde_json::Value;

use super::node::{Content, Node, SyntaxError};

/// kubectl takes files that were joined with their byte-order marks, and JSON objects with no `---` between them. This
/// makes YAML of both, and keeps each line's number.
pub(crate) fn separate_documents(text: &str) -> String {
    let mut separated = String::with_capacity(text.len());
    for line in text.split_inclusive('\n').map(|line| line.trim_start_matches('\u{FEFF}')) {
        if line.starts_with('{') && separated.trim_end().ends_with('}') {
            separated.push_str("--- ");
        }
        separated.push_str(line);
    }
    separated
}

/// Corrects the values that are not in quotes, by looking at how `text` has them.
pub(crate) fn reread_unquoted(node: &mut Node, text: &str, is_in_flow: bool) -> Result<(), SyntaxError> {
    let written = text.get(node.offset..).unwrap_or_default();
    let is_flow = is_in_flow || written.starts_with(['[', '{']);
    match &mut node.content {
        Content::List(items) => items.iter_mut().try_for_each(|item| reread_unquoted(item, text, is_flow)),
        Content::Map(fields) => {
            fields.values_mut().try_for_each(|value| reread_unquoted(value, text, is_flow))
        }
        Content::Scalar(Value::String(value)) if !written.starts_with(['"', '\'']) => {
            if is_in_flow && value.contains('?') {
                let message = "between brackets or braces, kubectl ends a value at '?': put it in quotes";
                return Err(SyntaxError { line: node.line, message: message.to_owned() });
            }
            // A commit's short hash, such as 812e4567, can look like a number that is too large. kubectl keeps it as text.
            if value == ".inf" && written.starts_with(|c: char| c.is_ascii_digit()) {
                *value =
                    written.chars().take_while(|c| c.is_ascii_alphanumeric() || "+._".contains(*c)).collect();
            } else if [".inf", "-.inf", ".nan"].contains(&value.as_str()) {
                let message = format!("{value} is a number that JSON lacks: put it in quotes");
                return Err(SyntaxError { line: node.line, message });
            }
            Ok(())
        }
        Content::Scalar(_) => Ok(()),
    }
}
