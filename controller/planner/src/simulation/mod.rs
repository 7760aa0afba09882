//! Seeded histories of edits, pod failures, lagging caches, failed or late writes and crashes, run through the
//! real planner, driver and monitor.
//!
//! There is no resync here. A pass runs only when a watch or the poll wakes its consumer, or at the time that
//! the last pass asked for. Whenever a consumer is left asleep, a plan made from the true state must be empty.
//!
//! The promises are checked against the simulated cluster, never against the planner's own record.
//! `WEIR_SEED=n` runs one history and prints it; `WEIR_HISTORIES=n` runs more.

mod api;
mod auto_growth;
mod broker;
mod checked;
mod controller;
mod faults;
mod growth;
mod guard_edits;
mod guards;
mod kubelets;
mod ledger;
mod monitor;
mod names;
mod ordered;
mod promises;
mod release_promises;
mod request;
mod resets;
mod starts;
mod tally;
mod tenant;
mod trace;
mod watch;
mod world;

use controller::Controller;
use jiff::SignedDuration;
use tally::Tally;
use weir_shared::condition::{self, ConditionType::Ready};
use world::World;

use crate::{driver::WakeUp, monitor::proof::HANDOVER};

const TURNS: usize = 60;

fn number_from(variable: &str) -> Option<u64> {
    std::env::var(variable).ok().map(|text| text.parse().unwrap())
}

#[test]
fn every_history_keeps_the_promises_and_converges() {
    if let Some(seed) = number_from("WEIR_SEED") {
        history(seed);
        return;
    }
    let seeds = 0..number_from("WEIR_HISTORIES").unwrap_or(3000);
    // A history that fails ends no run, so that one of hours finds all that there is.
    let run_half = |half: u64| {
        let (mut tally, mut failed, mut traces) = (Tally::default(), Vec::new(), Vec::new());
        for seed in seeds.clone().filter(|seed| seed % 2 == half) {
            match std::panic::catch_unwind(|| history(seed)) {
                Ok((more, trace)) => {
                    tally = [tally, more].into_iter().sum();
                    traces.push(trace);
                }
                Err(_) => failed.push(seed),
            }
        }
        (tally, failed, traces)
    };
    let (odd, even) = std::thread::scope(|scope| {
        let even = scope.spawn(|| run_half(0));
        (run_half(1), even.join().unwrap())
    });
    assert_eq!([even.1, odd.1].concat(), [0; 0], "the histories of these seeds failed");
    trace::compare([even.2, odd.2].concat());
    [even.0, odd.0].into_iter().sum::<Tally>().assert_each_happened(seeds.count() / 30);
}

fn history(seed: u64) -> (Tally, (u64, String)) {
    let mut controller = Controller::new(World::new(seed));
    // In the others, everything is applied at once while calls fail.
    if !seed.is_multiple_of(9) {
        settle(&mut controller);
    }
    names::bring_in_namesake(&mut controller.world());
    controller.world().has_faults = true;
    for _ in 0..TURNS {
        let seconds = controller.world().rng.i64(1..5);
        controller.advance(SignedDuration::from_secs(seconds));
        faults::turn(&mut controller.world());
        controller.work_a_little();
    }
    faults::repair(&mut controller.world());
    settle(&mut controller);
    let mut world = controller.world();
    let trace = trace::digest(seed, &world.trace);
    (std::mem::take(&mut world.tally), trace)
}

/// Lets a healthy controller and healthy kubelets work, and checks where they come to rest.
fn settle(controller: &mut Controller) {
    for _ in 0..500 {
        controller.work_until_idle();
        let before = controller.world().pod_states();
        controller.advance(SignedDuration::from_secs(1));
        kubelets::step(&mut controller.world(), 1.0);
        if before != controller.world().pod_states() || controller.is_busy() {
            continue;
        }
        let now = controller.world().now;
        let WakeUp::At(due) = controller.next_wake_up() else {
            // The poll needs no wake-up, and may be waiting for a handover to end.
            controller.advance(HANDOVER);
            if controller.is_busy() || guards::promote_the_blocked(&mut controller.world()) {
                continue;
            }
            return rest(controller);
        };
        // Stopping just short of the wake-up shows whether an earlier one was needed.
        let pause = due.duration_since(now) - SignedDuration::from_secs(1);
        controller.advance(pause.max(SignedDuration::ZERO));
    }
    let world = controller.world();
    panic!("seed {}: no rest: {:#?}", world.seed, world.statuses());
}

fn rest(controller: &mut Controller) {
    controller.advance(SignedDuration::from_hours(24));
    let mut world = controller.world();
    let is_ready = world.statuses().iter().all(|status| condition::is_true(&status.conditions, Ready));
    assert!(is_ready, "seed {}: asleep, and not Ready: {:#?}", world.seed, world.statuses());
    promises::at_rest(&mut world);
}
