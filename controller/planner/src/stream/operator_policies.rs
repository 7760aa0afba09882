//! Works out what an older broker does not show: which operator policy applies to a partition, and to what effect.

use std::cmp::Reverse;

use fancy_regex::RegexBuilder;
use weir_shared::management::{Policy, Queue};

use super::{inputs::Observed, policies::MAX_LENGTH_BYTES};

/// The patterns come from a tenant's broker.
const MAX_BACKTRACKS: usize = 10_000;
const MAX_COMPILED_BYTES: usize = 200_000;
const MAX_POLICIES: usize = 100;

fn is_untold(queue: &Queue) -> bool {
    queue.policy.is_some() && queue.effective_policy_definition.is_empty()
}

pub(crate) fn are_needed(observed: &Observed) -> bool {
    observed.queues.values().any(is_untold)
}

/// Adds to the queues what a newer broker would have shown of the size limit, the only one that these can lower.
pub(crate) fn fill_in(observed: &mut Observed, mut policies: Vec<Policy>, wanted_bytes: Option<u64>) {
    policies.retain(|policy| ["all", "queues", "streams"].contains(&policy.apply_to.as_str()));
    policies.sort_by_key(|policy| Reverse(policy.priority));
    let compile = |policy: &Policy| {
        RegexBuilder::new(&policy.pattern)
            .backtrack_limit(MAX_BACKTRACKS)
            .delegate_size_limit(MAX_COMPILED_BYTES)
            .build()
            .ok()
    };
    let policies = Vec::from_iter(policies.iter().take(MAX_POLICIES).map(|policy| (policy, compile(policy))));
    for queue in observed.queues.values_mut().filter(|queue| is_untold(queue)) {
        // A pattern that cannot be judged may match, and a false warning is better than a silent loss.
        let applies = policies
            .iter()
            .find(|(_, pattern)| pattern.as_ref().is_none_or(|it| it.is_match(&queue.name).unwrap_or(true)));
        let Some((policy, _)) = applies else { continue };
        let limit = policy.definition.get(MAX_LENGTH_BYTES).and_then(|limit| limit.as_u64());
        if let Some(limit) = limit.filter(|limit| wanted_bytes.is_none_or(|wanted| *limit < wanted)) {
            queue.operator_policy = Some(policy.name.clone());
            queue.effective_policy_definition.insert(MAX_LENGTH_BYTES.to_owned(), limit.into());
        }
    }
}
