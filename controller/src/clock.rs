//! The time by the API server's clock.
//!
//! The API server dates the pods, and Weir compares those dates with what it sees itself, such as when a subscription
//! appeared. So Weir follows the `Date` of the API server's replies, whatever the clock of its own node says.

use std::{
    sync::atomic::{AtomicI64, Ordering},
    time::Duration,
};

use axum::http::{HeaderMap, header::DATE};
use jiff::{SignedDuration, Timestamp, fmt::rfc2822::DateTimeParser};
use weir_planner::driver::WakeUp;

/// How many milliseconds the API server's clock is ahead of this node's.
static OFFSET: AtomicI64 = AtomicI64::new(0);

pub(crate) fn now() -> Timestamp {
    let local = Timestamp::now();
    local.checked_add(SignedDuration::from_millis(OFFSET.load(Ordering::Relaxed))).unwrap_or(local)
}

pub(crate) fn time_until(wake_up: WakeUp) -> Duration {
    match wake_up {
        WakeUp::At(moment) => Duration::try_from(moment.duration_since(now())).unwrap_or_default(),
        WakeUp::Never => Duration::MAX,
    }
}

/// Learns from the reply that has just come to a request which was sent at `sent`, by this node's clock.
pub(crate) fn follow(reply: &HeaderMap, sent: Timestamp) {
    let Some(date) = reply.get(DATE).and_then(|date| DateTimeParser::new().parse_timestamp(date).ok()) else {
        return;
    };
    OFFSET.store(corrected(OFFSET.load(Ordering::Relaxed), date, sent, Timestamp::now()), Ordering::Relaxed);
}

/// The date is rounded down to a second, and was taken at some moment of the call. So a reply only bounds the offset,
/// which moves no further than it must. Between clocks that agree, it stays zero.
fn corrected(offset: i64, date: Timestamp, sent: Timestamp, received: Timestamp) -> i64 {
    let least = date.as_millisecond() - received.as_millisecond();
    let most = date.as_millisecond() + 1000 - sent.as_millisecond();
    offset.min(most).max(least)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_offset_closes_in_on_the_true_one() {
        let at = |millis| Timestamp::from_millisecond(millis).unwrap();
        for (skew, tolerance) in [(0, 0), (90_400, 50), (-90_400, 50), (300, 50)] {
            let calls = (0..100).map(|call| 1_000_000 + 2_037 * call);
            let offset = calls.fold(0, |offset, sent| {
                corrected(offset, at((sent + 5 + skew) / 1000 * 1000), at(sent), at(sent + 10))
            });
            assert!((offset - skew).abs() <= tolerance, "{offset} for {skew}");
        }
    }
}
