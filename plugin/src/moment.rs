//! The value of `--to-time`. A wrong guess would skip or repeat messages, so only what can mean one thing is taken.

use jiff::{Span, SpanRelativeTo, Timestamp};

const ADVICE: &str =
    "write a time with its date and zone, such as 2030-01-05T03:00:00Z, or a span back such as 90m";

pub(crate) fn parse(text: &str, now: Timestamp) -> Result<Timestamp, String> {
    let text = text.trim();
    let moment = text.parse().or_else(|_| back(text, now)).map_err(|why| format!("{why}: {ADVICE}"))?;
    // This machine's clock may be a little behind the one that the time was read from.
    if moment.duration_since(now).as_secs() > 60 {
        return Err(format!("{moment} is in the future: check its zone, or give --to-end"));
    }
    Ok(moment)
}

fn back(text: &str, now: Timestamp) -> Result<Timestamp, &'static str> {
    if text.starts_with('+') {
        return Err("a plus sign points to the future");
    }
    // The parser would read 12:33:43 as a span.
    if text.contains(':') {
        return Err("a time of day needs its date and its zone");
    }
    let is_iso = text.starts_with(['P', 'p']);
    if !is_iso && text.split(|c: char| !c.is_alphabetic()).any(|unit| unit == "M") {
        return Err("M is months in a retention, and m is minutes");
    }
    let span: Span = text.to_lowercase().parse().or(Err("it is neither a time nor a span"))?;
    let span =
        span.to_duration(SpanRelativeTo::days_are_24_hours()).or(Err("months and years differ in length"))?;
    now.checked_sub(span.abs()).or(Err("it is too long ago"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fuzzed_time_is_never_far_in_the_future() {
        let now = "2030-01-05T03:00:00Z".parse().unwrap();
        weir_fuzz::text(&["1h30m ago", "PT90M", "2030-01-05 02:00:00+01:00"], |text| {
            parse(text, now).inspect(|moment| assert!(moment.duration_since(now).as_secs() <= 60)).is_ok()
        });
    }

    #[test]
    fn a_time_is_a_moment_or_a_span_back() {
        let now = "2030-01-05T03:00:00Z".parse().unwrap();
        let examples = [
            ("90m", "2030-01-05T01:30:00Z"),
            ("1H30m", "2030-01-05T01:30:00Z"),
            ("PT90M", "2030-01-05T01:30:00Z"),
            ("2d", "2030-01-03T03:00:00Z"),
            ("7D", "2029-12-29T03:00:00Z"),
            ("1w", "2029-12-29T03:00:00Z"),
            ("1h ago", "2030-01-05T02:00:00Z"),
            ("-1h", "2030-01-05T02:00:00Z"),
            (" 2030-01-05 02:00:00+01:00\n", "2030-01-05T01:00:00Z"),
            ("2030-01-05T03:00:30Z", "2030-01-05T03:00:30Z"),
            ("2030-01-05T04:00:00Z", "2030-01-05T04:00:00Z is in the future"),
            ("2030-01-05T02:00:00", "a time of day needs"),
            ("12:33:43", "a time of day needs"),
            ("1d 12:33:43", "a time of day needs"),
            ("+1h", "a plus sign"),
            ("1M", "M is months"),
            ("1h30M", "M is months"),
            ("1mo", "months and years"),
            ("1Y", "months and years"),
            ("2030-01-05", "it is neither"),
            ("90", "it is neither"),
            ("", "it is neither"),
            ("7000000d", "it is too long ago"),
        ];
        for (text, expected) in examples {
            let found = parse(text, now).map_or_else(|refusal| refusal, |moment| moment.to_string());
            assert!(found.starts_with(expected), "{text}: {found}");
        }
    }
}
