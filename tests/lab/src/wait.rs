//! Waiting for conditions, never for a fixed time.

use std::time::Duration;

use anyhow::{Context, Result};
use tokio::time::{Instant, sleep};

/// Generous, as only a failing test ever waits this long.
pub const TIMEOUT: Duration = Duration::from_secs(120);

/// Repeats `attempt` until it succeeds. If it never does, the error is its last.
pub async fn eventually<T>(what: &str, attempt: impl AsyncFnMut() -> Result<T>) -> Result<T> {
    within(TIMEOUT, what, attempt).await
}

pub async fn within<T>(
    timeout: Duration,
    what: &str,
    mut attempt: impl AsyncFnMut() -> Result<T>,
) -> Result<T> {
    let began = Instant::now();
    loop {
        match attempt().await {
            Err(_) if began.elapsed() < timeout => {
                sleep((began.elapsed() / 4).clamp(Duration::from_millis(40), Duration::from_millis(500)))
                    .await;
            }
            outcome => return outcome.with_context(|| format!("waited {timeout:?} for {what}")),
        }
    }
}
