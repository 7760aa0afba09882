//! The pace at which a broker is asked between the polls, while a release waits for its word.

use std::time::Duration;

use tokio::time::{Instant, sleep};

const MIN_PAUSE: Duration = Duration::from_millis(250);
/// So a broker that is slow to answer spends at most a fifth of its time on these questions.
const PAUSE_FOR_EACH_SECOND_OF_WORK: u32 = 4;

/// Waits after a question that was put at `began`, but no longer than the poll's `interval`.
pub(crate) async fn pause(began: Instant, interval: Duration) {
    sleep((began.elapsed() * PAUSE_FOR_EACH_SECOND_OF_WORK).max(MIN_PAUSE).min(interval)).await;
}
