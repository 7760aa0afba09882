//! A SuperStream under `growth: Ordered`, and the promise that no pod reads ahead of a barrier.

use fastrand::Rng;
use weir_shared::{consumer::SuperStreamConsumerStatus, stream::Barrier};

use super::{
    ordered::Growths,
    tenant::Tenant,
    world::{World, topology},
};
use crate::simulation::checked::{Checked, require};

const MAX_PARTITIONS: usize = 8;

pub(crate) fn turn(world: &mut World, rng: &mut Rng) {
    let (count, index) =
        (world.topology.as_ref().map_or(0, |it| it.routing_keys.len()), rng.usize(..world.tenants.len()));
    let (is_open, is_holding) = (world.growths.waits_for_producers(), is_holding(world));
    match rng.u8(..20) {
        0 => {
            world.tell(format_args!("growth is Unordered for a moment"));
            world.tally.count("barrier let go", is_holding);
            world.growths = Growths { first_kept: world.growths.first_kept, ..Growths::default() };
        }
        1 | 2 => {
            world.tell(format_args!("the stream is restored without its status"));
            world.tally.count("barrier restored", is_holding);
            let reopened = |it: &Barrier| Barrier { last_offsets: Vec::new(), ..it.clone() };
            world.growths.barriers = world.growths.barriers.iter().map(reopened).collect();
        }
        3 => {
            let value = rng.choice([count, count, count / 2, count + 1]).unwrap() as u32;
            world.tell(format_args!("{index} skips the barriers up to {value}"));
            world.tally.count("barrier skipped", is_holding);
            let tenant = &mut world.tenants[index];
            tenant.write().skip_barrier = Some(value.to_string());
            tenant.history.skipped.insert(value);
        }
        4 | 5 if !is_open => {
            world.tell(format_args!("retention drops every message so far"));
            world.tally.count("barrier passed by retention", is_holding);
            world.last_message += 1;
            world.growths.first_kept = world.last_message;
        }
        _ if is_open => record(world, rng),
        _ if count * 2 <= MAX_PARTITIONS => {
            let to = count * if count * 4 <= MAX_PARTITIONS && rng.u8(..4) == 0 { 4 } else { 2 };
            world.tell(format_args!("the stream grows to {to}"));
            world.tally.count("second growth at a barrier", is_holding);
            world.topology = Some(topology((0..to).map(|key| key.to_string()).collect()));
            let (barrier, growths) = (Barrier::open(count, to, world.now).unwrap(), &mut world.growths);
            growths.barriers = growths.barriers.iter().chain([&barrier]).cloned().collect();
            growths.originals.push(barrier);
            for tenant in world.tenants.iter_mut().filter(|tenant| tenant.is_balanced()) {
                tenant.ledger.note_renewal(&tenant.object.consumer);
            }
        }
        _ => {}
    }
    world.disturb_all();
}

/// The producers have restarted, with a backlog behind them. Some parents count as empty.
pub(crate) fn record(world: &mut World, rng: &mut Rng) {
    world.last_message += 5;
    let last = Vec::from_iter((0..MAX_PARTITIONS).map(|_| (rng.u8(..4) > 0).then_some(world.last_message)));
    let Growths { barriers, originals, .. } = &mut world.growths;
    originals.iter_mut().filter(|it| it.is_open()).for_each(|it| it.take(&last));
    // Recorded anew, a barrier lies no earlier than it did.
    let anew = vec![Some(world.last_message); MAX_PARTITIONS];
    let recorded = barriers.iter().zip(originals.iter()).map(|(barrier, original)| match barrier.is_open() {
        true if original.last_offsets.contains(&(world.last_message as i64)) => original.clone(),
        true => {
            let mut barrier = barrier.clone();
            barrier.take(&anew);
            barrier
        }
        false => barrier.clone(),
    });
    *barriers = recorded.collect();
    world.tell(format_args!("the barriers are {:?}", world.growths.barriers));
}

fn is_holding(world: &World) -> bool {
    world.tenants.iter().any(|tenant| holds(world, tenant))
}

fn holds(world: &World, tenant: &Tenant) -> bool {
    let status = &tenant.object.status;
    status.held_partitions.0.iter().any(|position| may_hold(world, tenant, status, *position))
}

/// Counts something that happens to a consumer while a barrier holds one of its partitions.
pub(crate) fn meet(world: &mut World, index: usize, happening: &'static str) {
    let does_meet = holds(world, &world.tenants[index]);
    world.tally.count(happening, does_meet);
}

/// A barrier may hold only a partition that it has never let go.
pub(crate) fn may_hold(
    world: &World,
    tenant: &Tenant,
    status: &SuperStreamConsumerStatus,
    position: u32,
) -> bool {
    world.growths.has_added(position)
        && (!tenant.is_balanced() || !world.growths.auto.is_empty())
        && !status.released_partitions.0.contains(&position)
}

pub(crate) fn check_status(world: &World, index: usize, new: &SuperStreamConsumerStatus) -> Checked {
    let is_child = |position: &&u32| world.growths.has_added(**position);
    let mut released = world.tenants[index].object.status.released_partitions.0.iter().filter(is_child);
    require(released.all(|it| new.released_partitions.0.contains(it)), "a partition was no longer released")
}

/// Promise 13.
pub(crate) fn check_start(world: &mut World, index: usize, position: u32) -> Checked {
    let (tenant, growths) = (&world.tenants[index], &world.growths);
    let parent_of = |child| growths.originals.iter().find_map(|it| Some((it, it.parent_of(child)?)));
    let is_first = !tenant.history.ever_read.contains(&format!("s-{position}"));
    if tenant.is_balanced() || parent_of(position).is_none() {
        return Ok(());
    }
    let (mut child, mut has_empty_parent, mut is_through_empty) = (position, false, false);
    while let Some((barrier, parent)) = parent_of(child) {
        let mut counts = growths.originals.iter().map(|it| it.children().end);
        if counts.any(|count| child < count && tenant.history.skipped.contains(&count)) {
            return Ok(());
        }
        require(!barrier.is_open(), "a pod was started before the producers had restarted")?;
        let (offset, furthest) =
            (barrier.offset_of(parent), tenant.history.furthest.get(&format!("s-{parent}")).copied());
        require(
            furthest >= offset || Some(growths.first_kept) > offset,
            "a pod was started ahead of a barrier",
        )?;
        is_through_empty |= has_empty_parent && offset.is_some();
        (child, has_empty_parent) = (parent, offset.is_none());
    }
    world.tally.count("barrier passed", is_first);
    world.tally.count("barrier passed through an empty parent", is_first && is_through_empty);
    Ok(())
}
