//! Waits that grow, and that do not fall together.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use weir_planner::driver::{Pace, Sleep};

use crate::clock;

/// Holds nothing until the first failure, so that it can be part of a reconciler's default state.
#[derive(Debug, Default)]
pub(crate) struct Backoff(Option<ExponentialBackoff>);

impl Backoff {
    /// The wait after one more failure: about twice the last, from `first` up to `max`.
    pub(crate) fn next(&mut self, first: Duration, max: Duration) -> Duration {
        // The jitter adds up to as much again.
        let doubling = ExponentialBuilder::new().with_min_delay(first).with_max_delay(max / 2);
        let waits = self.0.get_or_insert_with(|| doubling.with_jitter().without_max_times().build());
        waits.next().unwrap_or(max)
    }

    /// The wait after a pass that ends in `sleep`. `idle` is the time until the resync.
    pub(crate) fn wait_after(
        &mut self,
        sleep: Sleep,
        first: Duration,
        max: Duration,
        idle: Duration,
    ) -> Duration {
        if sleep.pace != Pace::Retry {
            self.reset();
        }
        let wait = match sleep.pace {
            Pace::AtOnce => Duration::ZERO,
            Pace::Soon => first,
            Pace::Retry => self.next(first, max),
            Pace::Idle => idle,
        };
        wait.min(clock::time_until(sleep.wake_up))
    }

    pub(crate) fn reset(&mut self) {
        self.0 = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_double_up_to_the_max_and_are_jittered() {
        let mut backoff = Backoff::default();
        let mut next = || backoff.next(Duration::from_secs(1), Duration::from_secs(10)).as_secs_f64();
        for least in [1.0, 2.0, 4.0, 5.0, 5.0] {
            assert!((least..=2.0 * least).contains(&next()));
        }
        let max: Vec<f64> = (0..100).map(|_| next()).collect();
        assert!(max.iter().all(|wait| *wait <= 10.0) && max.iter().any(|wait| *wait != max[0]));
    }
}
