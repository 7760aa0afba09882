//! The simulated kubelets, and the garbage collector.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::{names, tenant::Tenant, world::World};

/// For so long a reader goes on storing after it has handed a partition over.
const LATE_STORES: SignedDuration = SignedDuration::from_secs(6);

/// Each pod takes its next step with the chance `pace`.
pub(crate) fn step(world: &mut World, pace: f64) {
    let (now, id) = (world.now, world.next_id());
    let World { tenants, queues, rng, .. } = world;
    let is_alive = |uid: &String| tenants.iter().any(|tenant| tenant.object.uid == *uid);
    queues.retain(|queue| queue.members.iter().any(|member| is_alive(&member.uid)) || rng.f64() > pace);
    for tenant in tenants {
        tenant.lingering.retain(|_| rng.f64() > pace.powi(4));
        let ended = tenant.pods.extract_if(.., |running| running.pod.is_terminating() && rng.f64() < pace);
        tenant.lingering.extend(ended);
        for running in &mut tenant.pods {
            let has_lost_owner = running.pod.owner_uid != tenant.object.uid && !running.pod.is_orphan();
            if has_lost_owner && !running.pod.is_terminating() {
                Arc::make_mut(&mut running.pod).terminating_until = Some(now);
            }
            let works =
                !running.is_sick && !running.image.starts_with("crashing") && !running.pod.is_finished;
            if works != running.pod.ready_since.is_some() && (!works || rng.f64() < pace) {
                Arc::make_mut(&mut running.pod).ready_since = works.then_some(now);
                running.subscribed_at = None;
                if !works {
                    tenant.disturbed_at = id;
                }
            } else if running.pod.is_ready() && !running.image.starts_with("mute") && rng.f64() < pace {
                running.subscribed_at.get_or_insert(now);
            }
            running.is_sick &= rng.f64() > pace.powi(8);
        }
    }
    for index in 0..world.tenants.len() {
        store(&mut world.tenants[index], world.last_message, now, || world.rng.f64() < pace);
        names::share_offsets(world, index);
    }
    world.publish();
}

fn store(tenant: &mut Tenant, last_message: u64, now: Timestamp, mut is_due: impl FnMut() -> bool) {
    tenant.active_at.retain(|_, at| now.duration_since(*at) <= LATE_STORES);
    let handling = tenant
        .pods
        .iter()
        .filter(|it| it.subscribed_at.is_some() && !it.is_hung && !it.image.starts_with("idle"));
    for running in handling.filter(|_| is_due()) {
        for partition in running.partitions.iter() {
            let key = (running.pod.uid.clone(), partition.clone());
            if tenant.active_reader(partition).is_some_and(|it| it.pod.uid == running.pod.uid) {
                tenant.active_at.insert(key.clone(), now);
            }
            if tenant.active_at.contains_key(&key) && tenant.reads(running, partition) {
                tenant.history.has_program_stored = true;
                tenant.stored.insert(partition.clone(), last_message);
            }
        }
    }
}
