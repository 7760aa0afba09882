//! Seeded histories of edits, pod failures, stale reads and crashes, run through the pure planner.
//!
//! The promises are checked against the simulated cluster, never against the planner's own record.
//! `WEIR_SEED=n` runs one history and prints it; `WEIR_HISTORIES=n` runs more.

#![allow(deprecated)]

mod mishaps;
mod passes;
mod promises;
mod world;

use std::collections::BTreeMap;

use fastrand::Rng;
use passes::Controller;
use weir_shared::condition::{self, READY};
use world::World;

const TURNS: usize = 60;

/// How often each interesting thing happened, so that a history generator gone tame fails too.
type Tally = BTreeMap<&'static str, usize>;

fn number_from(variable: &str) -> Option<u64> {
    std::env::var(variable).ok().map(|text| text.parse().unwrap())
}

#[test]
fn every_history_keeps_the_promises_and_converges() {
    let seeds = number_from("WEIR_SEED")
        .map_or(0..number_from("WEIR_HISTORIES").unwrap_or(2000), |seed| seed..seed + 1);
    let run_half = |half: u64| {
        let mut tally = Tally::new();
        seeds.clone().filter(|seed| seed % 2 == half).for_each(|seed| history(seed, &mut tally));
        tally
    };
    let (even, odd) = std::thread::scope(|scope| {
        let even = scope.spawn(|| run_half(0));
        (run_half(1), even.join().unwrap())
    });
    let happenings = [
        "crash",
        "stale pass",
        "healthy stop",
        "grouped stop",
        "bad pod",
        "last good start",
        "scale up",
        "scale down",
        "refusal",
    ];
    for happening in happenings.iter().filter(|_| seeds.clone().count() > 1) {
        let times = even.get(happening).unwrap_or(&0) + odd.get(happening).unwrap_or(&0);
        assert!(times >= 100, "only {times} of {happening}");
    }
}

fn history(seed: u64, tally: &mut Tally) {
    let rng = &mut Rng::with_seed(seed);
    let mut world = World::new(seed, rng);
    let mut controller = Controller::default();
    settle(&mut world, &mut controller, rng, tally);
    for _ in 0..TURNS {
        world.tick(rng.i64(1..5));
        match rng.u8(..10) {
            0 | 1 => mishaps::edit(&mut world, rng),
            2 => mishaps::accident(&mut world, rng),
            _ => mishaps::kubelets(&mut world, rng, 0.7),
        }
        controller.remember_state(&world);
        for _ in 0..rng.usize(0..=world.tenants.len() + 1) {
            controller.faulty_pass(&mut world, rng, tally);
        }
    }
    mishaps::repair(&mut world);
    settle(&mut world, &mut controller, rng, tally);
}

/// Lets a healthy controller and healthy kubelets work, and checks where they come to rest.
fn settle(world: &mut World, controller: &mut Controller, rng: &mut Rng, tally: &mut Tally) {
    for _ in 0..200 {
        world.tick(31);
        let before = world.pod_states();
        mishaps::kubelets(world, rng, 1.0);
        let steps: usize =
            (0..world.tenants.len()).map(|index| controller.sound_pass(world, index, tally)).sum();
        let is_calm = world.tenants.iter().all(|tenant| condition::is_true(&tenant.status.conditions, READY));
        if steps == 0 && is_calm && before == world.pod_states() {
            return promises::at_rest(world);
        }
    }
    panic!(
        "seed {}: no rest: {:#?}",
        world.seed,
        world.tenants.iter().map(|it| &it.status).collect::<Vec<_>>()
    );
}
