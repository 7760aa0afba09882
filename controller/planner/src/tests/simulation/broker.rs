//! The simulated broker, and the controller's poll of it.

use std::{collections::HashMap, sync::Arc};

use jiff::{SignedDuration, Timestamp};

use super::{tenant::Tenant, world::World};
use crate::progress::{
    offsets::Offsets,
    reading::{Reading, Subscription},
    track::{Chunk, Position, Track, choose_peeks},
};

const STALE_AFTER: SignedDuration = SignedDuration::from_secs(8);

/// Polls for one tenant, and tells whether that wakes it. `last_polled_at` is the time of the poll before.
pub fn poll(world: &mut World, index: usize, last_polled_at: Timestamp) -> bool {
    let (now, tenant) = (world.now, &world.tenants[index]);
    // In half the histories a silent broker gives an error. In the others it leaves the last reading to go stale.
    let reading = match (&tenant.reading, world.is_broker_silent) {
        (Reading::Taken { stale_at, .. }, true) if world.seed % 8 >= 4 => {
            return last_polled_at < *stale_at && *stale_at <= now;
        }
        (_, true) => Reading::Failed("silent".to_owned()),
        (_, false) => {
            Reading::Taken { by_stream: subscriptions(tenant, &world.lag), stale_at: now + STALE_AFTER }
        }
    };
    // A healthy broker is polled all the time, though the simulation leaps over hours.
    let is_news = reading.is_news(&tenant.reading, last_polled_at);
    world.tenants[index].reading = reading;
    is_news
}

/// Polls one tenant's stored offsets through the real tracks, and tells whether that wakes it.
pub fn measure(world: &mut World, index: usize) -> bool {
    let (now, last, tenant) = (world.now, world.last_message, &mut world.tenants[index]);
    let all = Vec::from_iter(world.topology.iter().flat_map(|it| it.partitions()));
    let is_behind = |partition: &String| tenant.stored.get(partition) != Some(&last);
    let suspects = tenant.pods.iter().filter(|it| {
        it.subscribed_at.is_none()
            || (tenant.is_balanced() && *it.partitions != all)
            || it.partitions.iter().any(is_behind)
    });
    let suspects = Vec::from_iter(suspects.map(|it| (it.pod.uid.clone(), now)));
    tenant.ledger.suspect_at.extend(suspects);

    let meter = &mut tenant.meter;
    let offsets = match &meter.watch {
        None => Offsets::Pending,
        Some(_) if world.is_broker_silent => {
            meter.tracks.iter_mut().for_each(Track::interrupt);
            Offsets::Failed("silent".to_owned())
        }
        Some((topology, watch)) => {
            meter.tracks.resize_with(topology.routing_keys.len(), Track::default);
            for (track, partition) in meter.tracks.iter_mut().zip(topology.partitions()) {
                track.observe(Position {
                    stored: tenant.stored.get(&partition).copied(),
                    extent: Some((0, last)),
                });
            }
            for (at, first) in choose_peeks(&meter.tracks, usize::MAX) {
                let chunk =
                    (first <= last).then_some(Chunk { first, last, written_at: Timestamp::UNIX_EPOCH });
                meter.tracks[at].note_peek(chunk, now);
            }
            meter.tracks.iter_mut().enumerate().for_each(|(at, track)| _ = track.judge(at, watch, now));
            Offsets::Taken(Arc::new(meter.tracks.iter().map(|track| Ok(track.measure())).collect()))
        }
    };
    std::mem::replace(&mut meter.offsets, offsets) != meter.offsets
}

/// The oldest subscription on a partition is its active one.
fn subscriptions(tenant: &Tenant, lag: &HashMap<String, u64>) -> Arc<HashMap<String, Vec<Subscription>>> {
    let mut by_stream = HashMap::<String, Vec<Subscription>>::new();
    for running in tenant.lingering.iter().chain(&tenant.pods) {
        let Some(first_seen) = running.subscribed_at else { continue };
        for partition in running.partitions.iter() {
            let subscriptions = by_stream.entry(partition.clone()).or_default();
            subscriptions.push(Subscription {
                name: Some(tenant.consumer().consumer_name.clone()),
                peer: running.pod.addresses.first().copied(),
                is_active: subscriptions.is_empty(),
                lag: Some(lag.get(partition).copied().unwrap_or(0)),
                has_filter: false,
                first_seen,
                predates_us: false,
            });
        }
    }
    Arc::new(by_stream)
}
