//! One SuperStream, on a broker of three nodes of which one can be wrong.
//!
//! Each history is a script of edits and accidents. It is played in two ways: with the script's events in the middle of
//! the passes, among failed calls and crashes; and once for each of its writes, with a crash just after that one.

mod api;
mod broker;
mod management;
mod promises;
mod script;
mod world;

use std::{cell::RefCell, rc::Rc};

use futures::FutureExt;
use jiff::SignedDuration;
use weir_shared::{
    condition::{self, ConditionType},
    reason::Reason,
};

use self::{
    api::Api,
    world::{Counts, World},
};
use super::seeds;
use crate::{
    driver::{Driver, Pace},
    stream::execute::StreamReconciler,
};

/// Longer than any trouble takes to be told or given up.
const PASSES_UNTIL_QUIET: usize = 8;
/// Enough for all the calls of some pass to reach the other nodes.
const PASSES_BESIDE_WRONG_NODE: usize = 30;

#[test]
fn every_history_of_a_stream_keeps_the_promises_and_converges() {
    if let Some(seed) = seeds::only() {
        return drop(among_faults(seed));
    }
    let count = seeds::count();
    seeds::run_all(count, among_faults).assert_each_reaches(count / 100);
}

/// Promise 7.
#[test]
fn every_history_of_a_stream_ends_alike_wherever_it_crashes() {
    let crash_after_each_write = |seed| {
        let (expected, writes) = at_rest(seed, None);
        for write in 1..=writes {
            assert_eq!(at_rest(seed, Some(write)).0, expected, "seed {seed}: a crash after write {write}");
        }
        writes
    };
    match seeds::only() {
        Some(seed) => _ = crash_after_each_write(seed),
        None => {
            let count = seeds::count() / 10;
            assert!(seeds::run_all(count, crash_after_each_write) >= 10 * count);
        }
    }
}

/// The watch is down, as after a restart of the API server. So the cache says Ready all along.
#[test]
fn a_trouble_leaves_the_status_though_the_cache_never_showed_it() {
    let mut controller = Controller::new(World::new(0));
    controller.finish();
    let (world, api) = (controller.world.clone(), Api(controller.world.clone()));
    let mut is_ready_after_a_pass = |is_broker_found: bool| {
        world.borrow_mut().lacks_secret = !is_broker_found;
        drop(controller.driver.reconcile(&api, &world::key()).now_or_never());
        condition::reason(&promises::status(&world.borrow()).conditions, ConditionType::Ready)
            == Some(Reason::Confirmed)
    };
    assert_eq!([true, false, false, true].map(&mut is_ready_after_a_pass), [true, false, false, true]);
}

fn among_faults(seed: u64) -> Counts {
    let mut controller = Controller::new(World::new(seed));
    controller.world.borrow_mut().has_faults = true;
    while !controller.world.borrow().script.is_empty() {
        controller.pass();
        controller.world.borrow_mut().perhaps_play(3);
    }
    controller.finish();
    std::mem::take(&mut controller.world.borrow_mut().counts)
}

/// The state at the end, and the number of writes that it took.
fn at_rest(seed: u64, crash_after: Option<u64>) -> (String, u64) {
    let mut controller = Controller::new(World::new(seed));
    controller.world.borrow_mut().crash_after = crash_after;
    while !controller.world.borrow().script.is_empty() {
        controller.settle();
        controller.world.borrow_mut().play_next();
    }
    controller.settle();
    controller.finish();
    let world = controller.world.borrow();
    (promises::end_state(&world), world.writes)
}

struct Controller {
    world: Rc<RefCell<World>>,
    driver: Driver<StreamReconciler>,
}

impl Controller {
    fn new(world: World) -> Self {
        Self { world: Rc::new(RefCell::new(world)), driver: Driver::default() }
    }

    /// Tells whether it has left nothing to do. A pass that crashes never ends.
    fn pass(&mut self) -> bool {
        self.world.borrow_mut().begin_pass(SignedDuration::from_secs(5));
        let api = Api(self.world.clone());
        let ended = self.driver.reconcile(&api, &world::key()).now_or_never();
        if ended.is_none() {
            self.driver = Driver::default();
            self.world.borrow_mut().restart();
        }
        ended.is_some_and(|ended| ended.is_ok_and(|sleep| sleep.is_none_or(|sleep| sleep.pace == Pace::Idle)))
    }

    /// Until it rests, or only waits for what the script has yet to do.
    fn settle(&mut self) {
        // A wrong node may hide some work, or show as missing what has been made, so writes may repeat meanwhile.
        if !self.world.borrow().is_every_node_right() {
            return (0..PASSES_BESIDE_WRONG_NODE).for_each(|_| _ = self.pass());
        }
        let mut quiet = 0;
        for _ in 0..200 {
            let calls = self.world.borrow().tried_writes;
            let is_idle = self.pass();
            quiet = if self.world.borrow().tried_writes == calls { quiet + 1 } else { 0 };
            if quiet >= PASSES_UNTIL_QUIET || (is_idle && quiet > 0) {
                return;
            }
        }
        panic!("seed {}: the writes never end", self.world.borrow().seed);
    }

    fn finish(&mut self) {
        self.world.borrow_mut().repair();
        self.settle();
        promises::at_rest(&mut self.world.borrow_mut());
    }
}
