//! What happens to a release that is guarded.

use fastrand::Rng;
use serde_json::json;
use weir_shared::{
    condition::{self, ConditionType::Ready},
    consumer::WaitForProgress,
    reason::Reason,
};

use super::{
    guard_edits::edit,
    tally::HOLDS,
    tenant::{Running, Tenant, pod_spec},
    world::World,
};

pub(crate) fn turn(world: &mut World, rng: &mut Rng) {
    let (index, id) = (rng.usize(..world.tenants.len()), world.next_id());
    world.disturb(index);
    match rng.u8(..8) {
        1 | 4 if world.tenants[index].consumer().strategy.wait_for_progress == WaitForProgress::Always => {
            meet_all(world, "silent broker");
            world.is_broker_silent = !world.is_broker_silent;
            world.tell(format_args!("the broker is silent: {}", world.is_broker_silent));
            world.disturb_all();
        }
        choice if choice == 0 || (choice == 5 && hold_of(world, index).is_some()) => {
            let object = world.tenants[index].write();
            object.promote = object.status.update_progress.as_ref().map(|it| it.release.clone());
            world.tell(format_args!("{index} is promoted"));
        }
        1..=3 => {
            let secret = (rng.u8(..5) > 0).then(|| id.to_string());
            world.tell(format_args!("the Secret of {index} is {secret:?}"));
            if secret.is_some() && !world.tenants[index].consumer().restart_on.is_empty() {
                meet(world, index, "rotation");
            }
            let tenant = &mut world.tenants[index];
            tenant.write().secret = secret;
            tenant.ledger.note_renewal(&tenant.object.consumer);
        }
        _ => {
            let patch = edit(world.tenants[index].is_balanced(), rng);
            world.tell(format_args!("{index} is edited: {patch}"));
            world.tenants[index].edit(&patch);
        }
    }
}

/// Counts an event that finds the release held.
pub(crate) fn meet(world: &mut World, index: usize, event: &'static str) {
    if let Some(hold) = hold_of(world, index) {
        world.tally.meet(event, hold);
    }
}

/// The position among the [`HOLDS`] of what status says holds the release.
pub(crate) fn hold_of(world: &World, index: usize) -> Option<usize> {
    let reason = condition::reason(&world.tenants[index].object.status.conditions, Ready);
    HOLDS.iter().position(|hold| Some(*hold) == reason)
}

pub(crate) fn meet_all(world: &mut World, event: &'static str) {
    (0..world.tenants.len()).for_each(|index| meet(world, index, event));
}

/// Takes away whatever would wait for a person.
pub(crate) fn lift(world: &mut World) {
    for tenant in &mut world.tenants {
        let canary = tenant.object.written["updateStrategy"]["canary"].is_object();
        let canary = canary.then(|| json!({"pods": 1, "routingKeys": null, "holdSeconds": 5}));
        tenant.edit(&json!({"updateStrategy": {"canary": canary, "paused": null, "onFailure": null}}));
        if tenant.is_rolled_back() {
            tenant.edit(&json!({"consumerPodSpec": {"default": pod_spec("good:fix")}}));
        }
    }
}

/// Promotes each overdue release whose canary cannot move, as a pod of the last good spec is broken. Tells whether there
/// was one.
pub(crate) fn promote_the_blocked(world: &mut World) -> bool {
    let Some(topology) = &world.topology else { return false };
    let is_blocked = |tenant: &&mut Tenant| {
        let works = |it: &Running| it.subscribed_at.is_some();
        let (reached, others): (Vec<_>, Vec<_>) =
            tenant.own_pods().partition(|it| tenant.is_current(it, topology));
        condition::reason(&tenant.object.status.conditions, Ready) == Some(Reason::ProgressDeadlineExceeded)
            && tenant.consumer().canary.is_some()
            && tenant.record().is_some_and(|it| it.promoted_at.is_none())
            && reached.into_iter().all(works)
            && !others.into_iter().all(works)
    };
    let mut has_promoted = false;
    for tenant in world.tenants.iter_mut().filter(is_blocked) {
        world.tally.note_blocked_canary();
        let object = tenant.write();
        object.promote = object.status.update_progress.as_ref().map(|it| it.release.clone());
        has_promoted = true;
    }
    has_promoted
}
