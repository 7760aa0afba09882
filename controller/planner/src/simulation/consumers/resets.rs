//! What people do with OffsetResets, and what a reset promises.

use std::sync::Arc;

use fastrand::Rng;
use jiff::SignedDuration;
use weir_shared::{
    condition::{
        self,
        ConditionType::{self, Complete},
    },
    naming::partition_name,
    reason::Reason,
    reset::{Move, OffsetResetStatus, Reset, Target},
};

use super::{tenant::Tenant, world::World};
use crate::reset::Object;

pub(crate) fn create(world: &mut World, index: usize, rng: &mut Rng) {
    let targets = [Target::Offset(rng.u64(..9)), Target::Skip(1), Target::First, Target::End, Target::End];
    let target = rng.choice(targets).unwrap();
    let has_key = matches!(target, Target::Offset(_) | Target::Skip(_)) || rng.bool();
    let spec = Reset {
        consumer: world.tenants[index].object.name.clone(),
        routing_keys: has_key.then(|| vec![rng.u8(..3).to_string()]),
        target,
        expected_from: None,
        is_dry_run: false,
        expires_at: Some(world.now + SignedDuration::from_secs(rng.i64(5..200))),
    };
    world.tell(format_args!("{index} gets {spec:?}"));
    let uid = world.next_id().to_string();
    let object = Object {
        name: format!("r{uid}"),
        version: uid.clone(),
        uid,
        generation: 1,
        created_at: world.now,
        is_deleted: false,
        has_finalizer: false,
        other_finalizers: Vec::new(),
        spec: Ok(spec),
        status: Some(OffsetResetStatus::default()),
    };
    world.tenants[index].resets.push(Arc::new(object));
}

pub(crate) fn delete(world: &mut World, index: usize, rng: &mut Rng) {
    if let Some(at) = rng.choice(0..world.tenants[index].resets.len()) {
        mark_deleted(world, index, at);
    }
}

fn mark_deleted(world: &mut World, index: usize, at: usize) {
    let reset = Object { is_deleted: true, ..Object::clone(&world.tenants[index].resets[at]) };
    replace(world, index, at, reset);
}

/// Stores a new version. One that is deleted or has ended is of no further interest, unless it has its finalizer.
pub(crate) fn replace(world: &mut World, index: usize, at: usize, reset: Object) -> Arc<Object> {
    let reset = Arc::new(Object { version: world.next_id().to_string(), ..reset });
    let resets = &mut world.tenants[index].resets;
    resets[at] = reset.clone();
    resets.retain(|reset| reset.has_finalizer || !(reset.is_deleted || reset.has_ended()));
    reset
}

/// Promise 10, for an offset that a pass sends which read its reset at `read_at`.
pub(crate) fn check_store(world: &mut World, index: usize, partition: &String, offset: u64, read_at: u64) {
    let (seed, tenant) = (world.seed, &world.tenants[index]);
    let has_recorded = |reset: &Arc<Object>| {
        let mut moves = reset.status.iter().flat_map(|status| &status.partitions);
        reset.has_finalizer
            && !reset.has_ended()
            && moves.any(|it| target_of(it) == Some((partition.clone(), offset)))
    };
    let at = tenant.resets.iter().position(has_recorded).filter(|_| offset > 0);
    let at = at.unwrap_or_else(|| panic!("seed {seed}: {offset} was stored, and not recorded"));
    let is_excused = tenant.disturbed_at > read_at;
    assert!(is_excused || !tenant.is_read(partition), "seed {seed}: an offset was stored under a reader");

    let is_deleted = world.has_faults && world.rng.u8(..4) == 0;
    world.tally.count("reset deleted while storing", is_deleted);
    if is_deleted {
        mark_deleted(world, index, at);
    }
}

/// Before `new` replaces the status of `reset`.
pub(crate) fn check_status(
    world: &mut World,
    index: usize,
    reset: &Object,
    new: &OffsetResetStatus,
    read_at: u64,
) {
    let (seed, tenant, old) = (world.seed, &world.tenants[index], reset.status.as_ref().unwrap());
    let numbers =
        |status: &OffsetResetStatus| Vec::from_iter(status.partitions.iter().map(|it| (it.from, it.to)));
    assert!(old.storing_since.is_none() || numbers(old) == numbers(new), "seed {seed}: the record changed");
    assert!(new.storing_since.is_none() || reset.has_finalizer, "seed {seed}: a record without a finalizer");
    let is_complete = new.ending().is_some_and(|ending| Complete.is_type_of(ending));
    let is_excused = tenant.disturbed_at > read_at;
    assert!(!is_complete || is_excused || has_all(tenant, new), "seed {seed}: Complete, and not stored");

    let is_rolling = tenant.object.status.update_progress.as_ref().is_some_and(|it| !it.moved.is_empty());
    let is_forbidden =
        condition::reason(&new.conditions, ConditionType::Reconciling) == Some(Reason::Forbidden);
    world.tally.count("reset completed", is_complete);
    world.tally.count("reset failed", new.ending().is_some() && !is_complete);
    world.tally.count("reset during a release", is_complete && is_rolling);
    world
        .tally
        .count("reset reported a failed call while storing", is_forbidden && new.storing_since.is_some());
}

fn target_of(it: &Move) -> Option<(String, u64)> {
    Some((partition_name("s", &it.routing_key), it.to? as u64))
}

fn has_all(tenant: &Tenant, status: &OffsetResetStatus) -> bool {
    status
        .partitions
        .iter()
        .filter_map(target_of)
        .all(|(partition, to)| tenant.stored.get(&partition) == Some(&to))
}

/// Whether a reset has recorded an offset for this partition, and has not ended.
pub(crate) fn is_storing(tenant: &Tenant, partition: &str) -> bool {
    let open = tenant.resets.iter().filter(|it| !it.has_ended()).filter_map(|it| it.status.as_ref());
    open.flat_map(|status| &status.partitions).filter_map(target_of).any(|(it, _)| it == partition)
}
