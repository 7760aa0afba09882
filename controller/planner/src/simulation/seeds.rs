//! Which histories are run.

use std::{
    iter::Sum,
    panic::{RefUnwindSafe, catch_unwind},
};

fn number_from(variable: &str) -> Option<u64> {
    std::env::var(variable).ok().map(|text| text.parse().unwrap())
}

/// The one history to run and print, if only one is asked for.
pub(crate) fn only() -> Option<u64> {
    number_from("WEIR_SEED")
}

pub(crate) fn count() -> u64 {
    number_from("WEIR_HISTORIES").unwrap_or(3000)
}

/// Runs this many histories on two threads. One that fails ends no run, so that a run of hours finds all that there is.
pub(crate) fn run_all<T: Default + Send + Sum>(
    count: u64,
    history: impl Fn(u64) -> T + RefUnwindSafe + Sync,
) -> T {
    let run_half = |half: u64| {
        let (mut sum, mut failed) = (T::default(), Vec::new());
        for seed in (half..count).step_by(2) {
            match catch_unwind(|| history(seed)) {
                Ok(more) => sum = [sum, more].into_iter().sum(),
                Err(_) => failed.push(seed),
            }
        }
        (sum, failed)
    };
    let (odd, even) = std::thread::scope(|scope| {
        let even = scope.spawn(|| run_half(0));
        (run_half(1), even.join().unwrap())
    });
    assert_eq!([even.1, odd.1].concat(), [0; 0], "the histories of these seeds failed");
    [even.0, odd.0].into_iter().sum()
}
