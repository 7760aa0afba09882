//! What `deletionPolicy: delete` removes. Nothing else in Weir deletes a message.

use std::collections::HashSet;

use weir_shared::{
    fault::{some_of, word},
    object::Address,
    stream::Topology,
};

use super::{Observed, Step, topology::unmarked};

/// The next round of deletions, or why the super stream must stay whole.
///
/// The exchange goes first, with all its bindings, so that no client ever sees a shorter partition list.
/// The policies go last, so that nothing grows without limit if the deletion is called off.
pub fn deletion(owner: &Address, topology: &Topology, observed: &Observed) -> Result<Vec<Step>, String> {
    let partitions: HashSet<String> = topology.partitions().collect();
    let strangers = observed.bindings.iter().filter(|binding| !partitions.contains(&binding.destination));
    let mut foreign = unmarked(owner, topology, observed);
    foreign.extend(strangers.map(|binding| format!("the bound {}", word(&binding.destination))));
    if !foreign.is_empty() {
        return Err(format!("{} was not made by this SuperStream", some_of(foreign)));
    }
    if observed.exchange.is_some() {
        return Ok(vec![Step::DeleteExchange]);
    }
    if !observed.queues.is_empty() {
        return Ok(observed.queues.keys().cloned().map(Step::DeleteStream).collect());
    }
    let policies = observed.policies.iter().flatten().flatten();
    Ok(policies.map(|policy| Step::DeletePolicy(policy.name.clone())).collect())
}
