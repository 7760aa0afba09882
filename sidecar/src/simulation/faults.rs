//! What happens to a history.

use super::{
    agenda::Happening,
    world::{Mood, World},
};

pub(super) fn strike(world: &mut World) {
    let process = world.rng.choice(Vec::from_iter(world.processes.keys().copied()));
    if let Some(process) = process.filter(|_| world.rng.u8(..3) == 0) {
        strike_letters(world, process);
    }
    match (world.rng.u8(..if world.is_gentle { 14 } else { 22 }), process) {
        (0..4, _) => publish(world),
        (4..7, _) | (_, None) => start(world),
        (7..9, Some(process)) => world.stop(process),
        (9..12, Some(process)) => {
            use Mood::{Busy, Failing, Flaky, Gone, Hanging, Rejecting, Slow, Well};
            let mood = world
                .rng
                .choice([Well, Well, Well, Slow, Flaky, Failing, Rejecting, Rejecting, Hanging, Busy, Gone])
                .unwrap();
            world.print(format_args!("the handler of {process} is {mood:?}"));
            world.processes.get_mut(&process).unwrap().mood = mood;
        }
        (12, _) => _ = world.bad_keys.insert(world.rng.u32(..world.keys)),
        (13, _) => world.bad_keys.clear(),
        (14, Some(process)) => {
            world.tally.count("a crash");
            world.print(format_args!("{process} crashes"));
            world.close(process);
            world.processes.remove(&process);
        }
        (15..17, Some(process)) => drop_connection(world, process),
        (17, _) => strike_broker(world),
        (18, _) => (world.is_broker_down, world.broker.refuses_stores) = (false, false),
        (19, _) => strike_partition(world),
        (_, _) => {
            if let Some(active) = world.broker.active() {
                world.tally.count("an activation that was told twice");
                world.with_broker(|broker, around| broker.update(around, active, true));
            }
        }
    }
}

/// One sidecar is left, or more, each with a handler that works.
pub(super) fn end(world: &mut World) {
    world.print(format_args!("the faults end"));
    (world.is_broker_down, world.broker.refuses_stores) = (false, false);
    world.refuses_letters = false;
    world.processes.values_mut().for_each(|process| process.mood = Mood::Well);
    while world.processes.values().all(|process| process.stopping_since.is_some()) {
        start(world);
        world.run_for(std::time::Duration::from_secs(1));
    }
}

fn strike_letters(world: &mut World, process: usize) {
    match world.rng.u8(..5) {
        0 => world.refuses_letters = world.rng.bool(),
        1..3 => world.set_aside(process),
        _ => world.redrive(process),
    }
}

pub(super) fn publish(world: &mut World) {
    let (chunks, most) = match world.rng.u8(..40) {
        0 => (8, 400),
        1..10 => (40, 1),
        _ => (2, 12),
    };
    for _ in 0..chunks {
        let count = world.rng.u32(1..=most);
        world.broker.log.publish(&mut world.rng, count, world.keys);
    }
    world.with_broker(|broker, around| broker.deliver(around));
}

/// Under PerPartition a pod starts only once the last has gone.
fn start(world: &mut World) {
    if world.processes.len() < if world.broker.is_single_active { 4 } else { 1 } {
        world.start();
    }
}

/// Either side may be the first to notice, and the other may take as long as heartbeats allow.
fn drop_connection(world: &mut World, process: usize) {
    let Some(connection) = world.processes[&process].connection else { return };
    world.tally.count("a dropped connection");
    world.print(format_args!("connection {connection} drops"));
    world.dead_connections.insert(connection);
    for noticing in
        [Happening::BrokerNoticesClose { connection }, Happening::SidecarNoticesClose { connection }]
    {
        world.agenda.after(world.rng.choice([0, 0, 50, 25_000]).unwrap(), noticing);
    }
}

fn drop_all_connections(world: &mut World) {
    for process in Vec::from_iter(world.processes.keys().copied()) {
        drop_connection(world, process);
    }
    world.dead_connections.extend(world.broker.connections.keys());
}

fn strike_broker(world: &mut World) {
    match world.rng.u8(..5) {
        0 => {
            world.is_broker_down = true;
            drop_all_connections(world);
        }
        1 => world.broker.refuses_stores = true,
        2 => world.broker.connections.values_mut().for_each(|connection| connection.is_damaged = true),
        3 => {
            let committed = world.broker.committed();
            world.print(format_args!("the nodes of all connections are cut off"));
            world
                .broker
                .connections
                .values_mut()
                .for_each(|connection| _ = connection.cut_off_at.get_or_insert(committed));
            publish(world);
        }
        // A new leader lacks the last store, or a member that has gone stores late.
        _ => {
            if let Some(stored) = world.broker.log.stored {
                world.print(format_args!("the stored offset goes back"));
                world.broker.log.store(stored / 2);
                world.has_lost_a_store = true;
                drop_all_connections(world);
            }
        }
    }
}

fn strike_partition(world: &mut World) {
    world.has_lost_a_store = true;
    if world.rng.bool() {
        world.tally.count("a partition made anew");
        world.print(format_args!("the partition is made anew"));
        drop_all_connections(world);
        world.broker.log.make_anew();
        publish(world);
    } else {
        world.tally.count("a message dropped by retention");
        world.print(format_args!("retention drops the older half"));
        world.broker.log.apply_retention();
    }
}
