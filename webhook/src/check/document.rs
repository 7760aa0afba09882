//! From a file's bytes to the objects in it.

use std::collections::BTreeMap;

use serde_json::{Value, value::RawValue};

use super::{
    node::{Content, Node, SyntaxError},
    pasted, scalar, yaml,
};

pub struct Document {
    /// With lists opened.
    pub objects: Vec<Node>,
    /// A slip that leaves the file readable, though hardly as it was meant.
    pub warning: Option<SyntaxError>,
}

pub fn read(bytes: &[u8]) -> Result<Document, SyntaxError> {
    let text = decode(bytes)?;
    let warning = pasted::no_break_space(&text);
    let documents = match json_documents(&text).map_or_else(|| yaml::documents(&text), Ok) {
        Ok(documents) => documents,
        Err(error) => {
            let space = warning.filter(|space| space.line <= error.line);
            return Err(pasted::markdown_fence(&text, error.line).or(space).unwrap_or(error));
        }
    };
    let mut objects = Vec::new();
    documents.into_iter().for_each(|document| open_lists(document, &mut objects));
    Ok(Document { objects, warning })
}

fn open_lists(node: Node, objects: &mut Vec<Node>) {
    let items = match &*node.content {
        Content::Scalar(Value::Null) => return,
        Content::Map(fields) => fields.get("items").map(|items| &*items.content),
        _ => None,
    };
    match items {
        Some(Content::List(items)) => items.iter().for_each(|item| open_lists(item.clone(), objects)),
        _ => objects.push(node),
    }
}

/// As kubectl: UTF-16 if a byte-order mark says so, and otherwise UTF-8 with bad bytes replaced.
fn decode(bytes: &[u8]) -> Result<String, SyntaxError> {
    let (text, _, _) = encoding_rs::UTF_8.decode(bytes);
    // Files that were joined bring their marks along.
    let text = text.replace("\n\u{FEFF}", "\n");
    match text.find(|c: char| c.is_ascii_control() && !"\t\r\n".contains(c)) {
        None => Ok(text),
        Some(at) => Err(SyntaxError {
            line: 1 + text[..at].matches('\n').count(),
            message: "a control character: save the file as UTF-8 text".to_owned(),
        }),
    }
}

/// The values of a text that is a series of JSON objects, which YAML does not allow.
fn json_documents(text: &str) -> Option<Vec<Node>> {
    if !text.trim_start().starts_with('{') {
        return None;
    }
    let breaks: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
    let line_of =
        |part: &str| 1 + breaks.partition_point(|at| *at < part.as_ptr().addr() - text.as_ptr().addr());
    let values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    values.map(|raw| json_node(raw.ok()?, &line_of, 0)).collect()
}

fn json_node(raw: &RawValue, line_of: &impl Fn(&str) -> usize, depth: usize) -> Option<Node> {
    let (text, nested) = (raw.get(), |raw| json_node(raw, line_of, depth + 1));
    let content = match text.bytes().next().filter(|_| depth < yaml::MAX_DEPTH)? {
        b'[' => {
            let items: Vec<&RawValue> = serde_json::from_str(text).ok()?;
            Content::List(items.into_iter().map(nested).collect::<Option<_>>()?)
        }
        b'{' => {
            let entries: BTreeMap<String, &RawValue> = serde_json::from_str(text).ok()?;
            Content::Map(
                entries.into_iter().map(|(key, raw)| Some((key, nested(raw)?))).collect::<Option<_>>()?,
            )
        }
        _ => match serde_json::from_str(text).ok()? {
            Value::Number(number) if number.is_f64() => Content::Scalar(scalar::float(number.as_f64()?)),
            value => Content::Scalar(value),
        },
    };
    Some(Node::new(line_of(text), content))
}
