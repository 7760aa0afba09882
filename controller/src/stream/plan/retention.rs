//! Retention, as policies that match just this super stream's partitions.

use serde_json::{Map, json};
use weir_broker::{Error, Policy, Queue};
use weir_shared::{
    condition::{RETENTION_APPLIED, Why},
    digest,
    fault::{quote, word},
    reason::Reason,
    stream::{Stream, SuperStreamStatus},
};

use super::{observed::Observed, write::Write};

/// Only the policy of the highest priority applies to a stream, so this one displaces no other.
const PRIORITY: i64 = -1_000_000;
/// The broker refuses a pattern that compiles to more than 64 KiB.
const MAX_PATTERN_BYTES: usize = 16_000;

pub struct Retention {
    pub writes: Vec<Write>,
    /// `RetentionApplied`, as things stand before the writes. Absent when there is nothing to apply.
    pub condition: Option<(bool, Why<Reason>)>,
}

/// Whether the policies are worth a call. One of Weir's may exist though it is in force nowhere, as another can
/// hide it.
pub fn needs_policies(stream: &Stream, status: &SuperStreamStatus, observed: &Observed) -> bool {
    // A user who may not read policies has made none.
    let had_retention =
        Reason::find(&status.conditions, RETENTION_APPLIED).is_some_and(|it| it != Reason::Unauthorized);
    let has_ours = |queue: &Queue| {
        queue.policy.as_ref().is_some_and(|policy| is_our_policy(&stream.topology.name, policy))
    };
    stream.retention.is_set() || had_retention || observed.queues.values().any(has_ours)
}

pub fn plan(stream: &Stream, observed: &Observed) -> Retention {
    let found = match &observed.policies {
        None => return Retention { writes: Vec::new(), condition: None },
        Some(Err(error)) => return Retention::failed(error),
        Some(Ok(found)) => found,
    };
    let wanted = policies(stream);
    let is_there = |wanted: &Policy| {
        let same_but_for_age_of_broker = Policy { apply_to: "queues".to_owned(), ..wanted.clone() };
        found.contains(wanted) || found.contains(&same_but_for_age_of_broker)
    };
    let mut writes: Vec<Write> =
        wanted.iter().filter(|it| !is_there(it)).cloned().map(Write::PutPolicy).collect();
    let surplus = found.iter().filter(|found| wanted.iter().all(|wanted| wanted.name != found.name));
    writes.extend(surplus.map(|policy| Write::DeletePolicy(policy.name.clone())));
    Retention { writes, condition: stream.retention.is_set().then(|| in_force(stream, observed)) }
}

impl Retention {
    fn failed(error: &Error) -> Self {
        let why = match error {
            Error::Unauthorized(_) => Why::new(
                Reason::Unauthorized,
                format!("the broker refuses to manage policies: {error}; give its user the policymaker tag"),
            ),
            _ => Why::new(
                Reason::PolicyFailed,
                format!("the broker did not take the policy: {error}; Weir keeps trying"),
            ),
        };
        Self { writes: Vec::new(), condition: Some((false, why)) }
    }
}

fn in_force(stream: &Stream, observed: &Observed) -> (bool, Why<Reason>) {
    let name = &stream.topology.name;
    let policy_of =
        |partition: &String| observed.queues.get(partition).and_then(|queue| queue.policy.as_deref());
    let Some(partition) =
        stream.topology.partitions().find(|it| !policy_of(it).is_some_and(|it| is_our_policy(name, it)))
    else {
        return (true, Why::new(Reason::PolicyInForce, "Weir's policy is in force on every partition"));
    };
    let why = match (policy_of(&partition), word(&partition)) {
        (Some(other), partition) => Why::new(
            Reason::OtherPolicy,
            format!(
                "policy {} is in force on {partition}, and Weir does not displace it: set retention in that policy, \
                 or narrow its pattern",
                quote(other)
            ),
        ),
        (None, partition) => Why::new(
            Reason::PolicyPending,
            format!("the broker has yet to apply Weir's policy to {partition}"),
        ),
    };
    (false, why)
}

/// Named for the super stream rather than for the resource, so that whoever adopts it takes them over.
fn prefix(super_stream: &str) -> String {
    let legible: String =
        super_stream.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '-').take(40).collect();
    format!("weir-{legible}-{}-", digest::of_texts([super_stream]))
}

pub fn is_our_policy(super_stream: &str, policy: &str) -> bool {
    policy.starts_with("weir-") && policy.starts_with(&prefix(super_stream))
}

fn policies(stream: &Stream) -> Vec<Policy> {
    let mut definition = Map::new();
    definition.extend(stream.retention.max_age.map(|age| ("max-age".to_owned(), json!(age.to_string()))));
    definition
        .extend(stream.retention.max_length_bytes.map(|bytes| ("max-length-bytes".to_owned(), json!(bytes))));
    let mut alternatives: Vec<String> = Vec::new();
    for key in stream.topology.routing_keys.iter().filter(|_| !definition.is_empty()).map(|key| literal(key))
    {
        match alternatives.last_mut().filter(|keys| keys.len() + key.len() < MAX_PATTERN_BYTES) {
            Some(keys) => *keys += &format!("|{key}"),
            None => alternatives.push(key),
        }
    }
    let name = &stream.topology.name;
    let policy = |(index, keys)| Policy {
        name: format!("{}{index}", prefix(name)),
        pattern: format!("^{}-(?:{keys})$", literal(name)),
        definition: definition.clone(),
        priority: PRIORITY,
        apply_to: "streams".to_owned(),
    };
    alternatives.into_iter().enumerate().map(policy).collect()
}

/// A pattern that matches `text` and nothing else.
fn literal(text: &str) -> String {
    text.chars().flat_map(|c| r"\^$.|?*+()[]{}".contains(c).then_some('\\').into_iter().chain([c])).collect()
}
