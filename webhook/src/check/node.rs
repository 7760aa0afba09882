//! A value from a file, each part of which remembers its line.

use std::{collections::BTreeMap, rc::Rc};

use serde_json::Value;
use weir_shared::fault::{is_within, word};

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
