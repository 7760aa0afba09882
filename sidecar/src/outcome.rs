//! What became of a request.

use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use http::{HeaderMap, StatusCode, header::RETRY_AFTER};

const DEAD_LETTER_HEADER: &str = "weir-dead-letter";
const MAX_REASON_BYTES: usize = 1024;
const MAX_RETRY_AFTER: Duration = Duration::from_secs(3600);

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Outcome {
    Handled,
    /// The handler asks for a dead letter, for this reason. It may hold a part of the message, so it is never logged.
    Rejected(Arc<str>),
    /// The handler has not tried the message, so this is no attempt.
    Away(Absence),
    Failed(Failure),
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum Absence {
    #[error("its port takes no connection ({0})")]
    Refused(String),
    #[error("it answers {}", .status.as_u16())]
    Busy { status: StatusCode, retry_after: Duration },
}

/// None of these repeats what the handler has written, which may hold a message.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum Failure {
    #[error("the handler answers {}{}", .0.as_u16(), hint(*.0))]
    Status(StatusCode),
    #[error(
        "the handler asks for a dead letter, and this consumer has no place for those: set delivery.deadLetter"
    )]
    NoDeadLetter,
    #[error(
        "the handler asks for a dead letter, and has had {0} with no success between them, which is \
         deadLetter.maxInARow: release a fix, or let as many more go with `kubectl weir set-aside`"
    )]
    TooManyLetters(u32),
    #[error("the handler has not finished its answer within {} s", .0.as_secs())]
    TimedOut(Duration),
    #[error("the request breaks off ({0})")]
    Broken(String),
    #[error("its properties cannot be written as headers of at most {} KiB", .0 >> 10)]
    TooManyHeaders(usize),
}

fn hint(status: StatusCode) -> &'static str {
    match status.as_u16() {
        300..400 => ", and Weir follows no redirect: check delivery.path",
        404 | 405 => ": check delivery.path, and that it takes a POST",
        413 | 431 => ": raise its limit on the size of a request",
        _ => "",
    }
}

impl Outcome {
    /// No status drops a message, as a wrong path answers 404 to all.
    pub(crate) fn of_answer(
        status: StatusCode,
        headers: &HeaderMap,
        now: impl FnOnce() -> SystemTime,
    ) -> Self {
        if let Some(reason) = headers.get(DEAD_LETTER_HEADER).map(|value| value.as_bytes()) {
            return Self::Rejected(
                String::from_utf8_lossy(reason.get(..MAX_REASON_BYTES).unwrap_or(reason)).into(),
            );
        }
        match status {
            _ if status.is_success() => Self::Handled,
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => {
                let retry_after = retry_after(headers, now()).unwrap_or_default().min(MAX_RETRY_AFTER);
                Self::Away(Absence::Busy { status, retry_after })
            }
            _ => Self::Failed(Failure::Status(status)),
        }
    }
}

fn retry_after(headers: &HeaderMap, now: SystemTime) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?;
    match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => httpdate::parse_http_date(text).ok()?.duration_since(now).ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcome(status: u16, header: &[(&'static str, &str)]) -> Outcome {
        let headers =
            header.iter().map(|(name, value)| (name.parse().unwrap(), value.as_bytes().try_into().unwrap()));
        Outcome::of_answer(status.try_into().unwrap(), &headers.collect(), || SystemTime::UNIX_EPOCH)
    }

    #[test]
    fn only_a_success_without_a_dead_letter_is_handled() {
        for status in 100..600 {
            let is_as_expected = match outcome(status, &[]) {
                Outcome::Handled => (200..300).contains(&status),
                Outcome::Away(_) => [429, 503].contains(&status),
                Outcome::Failed(_) => !(200..300).contains(&status) && ![429, 503].contains(&status),
                Outcome::Rejected(_) => false,
            };
            assert!(is_as_expected, "{status}");
            assert_eq!(outcome(status, &[("Weir-Dead-Letter", "")]), Outcome::Rejected("".into()));
        }
        let long = "é".repeat(600);
        assert_eq!(outcome(422, &[("Weir-Dead-Letter", &long)]), Outcome::Rejected(long[..1024].into()));
    }

    #[test]
    fn retry_after_is_seconds_or_a_date_and_at_most_an_hour() {
        let examples =
            [("7", 7), ("Thu, 01 Jan 1970 00:01:00 GMT", 60), ("99999999999", 3600), ("-1", 0), ("soon", 0)];
        for (written, seconds) in examples {
            let (status, retry_after) = (StatusCode::TOO_MANY_REQUESTS, Duration::from_secs(seconds));
            assert_eq!(
                outcome(429, &[("retry-after", written)]),
                Outcome::Away(Absence::Busy { status, retry_after })
            );
        }
    }
}
