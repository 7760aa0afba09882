//! Waits that grow, and that do not fall together.

use std::time::Duration;

#[derive(Debug, Default)]
pub struct Backoff {
    failures: u32,
}

impl Backoff {
    /// The wait after one more failure: twice the last, from `first` up to `max`.
    pub fn next(&mut self, first: Duration, max: Duration) -> Duration {
        let wait = first.saturating_mul(1 << self.failures.min(16)).min(max);
        self.failures = self.failures.saturating_add(1);
        jittered(wait)
    }

    pub fn reset(&mut self) {
        self.failures = 0;
    }
}

/// Up to a fifth less than `wait`, so that what failed together is not retried together.
pub fn jittered(wait: Duration) -> Duration {
    wait.mul_f64(1.0 - fastrand::f64() / 5.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_double_up_to_the_max_and_are_jittered() {
        let mut backoff = Backoff::default();
        let mut next = || backoff.next(Duration::from_secs(1), Duration::from_secs(10)).as_secs_f64();
        for full in [1.0, 2.0, 4.0, 8.0, 10.0] {
            assert!((0.8 * full..=full).contains(&next()));
        }
        let max: Vec<f64> = (0..100).map(|_| next()).collect();
        assert!(max.iter().all(|wait| *wait <= 10.0) && max.iter().any(|wait| *wait != max[0]));
    }
}
