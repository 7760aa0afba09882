//! What people and bad luck do to the simulated cluster.

use std::sync::Arc;

use fastrand::Rng;
use serde_json::{Value, json};
use weir_shared::reason::Reason;

use super::{
    auto_growth, growth, guard_edits, guards, kubelets, names, ordered, resets, starts,
    tally::HOLDS,
    tenant::{Tenant, pod_spec},
    world::{World, start_from, topology},
};

pub(crate) fn turn(world: &mut World) {
    let rng = &mut world.rng.fork();
    match rng.u8(..20) {
        17.. if let Some((index, replicas)) = scalable_at_canary(world) => {
            world.disturb(index);
            apply(world, index, &json!({"replicas": rng.u64(1..replicas)}));
        }
        0..4 => edit(world, rng),
        4 | 5 => accident(world, rng),
        6 if !world.seed.is_multiple_of(3) => hold(world, rng),
        7 if guard_edits::are_used(world.seed) => guards::turn(world, rng),
        8..=10 if ordered::is_used(world.seed) => growth::turn(world, rng),
        8 | 9 if auto_growth::is_used(world.seed) => auto_growth::turn(world, rng),
        11 | 12 => meet_release(world, rng),
        _ => {
            // Only a busy stream can show whether a release handles messages.
            world.last_message += u64::from(guard_edits::are_used(world.seed) && world.seed % 7 < 5);
            kubelets::step(world, 0.7);
        }
    }
}

fn edit(world: &mut World, rng: &mut Rng) {
    let index = rng.usize(..world.tenants.len());
    world.disturb(index);
    let quality = ["good", "good", "good", "crashing", "crashing", "mute", "refused"][rng.usize(..7)];
    let quality = if guard_edits::are_used(world.seed) && rng.u8(..4) == 0 { "idle" } else { quality };
    // Few versions, so that reverts are common.
    let spec = pod_spec(&format!("{quality}:{}", rng.u8(..2)));
    let patch = match rng.u8(..20) {
        0..=2 if world.tenants[index].is_balanced() => json!({"replicas": rng.u8(1..6)}),
        0..=2 => {
            json!({"consumerPodSpec": {"perRoutingKey": {rng.u8(..5).to_string(): (rng.u8(..4) > 0).then_some(spec)}}})
        }
        3 => json!({"updateStrategy": {"type": if rng.bool() { "OnDelete" } else { "RollingRecreate" }}}),
        4 => {
            json!({"updateStrategy": {"maxUnavailable": rng.choice([json!(1), json!(2), json!("50%")]), "minReadySeconds": rng.u8(..4)}})
        }
        5 => json!({"suspend": !world.tenants[index].consumer().suspend && rng.bool()}),
        6 => {
            let group = rng.choice([Some("g"), Some("g"), Some("h"), None]).flatten();
            world.tenants[index].write().group = group.map(str::to_owned);
            world.tenants[index].ledger.turn = None;
            return world.tell(format_args!("{index} is in group {group:?}"));
        }
        7..=10 => {
            // As one commit to a repository would.
            world.tell(format_args!("all get {spec}"));
            guards::meet_all(world, "new release");
            growth::meet(world, index, "release at a barrier");
            world.tenants.iter_mut().for_each(|it| it.edit(&json!({"consumerPodSpec": {"default": spec}})));
            return world.disturb_all();
        }
        _ => json!({"consumerPodSpec": {"default": spec}}),
    };
    apply(world, index, &patch);
}

/// A consumer that holds at its canary, with its replicas if it can lose some. That is rare and brief, so it gets more turns.
fn scalable_at_canary(world: &World) -> Option<(usize, u64)> {
    world.tenants.iter().enumerate().find_map(|(index, tenant)| {
        let replicas = tenant.object.written["replicas"].as_u64()?;
        let is_holding =
            guards::hold_of(world, index).is_some_and(|hold| HOLDS[hold] == Reason::CanaryHolding);
        (is_holding && replicas > 1).then_some((index, replicas))
    })
}

/// Left to chance, a scale-in would seldom meet a release that is held, or a suspension the key of a bad pod.
fn meet_release(world: &mut World, rng: &mut Rng) {
    let index = rng.usize(..world.tenants.len());
    let tenant = &world.tenants[index];
    let failing = Vec::from_iter(tenant.ledger.release.iter().flat_map(|(_, bad)| bad).map(u32::to_string));
    let patch = match tenant.is_balanced() {
        true if guards::hold_of(world, index).is_some() => json!({"replicas": rng.u8(1..4)}),
        false if !failing.is_empty() => {
            json!({"suspendedRoutingKeys": tenant.consumer().suspended_routing_keys.is_empty().then_some(failing)})
        }
        _ => return kubelets::step(world, 0.7),
    };
    world.disturb(index);
    apply(world, index, &patch);
}

fn apply(world: &mut World, index: usize, patch: &Value) {
    let replicas = world.tenants[index].object.written["replicas"].as_u64();
    for (event, happens) in [
        ("scale-in", patch["replicas"].as_u64().is_some_and(|new| Some(new) < replicas)),
        ("suspension", patch["suspend"] == true),
        ("OnDelete", patch["updateStrategy"]["type"] == "OnDelete"),
    ] {
        if happens {
            guards::meet(world, index, event);
        }
    }
    world.tell(format_args!("{index} is edited: {patch}"));
    world.tenants[index].edit(patch);
}

