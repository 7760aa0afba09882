//! From a file's bytes to the objects in it.

use serde_json::Value;
use serde_saphyr::{
    DuplicateKeyPolicy, Error, MergeKeyPolicy, NonFiniteFloatPolicy, Options, budget::BudgetBreach,
};

use super::{
    node::{Content, Node, SyntaxError},
    pasted, quirks,
};

/// Above the webhook's own limit, which has the better message, and below what the stack can hold.
const MAX_DEPTH: usize = 100;

pub(crate) struct Document {
    /// With lists opened.
    pub objects: Vec<Node>,
    /// A slip that leaves the file readable, though hardly as it was meant.
    pub warning: Option<SyntaxError>,
}

pub(crate) fn read(bytes: &[u8]) -> Result<Document, SyntaxError> {
    // As kubectl: UTF-16 if a byte-order mark says so, and otherwise UTF-8 with bad bytes replaced.
    let text = quirks::separate_documents(&encoding_rs::UTF_8.decode(bytes).0);
    let warning = pasted::no_break_space(&text);
    let documents: Vec<Node> = match serde_saphyr::from_str_multiple_with_options(&text, options()) {
        Ok(documents) => documents,
        Err(error) => {
            let error = explain(&error);
            let space = warning.filter(|space| space.line <= error.line);
            let slip = pasted::control_character(&text).or(pasted::markdown_fence(&text, error.line));
            return Err(slip.or(space).unwrap_or(error));
        }
    };
    let mut objects = Vec::new();
    for mut document in documents {
        quirks::reread_unquoted(&mut document, &text, false)?;
        open_lists(document, &mut objects);
    }
    Ok(Document { objects, warning })
}

/// YAML 1.1, as kubectl reads it: `no` is false, and `010` is eight.
fn options() -> Options {
    serde_saphyr::options! {
        legacy_octal_numbers: true,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        ignore_binary_tag_for_string: true,
        duplicate_keys: DuplicateKeyPolicy::PassThrough,
        merge_keys: MergeKeyPolicy::AsOrdinary,
        emit_comments: false,
        with_snippet: false,
        // The limit on a file's size bounds what is written out. The limits on what aliases add stay.
        budget: serde_saphyr::budget! {
            max_depth: MAX_DEPTH,
            max_documents: usize::MAX,
            max_events: usize::MAX,
            max_nodes: usize::MAX,
            enforce_alias_anchor_ratio: false,
        },
    }
}

fn explain(error: &Error) -> SyntaxError {
    let line = error.location().map_or(1, |location| location.line() as usize);
    let message = match error {
        Error::AliasError { error, .. } => explain(error).message,
        Error::Message { msg, .. } => msg.clone(),
        Error::ExternalMessage { msg, .. } => format!("not YAML: {msg}"),
        Error::Budget { breach: BudgetBreach::Depth { .. }, .. } => {
            format!("nested more than {MAX_DEPTH} levels deep: flatten it")
        }
        Error::Budget { .. } | Error::AliasReplayLimitExceeded { .. } => {
            "with its aliases written out, the document is far too large for a cluster".to_owned()
        }
        other => format!("not YAML: {other}"),
    };
    SyntaxError { line, message }
}

fn open_lists(mut node: Node, objects: &mut Vec<Node>) {
    let items = match &mut node.content {
        Content::Scalar(Value::Null) => return,
        Content::Map(fields) => fields.get_mut("items").map(|items| &mut items.content),
        _ => None,
    };
    match items {
        Some(Content::List(items)) => items.drain(..).for_each(|item| open_lists(item, objects)),
        _ => objects.push(node),
    }
}
