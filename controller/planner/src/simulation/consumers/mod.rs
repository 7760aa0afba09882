//! Consumers and their OffsetResets, with the real monitor: edits, pod failures, lagging caches, failed or late writes
//! and crashes.
//!
//! There is no resync here. A pass runs only when a watch or the poll wakes its consumer, or at the time that
//! the last pass asked for. Whenever a consumer is left asleep, a plan made from the true state must be empty.

mod api;
mod auto_growth;
mod broker;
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
mod reset_api;
mod resets;
mod starts;
mod tally;
mod tenant;
mod watch;
mod world;

use controller::Controller;
use jiff::SignedDuration;
use tally::Tally;
use weir_shared::condition::{self, ConditionType::Ready};
use world::World;

use super::seeds;
use crate::{driver::WakeUp, monitor::proof::HANDOVER};

const TURNS: usize = 60;

#[test]
fn every_history_of_a_consumer_keeps_the_promises_and_converges() {
    if let Some(seed) = seeds::only() {
        return drop(history(seed));
    }
    let count = seeds::count();
    seeds::run_all(count, history).assert_each_happened(count as usize / 30);
}

fn history(seed: u64) -> Tally {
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
    std::mem::take(&mut controller.world().tally)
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
