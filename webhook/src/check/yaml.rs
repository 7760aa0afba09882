//! Builds documents from a YAML parser's events, with anchors and merges as kubectl resolves them.

use std::collections::{BTreeMap, HashMap};

use granit_parser::{Event, Parser, ScalarStyle, ScanError, Span, StructureStyle};
use serde_json::Value;

use super::{
    node::{Content, Node, SyntaxError},
    scalar,
};

/// Above the webhook's own limit, which has the better message, and below what the stack can hold.
pub const MAX_DEPTH: usize = 100;
/// Aliases of aliases can make a small file stand for billions of values.
const MAX_WEIGHT: usize = 64 << 20;
const WEIGHT_OF_A_VALUE: usize = 32;

pub fn documents(text: &str) -> Result<Vec<Node>, SyntaxError> {
    let mut builder = Builder {
        events: Parser::new_from_str(text),
        anchors: HashMap::new(),
        weight: 0,
        reach: 0,
        is_in_flow: false,
    };
    let mut documents = Vec::new();
    loop {
        match builder.next()? {
            (Event::StreamEnd, _) => return Ok(documents),
            (Event::StreamStart | Event::DocumentStart(..) | Event::DocumentEnd, _) => {}
            (event, line) => {
                builder.anchors.clear();
                builder.weight = 0;
                documents.push(builder.node(event, line, 0)?);
            }
        }
    }
}

struct Builder<I> {
    events: I,
    anchors: HashMap<usize, Anchored>,
    /// Roughly the bytes that the document would take with its aliases written out.
    weight: usize,
    /// The greatest depth reached inside the node being built.
    reach: usize,
    /// Whether that node is between brackets or braces.
    is_in_flow: bool,
}

#[derive(Clone)]
struct Anchored {
    node: Node,
    weight: usize,
    height: usize,
}

fn fail<T>(line: usize, message: impl ToString) -> Result<T, SyntaxError> {
    Err(SyntaxError { line, message: message.to_string() })
}

impl<'a, I: Iterator<Item = Result<(Event<'a>, Span), ScanError>>> Builder<I> {
    fn next(&mut self) -> Result<(Event<'a>, usize), SyntaxError> {
        loop {
            return match self.events.next() {
                Some(Ok((Event::Comment(..) | Event::Anchor(..), _))) => continue,
                Some(Ok((event, span))) => Ok((event, span.start.line())),
                Some(Err(error)) => fail(error.marker().line(), format!("not YAML: {}", error.info())),
                None => Ok((Event::StreamEnd, 0)),
            };
        }
    }

    fn grow(&mut self, weight: usize, depth: usize, line: usize) -> Result<(), SyntaxError> {
        (self.weight, self.reach) = (self.weight + weight, self.reach.max(depth));
        if depth > MAX_DEPTH {
            return fail(line, format!("nested more than {MAX_DEPTH} levels deep: flatten it"));
        }
        if self.weight > MAX_WEIGHT {
            return fail(line, "with its aliases written out, the document is far too large for a cluster");
        }
        Ok(())
    }

    fn node(&mut self, event: Event<'a>, line: usize, depth: usize) -> Result<Node, SyntaxError> {
        let (weight_before, outer_reach) = (self.weight, std::mem::take(&mut self.reach));
        self.grow(WEIGHT_OF_A_VALUE, depth, line)?;
        let was_in_flow = self.is_in_flow;
        self.is_in_flow |= matches!(
            event,
            Event::SequenceStart(StructureStyle::Flow, ..) | Event::MappingStart(StructureStyle::Flow, ..)
        );
        let (node, anchor) = match event {
            Event::Scalar(text, ScalarStyle::Plain, ..) if was_in_flow && text.contains('?') => {
                return fail(
                    line,
                    "between brackets or braces, kubectl ends a value at '?': put it in quotes",
                );
            }
            Event::Scalar(text, style, anchor, tag) => {
                self.grow(text.len(), depth, line)?;
                let is_text = match tag.as_ref().map(|tag| tag.core_suffix()) {
                    Some(suffix) => !matches!(suffix, Some("int" | "float" | "bool" | "null")),
                    None => style != ScalarStyle::Plain,
                };
                let value = if is_text { Ok(text.into()) } else { scalar::plain(&text) };
                (Node::new(line, Content::Scalar(value.or_else(|message| fail(line, message))?)), anchor)
            }
            Event::SequenceStart(_, anchor, _) => (Node::new(line, self.list(depth + 1)?), anchor),
            Event::MappingStart(_, anchor, _) => (Node::new(line, self.map(depth + 1)?), anchor),
            Event::Alias(anchor) if let Some(anchored) = self.anchors.get(&anchor).cloned() => {
                self.grow(anchored.weight, depth + anchored.height, line)?;
                (Node { line, ..anchored.node }, 0)
            }
            _ => return fail(line, "an alias must follow its anchor, in the same document"),
        };
        if anchor != 0 {
            let (weight, height) = (self.weight - weight_before, self.reach - depth);
            self.anchors.insert(anchor, Anchored { node: node.clone(), weight, height });
        }
        (self.reach, self.is_in_flow) = (self.reach.max(outer_reach), was_in_flow);
        Ok(node)
    }

    fn list(&mut self, depth: usize) -> Result<Content, SyntaxError> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd, _) => return Ok(Content::List(items)),
                (event, line) => items.push(self.node(event, line, depth)?),
            }
        }
    }

    /// A later key replaces an earlier one, whether it is written or merged in.
    fn map(&mut self, depth: usize) -> Result<Content, SyntaxError> {
        let mut entries = BTreeMap::new();
        loop {
            let (event, line) = self.next()?;
            let is_merge = matches!(&event, Event::Scalar(text, ScalarStyle::Plain, ..) if text == "<<");
            if matches!(event, Event::MappingEnd) {
                return Ok(Content::Map(entries));
            }
            let key = self.node(event, line, depth)?;
            let (event, value_line) = self.next()?;
            let value = Node { line, ..self.node(event, value_line, depth)? };
            match &*key.content {
                _ if is_merge => merge(&value, &mut entries)?,
                Content::Scalar(Value::String(key)) => drop(entries.insert(key.clone(), value)),
                Content::Scalar(key) if !key.is_null() => drop(entries.insert(key.to_string(), value)),
                _ => return fail(line, "a key must be text; if this is a template, render it first"),
            }
        }
    }
}

fn merge(source: &Node, entries: &mut BTreeMap<String, Node>) -> Result<(), SyntaxError> {
    let blocks = match &*source.content {
        Content::List(blocks) => blocks.as_slice(),
        _ => std::slice::from_ref(source),
    };
    for block in blocks.iter().rev() {
        let Content::Map(fields) = &*block.content else {
            return fail(block.line, "<< merges only a block, or a list of blocks");
        };
        entries.extend(fields.clone());
    }
    Ok(())
}
