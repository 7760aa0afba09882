//! The simulated broker, and the controller's poll of it.

use std::{collections::HashMap, sync::Arc};

use jiff::{SignedDuration, Timestamp};
use weir_shared::reset::Target;

use super::{tenant::Tenant, world::World};
use crate::progress::{
    offsets::{Measure, Offsets, StartObstacle},
    reading::{Reading, Subscription},
    seek::{Found, Peek, Seek},
    track::{Chunk, Position, Track, choose_peeks, choose_proof_peeks},
};

const STALE_AFTER: SignedDuration = SignedDuration::from_secs(8);

/// Polls for one tenant, and tells whether that wakes it. `last_polled_at` is the time of the poll before.
pub(crate) fn poll(world: &mut World, index: usize, last_polled_at: Timestamp) -> bool {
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
pub(crate) fn measure(world: &mut World, index: usize) -> bool {
    let obstacles = store_starts(world, index);
    let (first_kept, last) = (world.growths.first_kept, world.last_message);
    let (now, tenant) = (world.now, &mut world.tenants[index]);
    let all = Vec::from_iter(world.topology.iter().flat_map(|it| it.partitions()));
    let is_behind = |partition: &String| tenant.stored.get(partition) != Some(&last);
    let suspects = tenant.pods.iter().filter(|it| {
        it.subscribed_at.is_none()
            || (tenant.is_balanced() && *it.partitions != all)
            || it.partitions.iter().any(is_behind)
    });
    let suspects = Vec::from_iter(suspects.map(|it| it.pod.uid.clone()));
    let before = std::mem::take(&mut tenant.ledger.waiting_since);
    let waiting = all.iter().filter(|it| tenant.stored.get(*it).is_none_or(|stored| *stored < last));
    tenant.ledger.waiting_since =
        waiting.map(|it| (it.clone(), before.get(it).copied().unwrap_or(now))).collect();

    let meter = &mut tenant.meter;
    meter.is_between_polls = false;
    let offsets = match &meter.watch {
        None => Offsets::Pending,
        Some(_) if world.is_broker_silent => {
            meter.tracks.iter_mut().for_each(Track::interrupt);
            Offsets::Failed("silent".to_owned())
        }
        Some((topology, watch)) => {
            let is_between_polls = world.has_faults
                && meter.hurry_until > Some(now)
                && matches!(meter.offsets, Offsets::Taken(_))
                && world.rng.bool();
            world.tally.count("proof between polls", is_between_polls);
            meter.is_between_polls = is_between_polls;
            meter.tracks.resize_with(topology.routing_keys.len(), Track::default);
            let tracks = &mut meter.tracks;
            let asked =
                (0..tracks.len()).filter(|at| !is_between_polls || tracks[*at].awaits_proof(*at, watch));
            let asked = Vec::from_iter(asked);
            for at in asked.iter().copied() {
                let stored = tenant.stored.get(&topology.partition(at).unwrap()).copied();
                tracks[at].observe(Position { stored, extent: Some((first_kept, last)) });
            }
            let peeks = match is_between_polls {
                true => choose_proof_peeks(tracks, watch, usize::MAX),
                false => choose_peeks(tracks, usize::MAX),
            };
            for (at, first) in peeks {
                let chunk = Chunk { first: first.max(first_kept), last, written_at: Timestamp::UNIX_EPOCH };
                tracks[at].note_peek((first <= last).then_some(chunk), now);
            }
            for at in asked {
                match is_between_polls {
                    true => tracks[at].judge_proof(at, watch, now),
                    false => _ = tracks[at].judge(at, watch, now),
                }
            }
            Offsets::Taken(Arc::new(
                (0..)
                    .zip(&meter.tracks)
                    .map(|(at, track)| {
                        Ok(Measure { start_obstacle: obstacles.get(&at).copied(), ..track.measure() })
                    })
                    .collect(),
            ))
        }
    };
    // Until the next poll, Weir knows no better than the last one did.
    meter.suspects.retain(|_| meter.is_between_polls);
    meter.suspects.extend(suspects);
    tenant.ledger.suspect_at.extend(meter.suspects.iter().map(|uid| (uid.clone(), now)));
    std::mem::replace(&mut meter.offsets, offsets) != meter.offsets
}

/// Every message is a chunk of its own.
pub(crate) fn seek(world: &World, stored: Option<u64>, target: Target) -> Found {
    let mut seek = Seek::new(target, Position { stored, extent: Some((0, world.last_message)) });
    while let Some(peek) = seek.next_peek() {
        let at = if let Peek::Offset(offset) = peek {
            offset.max(world.first_message)
        } else {
            world.last_message
        };
        seek.note((at <= world.last_message).then_some(Chunk {
            first: at,
            last: at,
            written_at: Timestamp::UNIX_EPOCH,
        }));
    }
    seek.found().unwrap()
}

fn store_starts(world: &mut World, index: usize) -> HashMap<u32, StartObstacle> {
    let (start, mut obstacles) = (seek(world, None, Target::First), HashMap::new());
    let tenant = &mut world.tenants[index];
    let Some((topology, watch)) = tenant.meter.watch.clone().filter(|_| !world.is_broker_silent) else {
        return obstacles;
    };
    for position in watch.starts {
        let partition = topology.partition(position as usize).unwrap();
        match start {
            _ if tenant.stored.contains_key(&partition) => {}
            Ok(Some(_)) if tenant.is_subscribed(&partition) => {
                _ = obstacles.insert(position, StartObstacle::HasReader)
            }
            Ok(Some(offset)) => {
                // A Balanced pod tells only by a hash what it reads, and that says nothing once the stream is made anew.
                let all = Vec::from_iter(topology.partitions());
                let is_remade =
                    tenant.is_balanced() && tenant.pods.iter().any(|it| !all.starts_with(&it.partitions));
                let is_excused = tenant.disturbed_at > tenant.meter.watched_at || is_remade;
                assert!(
                    is_excused || !tenant.is_read(&partition),
                    "seed {}: a start was stored under a pod",
                    world.seed
                );
                world.tally.count("start stored", true);
                tenant.stored.insert(partition, offset);
            }
            _ => _ = obstacles.insert(position, StartObstacle::TooLate),
        }
    }
    obstacles
}

fn subscriptions(tenant: &Tenant, lag: &HashMap<String, u64>) -> Arc<HashMap<String, Vec<Subscription>>> {
    let mut by_stream = HashMap::<String, Vec<Subscription>>::new();
    for running in tenant.lingering.iter().chain(&tenant.pods) {
        let Some(first_seen) = running.subscribed_at else { continue };
        for partition in running.partitions.iter() {
            let subscriptions = by_stream.entry(partition.clone()).or_default();
            subscriptions.push(Subscription {
                name: Some(tenant.consumer().consumer_name.clone()),
                peer: running.pod.addresses.first().copied(),
                is_active: tenant.active_reader(partition).is_some_and(|it| it.pod.uid == running.pod.uid),
                lag: Some(lag.get(partition).copied().unwrap_or(0)),
                has_filter: false,
                first_seen,
                predates_us: false,
            });
        }
    }
    Arc::new(by_stream)
}
