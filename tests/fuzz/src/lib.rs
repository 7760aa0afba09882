//! Gives a parser mutants of good input. In `cargo test` that is a short run, and always the same. Under `run.sh`,
//! AFL++ chooses the mutants by the code that they reach.

// This is test code, which fails by a panic.
#![allow(clippy::expect_used, clippy::panic)]
#![cfg_attr(fuzzing, allow(dead_code))]

use std::{
    fs,
    panic::{RefUnwindSafe, catch_unwind},
    path::Path,
};

use fastrand::Rng;

/// `run.sh` sets this to a folder, to get the seeds as files.
const SEEDS_VARIABLE: &str = "WEIR_FUZZ_SEEDS";
const SHORT_RUN: usize = 4000;
const TOKENS: [&str; 16] = [
    "0",
    "9",
    "18446744073709551616",
    "-",
    ".",
    "%",
    "P",
    "T",
    "Ei",
    "é",
    "null",
    "[]",
    "{}",
    "\"\"",
    "&a ",
    "<<: *a",
];

/// `accepts` asserts what must hold of any input, and tells whether the parser took this one. It must take every seed.
pub fn bytes(seeds: &[impl AsRef<[u8]>], accepts: impl Fn(&[u8]) -> bool + RefUnwindSafe) {
    let seeds = Vec::from_iter(seeds.iter().map(AsRef::as_ref));
    for seed in &seeds {
        assert!(accepts(seed), "a seed is refused: {}", seed.escape_ascii());
    }
    match std::env::var_os(SEEDS_VARIABLE) {
        Some(folder) => write(&seeds, folder.as_ref()),
        #[cfg(fuzzing)]
        None => afl::fuzz(true, |input| _ = accepts(input)),
        #[cfg(not(fuzzing))]
        None => run_seeded(&seeds, accepts),
    }
}

/// The same for a parser of text.
pub fn text(seeds: &[impl AsRef<[u8]>], accepts: impl Fn(&str) -> bool + RefUnwindSafe) {
    bytes(seeds, |input| accepts(&String::from_utf8_lossy(input)));
}

fn write(seeds: &[&[u8]], folder: &Path) {
    for (index, seed) in seeds.iter().enumerate() {
        fs::write(folder.join(index.to_string()), seed).expect("the folder of seeds can be written");
    }
}

/// A mutant that is accepted is mutated further.
fn run_seeded(seeds: &[&[u8]], accepts: impl Fn(&[u8]) -> bool + RefUnwindSafe) {
    let (rng, mut corpus) = (&mut Rng::with_seed(1), Vec::from_iter(seeds.iter().map(|seed| seed.to_vec())));
    for _ in 0..SHORT_RUN {
        let mut input = corpus[rng.usize(..corpus.len())].clone();
        for _ in 0..rng.u8(1..3) {
            mutate(&mut input, seeds[rng.usize(..seeds.len())], rng);
        }
        if catch_unwind(|| accepts(&input)).unwrap_or_else(|_| panic!("on {}", input.escape_ascii())) {
            corpus.push(input);
        }
    }
    let accepted = corpus.len() - seeds.len();
    assert!(
        accepted > SHORT_RUN / 100 && accepted < SHORT_RUN,
        "{accepted} of {SHORT_RUN} mutants were accepted"
    );
}

fn mutate(input: &mut Vec<u8>, donor: &[u8], rng: &mut Rng) {
    let (start, any) = (rng.usize(..=input.len()), rng.u8(..));
    let some_length = rng.usize(..12) * rng.usize(..2);
    let (removed, inserted) = match rng.u8(..5) {
        // The length stays, so that the damage gets past a binary format's outer checks.
        0 | 1 => (1, vec![[0, 0xFF, any, any][rng.usize(..4)]]),
        2 => (some_length, TOKENS[rng.usize(..TOKENS.len())].into()),
        3 => {
            (some_length, donor[rng.usize(..=donor.len())..].iter().copied().take(rng.usize(..40)).collect())
        }
        _ => (some_length, Vec::new()),
    };
    input.splice(start..input.len().min(start + removed), inserted);
}
