//! From a file's bytes to the objects in it, each part remembering its line.

use std::{collections::BTreeMap, rc::Rc};

use serde_json::{Value, value::RawValue};
use weir_shared::fault::{is_within, word};

use super::{scalar, yaml};

#[derive(Debug, PartialEq)]
pub struct SyntaxError {
    pub line: usize,
    pub message: String,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub line: usize,
    /// Shared, so that an alias costs nothing.
    pub content: Rc<Content>,
}

#[derive(Debug)]
pub enum Content {
    Scalar(Value),
    List(Vec<Node>),
    Map(BTreeMap<String, Node>),
}

impl Node {
    pub fn new(line: usize, content: Content) -> Self {
        Self { line, content: Rc::new(content) }
    }

    pub fn to_json(&self) -> Value {
        match &*self.content {
            Content::Scalar(value) => value.clone(),
            Content::List(items) => items.iter().map(Self::to_json).collect(),
            Content::Map(entries) => {
                entries.iter().map(|(key, node)| (key.clone(), node.to_json())).collect()
            }
        }
    }

    /// The line of `field`, or of the nearest thing around it that was written.
    pub fn line_of(&self, field: &str) -> usize {
        self.descend(&format!(".{field}"))
    }

    fn descend(&self, path: &str) -> usize {
        let enter =
            |step: String, node: &Self| is_within(path, &step).then(|| node.descend(&path[step.len()..]));
        let inner = match &*self.content {
            Content::Scalar(_) => None,
            Content::List(items) => {
                items.iter().enumerate().find_map(|(at, node)| enter(format!("[{at}]"), node))
            }
            Content::Map(entries) => entries.iter().find_map(|(key, node)| {
                enter(format!(".{}", word(key)), node).or_else(|| enter(format!("[{}]", word(key)), node))
            }),
        };
        inner.unwrap_or(self.line)
    }
}

/// Every object in a file, with lists opened.
pub fn objects(bytes: &[u8]) -> Result<Vec<Node>, SyntaxError> {
    let text = decode(bytes)?;
    let mut objects = Vec::new();
    let documents = json_documents(&text).map_or_else(|| yaml::documents(&text), Ok)?;
    documents.into_iter().for_each(|document| open_lists(document, &mut objects));
    Ok(objects)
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
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| match bytes.as_chunks() {
        (pairs, []) => Ok(String::from_utf16_lossy(&pairs.iter().copied().map(unit).collect::<Vec<_>>())),
        _ => Err(SyntaxError {
            line: 1,
            message: "the file is UTF-16, and ends in half a character".to_owned(),
        }),
    };
    let text = match bytes {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes)?,
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes)?,
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => String::from_utf8_lossy(rest).into_owned(),
    };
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
    let content = match text.bytes().next().filter(|_| depth < yaml::DEEPEST)? {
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
