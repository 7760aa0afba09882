//! Real readers, in seeded histories of one partition: crashes, stops, handovers, a handler that fails, hangs or is away,
//! and a broker that drops connections, loses stores, drops old messages or has the partition made anew.
//!
//! Promises 16 to 18 are checked at each store, request and dead letter. Once the faults end, the history must come to rest with
//! every message handled and stored, so a stall fails it as a loss does.

mod agenda;
mod broker;
mod errands;
mod faults;
mod log;
mod promises;
mod tally;
mod world;

use std::{panic::catch_unwind, time::Duration};

use tally::Tally;
use world::{Mood, World};

fn number_from(variable: &str) -> Option<u64> {
    std::env::var(variable).ok().map(|text| text.parse().unwrap())
}

fn history(seed: u64, is_printed: bool) -> Tally {
    let mut world = World::new(seed, is_printed);
    for _ in 0..40 {
        faults::strike(&mut world);
        let span = world.rng.choice([1, 5, 30, 300, 2000, 15_000, 50_000]).unwrap();
        world.run_for(Duration::from_millis(span));
    }
    faults::end(&mut world);
    world.run_until("the messages that no bad one holds back to be handled", World::has_done_what_it_can);
    world.bad_keys.clear();
    world.run_until("every message to be handled and stored", World::is_at_rest);
    if world.is_gentle {
        world.promises.check_last_values(&world.broker.log);
    }
    world.tally
}

/// `WEIR_HISTORIES=n` runs that many, and `WEIR_SEED=n` prints that one.
#[test]
fn every_history_of_a_sidecar_keeps_the_promises_and_comes_to_rest() {
    if let Some(seed) = number_from("WEIR_SEED") {
        return println!("{:#?}", history(seed, true));
    }
    let count = number_from("WEIR_HISTORIES").unwrap_or(1000);
    let (mut tally, mut failed) = (Tally::default(), Vec::new());
    for seed in 0..count {
        match catch_unwind(|| history(seed, false)) {
            Ok(more) => tally.add(more),
            Err(_) => failed.push(seed),
        }
    }
    assert_eq!(failed, [0; 0], "the histories of these seeds failed");
    println!("{tally:#?}");
    tally.assert_is_wild(count);
}

#[test]
fn an_outage_of_ten_minutes_writes_no_letter() {
    for (seed, mood) in
        (0..60).zip([Mood::Failing, Mood::Hanging, Mood::Busy, Mood::Gone].into_iter().cycle())
    {
        let mut world = World::new(seed, false);
        world.run_for(Duration::from_secs(5));
        world.processes.values_mut().for_each(|process| process.mood = mood);
        for _ in 0..10 {
            faults::publish(&mut world);
            world.run_for(Duration::from_secs(60));
        }
        assert_eq!(world.promises.unhandled(&world.broker.log).count(), world.broker.log.messages.len());
        faults::end(&mut world);
        world.run_until("every message to be handled and stored", World::is_at_rest);
        assert_eq!(world.last_letter, None, "{mood:?}");
    }
}
