//! Retention, as policies that match just this super stream's partitions.

use serde_json::{Map, Value, json};
use weir_shared::{
    digest,
    management::Policy,
    stream::{Retention, Stream},
};

use super::write::Write;

/// Only the policy of the highest priority applies to a stream, so this one displaces no other.
const PRIORITY: i64 = -1_000_000;
/// The most that RabbitMQ takes from 4.2.8 and 4.3.2.
const MAX_PATTERN_BYTES: usize = 1024;
pub(crate) const MAX_AGE: &str = "max-age";
pub(crate) const MAX_LENGTH_BYTES: &str = "max-length-bytes";

/// The writes that turn the policies that were found into those that are wanted.
///
/// They go from the last policy to the first. Where the found ones have longer patterns, each partition is then in
/// its new policy before it leaves its old one.
pub(crate) fn writes(stream: &Stream, found: &[Policy]) -> Vec<Write> {
    let wanted = wanted(stream);
    let is_there = |wanted: &Policy| {
        let same_but_for_age_of_broker = Policy { apply_to: "queues".to_owned(), ..wanted.clone() };
        found.contains(wanted) || found.contains(&same_but_for_age_of_broker)
    };
    let puts = wanted.iter().rev().filter(|it| !is_there(it)).cloned().map(Write::PutPolicy);
    let surplus = found.iter().filter(|found| wanted.iter().all(|wanted| wanted.name != found.name));
    puts.chain(surplus.map(|policy| Write::DeletePolicy(policy.name.clone()))).collect()
}

pub(crate) fn definition(retention: Retention) -> Map<String, Value> {
    let age = retention.max_age.map(|age| (MAX_AGE.to_owned(), json!(age.to_string())));
    let size = retention.max_length_bytes.map(|bytes| (MAX_LENGTH_BYTES.to_owned(), json!(bytes)));
    age.into_iter().chain(size).collect()
}

fn wanted(stream: &Stream) -> Vec<Policy> {
    let (name, definition) = (&stream.topology.name, definition(stream.retention));
    let pattern = |endings: &str| format!("^{}-(?:{endings})$", literal(name));
    let room = MAX_PATTERN_BYTES - pattern("").len();
    let mut groups: Vec<String> = Vec::new();
    for partition in stream.topology.partitions().filter(|_| !definition.is_empty()) {
        let ending = literal(&partition[name.len() + 1..]);
        match groups.last_mut().filter(|group| group.len() + 1 + ending.len() <= room) {
            Some(group) => *group += &format!("|{ending}"),
            None => groups.push(ending),
        }
    }
    let policy = |(index, endings): (usize, &String)| Policy {
        name: format!("{}{index}", prefix(name)),
        pattern: pattern(endings),
        definition: definition.clone(),
        priority: PRIORITY,
        apply_to: "streams".to_owned(),
    };
    groups.iter().enumerate().map(policy).collect()
}

/// Named for the super stream rather than for the resource, so that whoever adopts it takes them over.
fn prefix(super_stream: &str) -> String {
    let legible: String =
        super_stream.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '-').take(40).collect();
    format!("weir-{legible}-{}-", digest::of_texts([super_stream]))
}

pub(crate) fn is_our_policy(super_stream: &str, policy: &str) -> bool {
    policy.starts_with("weir-") && policy.starts_with(&prefix(super_stream))
}

/// A pattern that matches `text` and nothing else.
fn literal(text: &str) -> String {
    text.chars().flat_map(|c| r"\^$.|?*+()[]{}".contains(c).then_some('\\').into_iter().chain([c])).collect()
}