fn hold(world: &mut World, rng: &mut Rng) {
    let index = rng.usize(..world.tenants.len());
    let patch = match rng.u8(..10) {
        0..=2 if !world.tenants[index].is_balanced() => {
            json!({"suspendedRoutingKeys": Vec::from_iter((0..4).filter(|_| rng.u8(..3) == 0).map(|key| key.to_string()))})
        }
        3 => json!({"startFrom": start_from(rng)}),
        6 if world.seed % 4 == 1 => return starts::drop_offsets(world),
        4 | 5 => {
            resets::delete(world, index, rng);
            return world.disturb(index);
        }
        _ => {
            guards::meet(world, index, "reset");
            growth::meet(world, index, "reset at a barrier");
            return resets::create(world, index, rng);
        }
    };
    world.tell(format_args!("{index} is edited: {patch}"));
    world.tenants[index].edit(&patch);
    world.disturb(index);
}

fn accident(world: &mut World, rng: &mut Rng) {
    let (index, now, kind) = (rng.usize(..world.tenants.len()), world.now, rng.u8(..20));
    world.tell(format_args!("accident {kind} to {index}"));
    match kind {
        0 | 1 => guards::meet_all(world, "changed stream"),
        2 => guards::meet_all(world, "silent broker"),
        15.. => guards::meet(world, index, "eviction"),
        _ => {}
    }
    match kind {
        0 | 1 if ordered::is_used(world.seed) => growth::turn(world, rng),
        0 | 1 if auto_growth::is_used(world.seed) => auto_growth::turn(world, rng),
        0 | 1 => change_stream(world, rng),
        2 => world.is_broker_silent = !world.is_broker_silent && rng.bool(),
        3 => {
            recreate(world, index, false);
            if rng.bool() {
                names::rename(world, index);
            }
        }
        4 => recreate(world, index, true),
        5..=8 => {
            let lag = rng.choice([0, 50, 1_000_000]).unwrap();
            world.last_message += lag;
            world.lag = (0..rng.u8(..6)).map(|key| (format!("s-{key}"), lag)).collect();
        }
        9 => {
            world.tenants[index].pods.iter_mut().for_each(|running| running.is_hung = true);
            world.last_message += 5;
        }
        10 => world.tenants[index].pods.iter_mut().for_each(|running| running.is_sick = true),
        _ => {
            let Some(running) = rng.choice(world.tenants[index].pods.iter_mut()) else { return };
            match kind {
                ..=12 => running.is_sick = true,
                13 | 14 => Arc::make_mut(&mut running.pod).is_finished = true,
                _ => Arc::make_mut(&mut running.pod).terminating_until = Some(now),
            }
        }
    }
    world.disturb_all();
}

/// It grows, or is deleted, or is made anew with its keys in another order.
fn change_stream(world: &mut World, rng: &mut Rng) {
    let mut keys: Vec<String> = (0..rng.u8(2..6)).map(|key| key.to_string()).collect();
    rng.shuffle(&mut keys);
    let routing_keys = match world.topology.take() {
        Some(old) if rng.bool() && old.routing_keys.len() < 6 => {
            [old.routing_keys.clone(), vec![old.routing_keys.len().to_string()]].concat()
        }
        Some(_) if rng.u8(..4) == 0 => return,
        _ => {
            // Weir remembers the started partitions by their positions, so it promises nothing for these.
            let names = (0..9).map(|key| format!("s-{key}"));
            for tenant in &mut world.tenants {
                tenant.history.ever_read.extend(names.clone());
                tenant.history.lost_offsets.clear();
            }
            keys
        }
    };
    world.tell(format_args!("the keys are {routing_keys:?}"));
    world.topology = Some(topology(routing_keys));
    for tenant in world.tenants.iter_mut().filter(|tenant| tenant.is_balanced()) {
        tenant.ledger.note_renewal(&tenant.object.consumer);
    }
}

/// The consumer is deleted and made again, while its pods are still on their way out or, if it `orphans` them,
/// running.
fn recreate(world: &mut World, index: usize, orphans: bool) {
    let (uid, now) = (world.next_id(), world.now);
    let old = &mut world.tenants[index];
    let mut new = Tenant::new(&old.object.name, uid, (*old.object.written).clone(), old.object.group.clone());
    new.write().secret.clone_from(&old.object.secret);
    new.stored = std::mem::take(&mut old.stored);
    (new.history, new.resets) = (std::mem::take(&mut old.history), std::mem::take(&mut old.resets));
    new.history.lost_offsets.clear();
    new.ledger.late_pods = std::mem::take(&mut old.ledger.late_pods);
    new.pods = std::mem::take(&mut old.pods);
    for running in &mut new.pods {
        let pod = Arc::make_mut(&mut running.pod);
        if orphans {
            pod.owner_uid.clear();
        } else {
            pod.terminating_until = Some(now);
        }
    }
    if orphans {
        new.revisions = std::mem::take(&mut old.revisions);
        new.revisions.iter_mut().for_each(|revision| Arc::make_mut(revision).owner_uid.clear());
    }
    *old = new;
}

/// A fix is applied, calls stop failing, and nobody deletes a pod.
pub(crate) fn repair(world: &mut World) {
    world.tell(format_args!("repair"));
    world.topology.get_or_insert_with(|| topology(vec!["0".to_owned()]));
    world.has_faults = false;
    world.is_broker_silent = false;
    world.lag.clear();
    world.tenants.iter_mut().flat_map(|tenant| &mut tenant.pods).for_each(|running| running.is_hung = false);
    let fix = json!({
        "consumerPodSpec": {"default": pod_spec(&format!("good:{}", world.seed % 3)), "perRoutingKey": null},
        "updateStrategy": {"type": "RollingRecreate"},
        "suspend": false,
        "suspendedRoutingKeys": null,
    });
    world.tenants.iter_mut().for_each(|tenant| tenant.edit(&fix));
    guards::lift(world);
    names::settle_disputes(world);
    if world.growths.waits_for_producers() {
        growth::record(world, &mut Rng::with_seed(world.seed));
    }
    world.disturb_all();
}
