//! OffsetResets, run through their real plan. A step is decided at one moment, and taken at a later one.

use std::{cell::RefCell, sync::Arc};

use fastrand::Rng;
use futures::FutureExt;
use jiff::SignedDuration;
use weir_shared::{
    condition::ConditionType::Complete,
    naming::partition_name,
    reset::{Move, OffsetResetStatus, Reset, Target},
};

use super::{
    broker::{Caller, Vhost},
    tenant::{Resetting, Tenant},
    world::World,
};
use crate::{
    consumer::input::Freshness,
    reset::{self, Answers, Inputs, Object, Question, Step},
};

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
        spec: Ok(spec),
        status: Some(OffsetResetStatus::default()),
    };
    world.tenants[index].resets.push(Resetting {
        object: Arc::new(object),
        decided: None,
        trying_since: None,
    });
}

pub(crate) fn delete(world: &mut World, index: usize, rng: &mut Rng) {
    let resets = &mut world.tenants[index].resets;
    let Some(reset) = rng.choice(resets.iter_mut()) else { return };
    Arc::make_mut(&mut reset.object).is_deleted = true;
    resets.retain(|it| !it.object.is_deleted || it.object.has_finalizer);
}

/// Decides the next step of one of a tenant's resets, or takes it. Tells whether anything has changed.
pub(crate) fn work(world: &mut World, index: usize) -> bool {
    let count = world.tenants[index].resets.len();
    let Some(at) = world.rng.choice(0..count) else { return false };
    let Some((step, decided_at)) = world.tenants[index].resets[at].decided.take() else {
        let last_message = world.last_message;
        world.tenants[index].resets[at].decided = Some((decide(world, index, at), world.next_id()));
        return world.last_message != last_message;
    };
    let has_changed = step != Step::Wait;
    if has_changed {
        world.tell(format_args!("{index}: {} takes {step:?}", world.tenants[index].resets[at].object.name));
    }
    take(world, index, at, step, decided_at);
    has_changed
}

fn decide(world: &mut World, index: usize, at: usize) -> Step {
    let (now, reset) = (world.now, &mut world.tenants[index].resets[at]);
    let object = reset.object.clone();
    let status = object.status.as_ref().unwrap();
    let tried_for =
        status.storing_since.as_ref().map(|_| now.duration_since(*reset.trying_since.get_or_insert(now)));
    let tried_for = tried_for.unwrap_or_default().unsigned_abs();
    let cached = world.watches.cache.resets.iter().filter(|it| it.consumer() == object.consumer());
    let (others, mut answers) = (Vec::from_iter(cached.cloned()), Answers::default());
    let name = world.tenants[index].consumer().consumer_name.clone();
    loop {
        let inputs = Inputs {
            now,
            reset: &object,
            status,
            others: &others,
            answers: &answers,
            tried_for,
            last_store: Some(&Ok(())),
        };
        match reset::plan(&inputs) {
            Step::Ask(Question::Consumer) => {
                answers.consumer = Some(Some(world.snapshot(index, &world.truth(), Freshness::Fresh)))
            }
            Step::Ask(Question::Broker(question, partitions)) => {
                let vhost = Vhost { world: RefCell::new(world), tenant: index, caller: Caller::Reset };
                reset::ask(Ok((&&vhost, &name)), question, &partitions, &mut answers).now_or_never().unwrap();
            }
            step => return step,
        }
    }
}

fn take(world: &mut World, index: usize, at: usize, step: Step, decided_at: u64) {
    let (seed, tenant) = (world.seed, &mut world.tenants[index]);
    let is_excused = tenant.disturbed_at > decided_at;
    let recorded = tenant.resets[at].object.status.clone().unwrap();
    match step {
        Step::Ask(_) | Step::Wait => {}
        Step::Store(offsets) => {
            let is_deleted = world.has_faults && world.rng.u8(..4) == 0;
            Arc::make_mut(&mut tenant.resets[at].object).is_deleted |= is_deleted;
            world.tally.count("reset deleted while storing", is_deleted);
            for (partition, offset) in offsets.clone() {
                let is_recorded =
                    recorded.partitions.iter().any(|it| target_of(it) == Some((partition.clone(), offset)));
                assert!(is_recorded && offset > 0, "seed {seed}: {offset} was stored, and not recorded");
                assert!(
                    is_excused || !tenant.is_read(&partition),
                    "seed {seed}: an offset was stored under a reader"
                );
            }
            let name = tenant.consumer().consumer_name.clone();
            let vhost = Vhost { world: RefCell::new(world), tenant: index, caller: Caller::Reset };
            // The next step reads the offsets back.
            drop(reset::store(Ok((&&vhost, &name)), &offsets).now_or_never().unwrap());
        }
        Step::Record(status) | Step::Report(status, _) => {
            world.trace.push(format!(
                "{} {index} reset {}",
                world.now.as_second(),
                serde_json::json!(status)
            ));
            let numbers = |status: &OffsetResetStatus| {
                Vec::from_iter(status.partitions.iter().map(|it| (it.from, it.to)))
            };
            assert!(
                recorded.storing_since.is_none() || numbers(&recorded) == numbers(&status),
                "seed {seed}: the record changed"
            );
            let is_complete = status.ending().is_some_and(|it| Complete.is_type_of(it));
            assert!(
                !is_complete || is_excused || has_all(tenant, &status),
                "seed {seed}: Complete, and not stored"
            );
            world.tally.count("reset completed", is_complete);
            world.tally.count("reset failed", status.ending().is_some() && !is_complete);
            let is_releasing =
                tenant.object.status.update_progress.as_ref().is_some_and(|it| !it.moved.is_empty());
            world.tally.count("reset during a release", is_complete && is_releasing);
            let object = Arc::make_mut(&mut tenant.resets[at].object);
            object.has_finalizer |= status.storing_since.is_some();
            let has_ended = status.ending().is_some();
            object.status = Some(*status);
            if has_ended {
                world.disturb(index);
            }
        }
        Step::Release(_) | Step::Rest => drop(tenant.resets.remove(at)),
    }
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
    let open =
        tenant.resets.iter().filter(|it| !it.object.has_ended()).filter_map(|it| it.object.status.as_ref());
    open.flat_map(|status| &status.partitions).filter_map(target_of).any(|(it, _)| it == partition)
}
