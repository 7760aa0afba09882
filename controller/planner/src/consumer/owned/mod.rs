//! The resources that a consumer owns beside its pods: the budget, the autoscaler and the Service.

mod specs;

use serde_json::Value;
use weir_shared::{condition::Why, fault::some_of, reason::Reason};

use super::{
    assignment::Assigner,
    input::{Memory, Mutation, OwnedKind, Refusal, Snapshot},
    writes::OwnedUpdate,
};
use crate::driver::Clock;

#[derive(Debug, Default)]
pub(crate) struct Owned {
    pub updates: Vec<OwnedUpdate>,
    /// Why one of the resources cannot be put right.
    pub refused: Option<Why>,
    /// What mutating policies have made of them.
    pub remarks: Vec<String>,
}

/// What each resource should be. Without the number of partitions, the autoscaler is left as it is.
fn wanted(snapshot: &Snapshot, slots: usize) -> Vec<OwnedUpdate> {
    let Ok(consumer) = &snapshot.spec else { return Vec::new() };
    let name = &snapshot.key.name;
    // Surplus pods count until they terminate, or a drain could take the pods that are meant to stay.
    let pods = slots.max(snapshot.pods().live().count());
    let budget = consumer.budget.map(|budget| specs::budget(name, budget, pods));
    let service = consumer.service.as_ref().map(|ports| specs::service(name, ports));
    let mut wanted = vec![
        OwnedUpdate { kind: OwnedKind::Budget, spec: budget },
        OwnedUpdate { kind: OwnedKind::Service, spec: service },
    ];
    if let Ok(topology) = &snapshot.topology {
        let autoscaling = Assigner::of(consumer, topology).autoscaling();
        let spec =
            autoscaling.and_then(|(_, rules)| specs::autoscaler(name, rules, topology.routing_keys.len()));
        wanted.push(OwnedUpdate { kind: OwnedKind::Autoscaler, spec });
    }
    wanted
}

/// `slots` is the number of those that are to have a pod.
pub(crate) fn plan(snapshot: &Snapshot, slots: usize, memory: &Memory, clock: &Clock) -> Owned {
    let name = &snapshot.key.name;
    let mut owned = Owned::default();
    for update in wanted(snapshot, slots) {
        let (spec, found) = (update.spec.as_ref(), snapshot.owned.get(&update.kind));
        if is_right(spec, found) {
            continue;
        }
        // Writing it again would give the same result.
        let mutation = memory.mutated.get(&update.kind);
        if let Some(mutation) = mutation.filter(|it| (Some(&it.written), Some(&it.stored)) == (spec, found)) {
            owned.remarks.push(explain_mutation(update.kind, name, mutation));
            continue;
        }
        let attempt = if spec.is_some() { memory.owned.last(&update.kind, "") } else { None };
        if let Some(refusal) = attempt.and_then(|attempt| attempt.refusal.as_ref()) {
            owned.refused.get_or_insert_with(|| explain(update.kind, name, refusal));
        }
        if !attempt.is_some_and(|attempt| clock.is_before(attempt.retry_at())) {
            owned.updates.push(update);
        }
    }
    owned
}

/// Only the fields that Weir sets are compared, as the API server adds others.
pub(crate) fn is_right(wanted: Option<&Value>, found: Option<&Value>) -> bool {
    match (wanted, found) {
        (Some(Value::Object(fields)), Some(found)) => {
            fields.iter().all(|(name, value)| found[name] == *value)
        }
        (wanted, found) => wanted.is_none() && found.is_none(),
    }
}

fn explain_mutation(owned: OwnedKind, name: &str, Mutation { written, stored }: &Mutation) -> String {
    let fields = written.as_object().into_iter().flatten().filter(|(field, value)| stored[field] != **value);
    let (fields, kind) = (some_of(fields.map(|(field, _)| format!("spec.{field}"))), owned.kind());
    format!("a mutating policy changes {fields} of {kind} {name}: to undo that, exempt it and then delete it")
}

fn explain(owned: OwnedKind, name: &str, refusal: &Refusal) -> Why {
    let way_out = match owned {
        OwnedKind::Budget => "set podDisruptionBudget.enabled: false",
        OwnedKind::Autoscaler => "turn autoscaling off",
        OwnedKind::Service => "remove spec.service",
    };
    let kind = owned.kind();
    match refusal {
        Refusal::NameTaken | Refusal::ClaimTaken(_) => Why::new(
            Reason::NameConflict,
            format!(
                "{kind} {name} exists and is not this consumer's, so Weir leaves it alone: delete it, or {way_out}"
            ),
        ),
        Refusal::Rejected(message) => Why::new(
            Reason::InvalidSpec,
            format!("the API server refuses {kind} {name}; allow it, or {way_out}: {message}"),
        ),
    }
}
