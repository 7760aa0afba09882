//! Consumers that are renamed, that share a name, or that may not use theirs; and promise 14.

use fastrand::Rng;
use serde_json::json;

use super::{tenant::Running, world::World};
use crate::simulation::checked::{Checked, require};

/// Until now it was suspended.
pub(crate) fn bring_in_namesake(world: &mut World) {
    if let Some(other) = world.namesake_of(0) {
        world.tenants[other].edit(&json!({"suspend": false}));
    }
}

/// Two consumers of one name have one set of offsets.
pub(crate) fn share_offsets(world: &mut World, from: usize) {
    if let Some(other) = world.namesake_of(from) {
        let (stored, own) =
            (world.tenants[from].stored.clone(), world.tenants[from].history.own_stores.clone());
        (world.tenants[other].stored, world.tenants[other].history.own_stores) = (stored, own);
    }
}

/// Gives a consumer that was just made anew a name that has no offset.
pub(crate) fn rename(world: &mut World, index: usize) {
    if world.namesake_of(index).is_some() {
        return;
    }
    let (id, is_silent) = (world.next_id(), world.is_broker_silent);
    world.tell(format_args!("{index} is renamed"));
    let tenant = &mut world.tenants[index];
    let history = std::mem::take(&mut tenant.history);
    let old_name = tenant.consumer().consumer_name.clone();
    tenant.history.predecessor = history.predecessor.or(history.has_program_stored.then_some(old_name));
    tenant.history.may_lack_names = is_silent;
    tenant.stored.clear();
    tenant.resets.clear();
    tenant.edit(&json!({"consumerName": format!("name-{id}"), "startFrom": null}));
}

/// Whether it must be told where to start. One that has been told may carry on.
pub(crate) fn is_successor(world: &World, index: usize) -> bool {
    let tenant = &world.tenants[index];
    let history = &tenant.history;
    history.predecessor.is_some()
        && !history.may_lack_names
        && tenant.consumer().start_from.is_none()
        && history.ever_read.is_empty()
        && history.furthest.is_empty()
}

pub(crate) fn check_start(world: &mut World, index: usize, new: &Running) -> Checked {
    require(!is_successor(world, index), "a successor got a pod")?;
    let Some(other) = world.namesake_of(index) else { return Ok(()) };
    let (tenant, other) = (&world.tenants[index], &world.tenants[other]);
    let are_balanced = tenant.is_balanced() && other.is_balanced();
    let overlaps = |it: &&Running| it.partitions.iter().any(|partition| new.partitions.contains(partition));
    let is_expected = |it: &Running| !other.ledger.late_pods.contains(&it.pod.uid);
    let is_beside = other.pods.iter().filter(overlaps).any(is_expected);
    let takes_over = new.partitions.iter().any(|it| other.history.ever_read.contains(it));
    world.tally.count("pod beside a Balanced namesake's", is_beside && are_balanced);
    world.tally.count("partition taken over from a namesake", takes_over && !are_balanced);
    require(are_balanced || !is_beside, "a name got two readers on a partition")
}

/// One of two namesakes gives way, and a successor is told where to start.
pub(crate) fn settle_disputes(world: &mut World) {
    if world.namesake_of(0).is_some() {
        let loser = Rng::with_seed(world.seed).usize(..2);
        world.tenants[loser].edit(&json!({"suspend": true}));
    }
    for index in 0..world.tenants.len() {
        let can_store = world.first_message >= 2 && !world.is_name_refused(index);
        let tenant = &mut world.tenants[index];
        let way_out = if can_store { "First" } else { "Program" };
        if tenant.history.predecessor.is_some() || (tenant.consumer().start_from.is_some() && !can_store) {
            tenant.edit(&json!({"startFrom": way_out}));
        }
    }
}
