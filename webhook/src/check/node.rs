//! A value from a file, each part of which remembers its line.

use std::{collections::BTreeMap, fmt};

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_saphyr::Spanned;
use weir_shared::fault::{is_within, word};

#[derive(Debug, PartialEq)]
pub(crate) struct SyntaxError {
    pub line: usize,
    pub message: String,
}

#[derive(Debug)]
pub(crate) struct Node {
    /// For a field's value, the line of its key.
    pub line: usize,
    /// Where in the text it is written, in bytes.
    pub offset: usize,
    pub content: Content,
}

#[derive(Debug)]
pub(crate) enum Content {
    Scalar(Value),
    List(Vec<Node>),
    Map(BTreeMap<String, Node>),
}

impl Node {
    pub(crate) fn to_json(&self) -> Value {
        match &self.content {
            Content::Scalar(value) => value.clone(),
            Content::List(items) => items.iter().map(Self::to_json).collect(),
            Content::Map(entries) => {
                entries.iter().map(|(key, node)| (key.clone(), node.to_json())).collect()
            }
        }
    }

    /// The line of `field`, or of the nearest thing around it that was written.
    pub(crate) fn line_of(&self, field: &str) -> usize {
        self.descend(&format!(".{field}"))
    }

    fn descend(&self, path: &str) -> usize {
        let enter =
            |step: String, node: &Self| is_within(path, &step).then(|| node.descend(&path[step.len()..]));
        let inner = match &self.content {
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

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Spanned { value: content, defined, .. } = Spanned::deserialize(deserializer)?;
        let offset = defined.span().byte_offset().unwrap_or_default();
        Ok(Self { line: defined.line() as usize, offset: offset as usize, content })
    }
}

impl<'de> Deserialize<'de> for Content {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ContentVisitor)
    }
}

struct ContentVisitor;

impl<'de> Visitor<'de> for ContentVisitor {
    type Value = Content;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<Content, E> {
        Ok(Content::Scalar(Value::Null))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Content, E> {
        Ok(Content::Scalar(value.into()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Content, E> {
        Ok(Content::Scalar(value.into()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Content, E> {
        Ok(Content::Scalar(value.into()))
    }

    /// kubectl sends `3.0` as `3`.
    fn visit_f64<E>(self, value: f64) -> Result<Content, E> {
        let is_whole = value.fract() == 0.0 && value.abs() < i64::MAX as f64;
        Ok(Content::Scalar(if is_whole { (value as i64).into() } else { value.into() }))
    }

    fn visit_str<E>(self, value: &str) -> Result<Content, E> {
        Ok(Content::Scalar(value.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Content, A::Error> {
        let items = std::iter::from_fn(|| items.next_element().transpose());
        items.collect::<Result<_, _>>().map(Content::List)
    }

    /// In kubectl a later key replaces an earlier one, whether it is written or merged in.
    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Content, A::Error> {
        let mut fields = BTreeMap::new();
        while let Some(key) = entries.next_key::<Node>()? {
            let name = match key.content {
                Content::Scalar(Value::String(name)) => name,
                Content::Scalar(other) if !other.is_null() => other.to_string(),
                _ => return Err(Error::custom("a key must be text; if this is a template, render it first")),
            };
            let value: Node = entries.next_value()?;
            if name == "<<" {
                merge(value, &mut fields).map_err(Error::custom)?;
            } else {
                fields.insert(name, Node { line: key.line, ..value });
            }
        }
        Ok(Content::Map(fields))
    }
}

fn merge(source: Node, fields: &mut BTreeMap<String, Node>) -> Result<(), &'static str> {
    let blocks = match source.content {
        Content::List(blocks) => blocks,
        _ => vec![source],
    };
    for block in blocks.into_iter().rev() {
        let Content::Map(merged) = block.content else {
            return Err("<< merges only a block, or a list of blocks");
        };
        fields.extend(merged);
    }
    Ok(())
}
