//! Waiting for something in the cluster. Every wait outlasts a lost connection.

use std::time::Duration;

use anyhow::Result;
use tokio::time::{Instant, sleep, timeout_at};

use crate::{
    error::Unavailable,
    text::{eprint, paragraph},
};

pub(crate) const INTERVAL: Duration = Duration::from_millis(250);
/// An API server that has just started refuses calls until it has loaded the roles and the kinds.
const RECOVERY: Duration = Duration::from_secs(10);
/// A look that is under way at the deadline gets this long to end.
const LAST_LOOK: Duration = Duration::from_secs(1);

pub(crate) enum Poll<T> {
    Ready(T),
    /// With what it waits for.
    Pending(String),
}

/// Looks until the thing is ready. It is still pending if `timeout` passes first.
pub(crate) async fn until<T>(
    timeout: Duration,
    mut look: impl AsyncFnMut() -> Result<Poll<T>>,
) -> Result<Poll<T>> {
    let (deadline, mut outage) = (Instant::now() + timeout, Outage::default());
    let mut awaited = "the API server has not answered".to_owned();
    while let Ok(found) = timeout_at(deadline + LAST_LOOK, look()).await {
        match outage.filter(found)? {
            Ok(Poll::Ready(found)) => return Ok(Poll::Ready(found)),
            Ok(Poll::Pending(why)) | Err(why) => awaited = why,
        }
        if Instant::now() >= deadline {
            break;
        }
        sleep(INTERVAL).await;
    }
    Ok(Poll::Pending(awaited))
}

/// When a look last failed for want of the API server, unless one has succeeded since.
#[derive(Default)]
struct Outage(Option<Instant>);

impl Outage {
    /// Turns an error that may pass into its words, and tells the user of the first.
    fn filter<T>(&mut self, found: Result<T>) -> Result<Result<T, String>> {
        let error = match found {
            Ok(found) => {
                self.0 = None;
                return Ok(Ok(found));
            }
            Err(error) => error,
        };
        if error.is::<Unavailable>() {
            if self.0.replace(Instant::now()).is_none() {
                eprint(&paragraph(&format!("Still waiting, though {error:#}"), 0))?;
            }
        } else if self.0.is_none_or(|failed_at| failed_at.elapsed() > RECOVERY) {
            return Err(error);
        }
        Ok(Err(format!("{error:#}")))
    }
}

#[cfg(test)]
mod tests {
    use anyhow::anyhow;

    use super::*;

    /// Each letter is a look: the API server is Down, Refuses, Hangs, or says Pending or Yes. The last is repeated.
    async fn outcome(script: &str) -> String {
        let (began, mut looks) =
            (Instant::now(), script.chars().chain(script.chars().last().into_iter().cycle()));
        let ended = until(Duration::from_secs(60), async || match looks.next() {
            Some('D') => Err(Unavailable("down".into()).into()),
            Some('R') => Err(anyhow!("refused")),
            Some('H') => std::future::pending().await,
            Some('P') => Ok(Poll::Pending("pending".into())),
            _ => Ok(Poll::Ready(())),
        });
        let words = match ended.await {
            Ok(Poll::Ready(())) => "ready".to_owned(),
            Ok(Poll::Pending(why)) => format!("timeout: {why}"),
            Err(error) => format!("error: {error}"),
        };
        format!("{words} after {} s", began.elapsed().as_secs())
    }

    #[tokio::test(start_paused = true)]
    async fn only_a_verdict_or_the_timeout_ends_a_wait() {
        let examples = [
            ("PDDDDRRPY", "ready after 2 s"),
            ("PR", "error: refused after 0 s"),
            ("DPR", "error: refused after 0 s"),
            ("DR", "error: refused after 10 s"),
            ("P", "timeout: pending after 60 s"),
            ("PD", "timeout: down after 60 s"),
            ("PH", "timeout: pending after 61 s"),
        ];
        for (script, expected) in examples {
            assert_eq!(outcome(script).await, expected, "{script}");
        }
    }
}
