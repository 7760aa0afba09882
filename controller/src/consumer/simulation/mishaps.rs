//! What people, kubelets and bad luck do to the simulated cluster.

use std::sync::Arc;

use fastrand::Rng;
use serde_json::json;
use weir_shared::stream::Topology;

use super::world::{Tenant, World, pod_spec};

pub fn edit(world: &mut World, rng: &mut Rng) {
    let index = rng.usize(..world.tenants.len());
    let quality = ["good", "good", "good", "crashing", "crashing", "mute", "refused"][rng.usize(..7)];
    // Few versions, so that reverts are common.
    let spec = pod_spec(&format!("{quality}:{}", rng.u8(..2)));
    let is_balanced = world.tenants[index].is_balanced();
    let patch = match rng.u8(..20) {
        0..=2 if is_balanced => json!({"replicas": rng.u8(1..6)}),
        0..=2 => {
            json!({"consumerPodSpec": {"perRoutingKey": {rng.u8(..5).to_string(): (rng.u8(..4) > 0).then_some(spec)}}})
        }
        3 => json!({"updateStrategy": {"type": if rng.bool() { "OnDelete" } else { "RollingRecreate" }}}),
        4 => {
            json!({"updateStrategy": {"maxUnavailable": rng.choice([json!(1), json!(2), json!("50%")]), "minReadySeconds": rng.u8(..4)}})
        }
        5 => json!({"suspend": !world.tenants[index].consumer.suspend && rng.bool()}),
        6 => {
            let tenant = &mut world.tenants[index];
            (tenant.group, tenant.version) = (
                rng.choice(["g", "g", "h", ""]).filter(|it| !it.is_empty()).map(str::to_owned),
                tenant.version + 1,
            );
            tenant.ledger.release_turn();
            return world.tell(format_args!("{index} is in group {:?}", world.tenants[index].group));
        }
        7..=10 => {
            // As one commit to a repository would.
            world.tell(format_args!("all get {spec}"));
            return world
                .tenants
                .iter_mut()
                .for_each(|it| it.edit(&json!({"consumerPodSpec": {"default": spec}})));
        }
        _ => json!({"consumerPodSpec": {"default": spec}}),
    };
    world.tell(format_args!("{index} is edited: {patch}"));
    world.tenants[index].edit(&patch);
}

pub fn accident(world: &mut World, rng: &mut Rng) {
    let (index, now, kind) = (rng.usize(..world.tenants.len()), world.now, rng.u8(..20));
    world.tell(format_args!("accident {kind} to {index}"));
    match kind {
        0 | 1 => change_stream(world, rng),
        2 => world.is_broker_silent = !world.is_broker_silent && rng.bool(),
        3 => recreate(world, index),
        4..=8 => {
            let lag = rng.choice([0, 50, 1_000_000]).unwrap();
            world.lag = (0..rng.u8(..6)).map(|key| (format!("s-{key}"), lag)).collect();
        }
        9 | 10 => world.tenants[index].pods.iter_mut().for_each(|running| running.is_sick = true),
        _ => {
            let Some(running) = rng.choice(world.tenants[index].pods.iter_mut()) else { return };
            match kind {
                ..=12 => running.is_sick = true,
                13 | 14 => Arc::make_mut(&mut running.pod).is_finished = true,
                _ => Arc::make_mut(&mut running.pod).terminating_until = Some(now),
            }
        }
    }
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
        _ => keys,
    };
    world.tell(format_args!("the keys are {routing_keys:?}"));
    world.topology = Some(Arc::new(Topology { name: "s".into(), vhost: "/".into(), routing_keys }));
    world
        .tenants
        .iter_mut()
        .filter(|tenant| tenant.is_balanced())
        .for_each(|tenant| tenant.ledger.begin_release(&tenant.consumer));
}

/// The consumer is deleted and made again, while its pods are still on their way out.
fn recreate(world: &mut World, index: usize) {
    let (uid, now, old) = (world.next_id(), world.now, world.tenants[index].clone());
    let mut new = Tenant::new(&old.name, uid, (*old.written).clone(), old.group);
    (new.pods, new.version) = (old.pods, old.version + 1);
    new.pods.iter_mut().for_each(|running| Arc::make_mut(&mut running.pod).terminating_until = Some(now));
    world.tenants[index] = new;
}

/// Each pod takes its next step with the chance `pace`.
pub fn kubelets(world: &mut World, rng: &mut Rng, pace: f64) {
    let now = world.now;
    // The garbage collector's part.
    let is_alive = |uid: &String| world.tenants.iter().any(|tenant| tenant.uid == *uid);
    world.queues.retain(|queue| queue.members.iter().any(|member| is_alive(&member.uid)) || rng.f64() > pace);
    for tenant in &mut world.tenants {
        tenant.lingering.retain(|_| rng.f64() > pace.powi(4));
        tenant
            .lingering
            .extend(tenant.pods.extract_if(.., |running| running.pod.is_terminating() && rng.f64() < pace));
        for running in &mut tenant.pods {
            let works =
                !running.is_sick && !running.image.starts_with("crashing") && !running.pod.is_finished;
            if works != running.pod.ready_since.is_some() && (!works || rng.f64() < pace) {
                Arc::make_mut(&mut running.pod).ready_since = works.then_some(now);
                running.subscribed_at = None;
            } else if running.pod.is_ready() && !running.image.starts_with("mute") && rng.f64() < pace {
                running.subscribed_at.get_or_insert(now);
            }
            running.is_sick &= rng.f64() > pace.powi(8);
        }
    }
}

/// A fix is applied, and nobody deletes a pod.
pub fn repair(world: &mut World) {
    world.tell(format_args!("repair"));
    let routing_keys = vec!["0".to_owned()];
    world
        .topology
        .get_or_insert_with(|| Arc::new(Topology { name: "s".into(), vhost: "/".into(), routing_keys }));
    (world.is_broker_silent, world.lag) = (false, Default::default());
    let fix = json!({
        "consumerPodSpec": {"default": pod_spec(&format!("good:{}", world.seed % 3)), "perRoutingKey": null},
        "updateStrategy": {"type": "RollingRecreate"},
        "suspend": false,
    });
    world.tenants.iter_mut().for_each(|tenant| tenant.edit(&fix));
}
