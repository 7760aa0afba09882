use std::fmt;

use super::scalar::{Scalar, whole_number};

const DAY: u64 = 86_400;
/// The broker's units with their seconds, largest first. Its month has 30 days and its year 365.
const UNITS: [(char, u64); 6] =
    [('Y', 365 * DAY), ('M', 30 * DAY), ('D', DAY), ('h', 3600), ('m', 60), ('s', 1)];
const ISO_DATE_UNITS: [(char, u64); 4] = [('Y', 365 * DAY), ('M', 30 * DAY), ('W', 7 * DAY), ('D', DAY)];
const ISO_TIME_UNITS: [(char, u64); 3] = [('H', 3600), ('M', 60), ('S', 1)];
const MAX_SECONDS: u64 = 1000 * 365 * DAY;

/// How long messages are kept. It prints in the broker's notation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Age {
    seconds: u64,
}

impl Age {
    pub(crate) const HOUR: Self = Self { seconds: 3600 };

    pub fn seconds(self) -> u64 {
        self.seconds
    }

    /// Reads the broker's notation (`7D`, `168h`), `7d`, or ISO 8601 (`P7D`, `PT30M`).
    pub fn parse(written: &Scalar) -> Result<Self, String> {
        let text = written.text();
        let seconds = match text.strip_prefix('P') {
            Some(period) => iso_seconds(period),
            None => sum(&text.replace('d', "D"), &UNITS),
        };
        match seconds {
            Some(seconds @ 1..=MAX_SECONDS) => Ok(Self { seconds }),
            Some(_) => Err(format!("{written} is out of range: write an age from 1s to 1000Y")),
            None => Err(format!(
                "{written} is not an age: write a whole number and a unit with no space, such as 7d; \
                 the units are Y, M (months), d, h, m (minutes) and s"
            )),
        }
    }
}

fn iso_seconds(period: &str) -> Option<u64> {
    match period.split_once('T') {
        None => sum(period, &ISO_DATE_UNITS),
        Some(("", time)) => sum(time, &ISO_TIME_UNITS),
        Some((date, time)) => Some(sum(date, &ISO_DATE_UNITS)?.saturating_add(sum(time, &ISO_TIME_UNITS)?)),
    }
}

/// Adds up terms such as `1h30m`. Each unit may appear once, larger before smaller, so that `1h30M` is
/// refused rather than read as thirty months.
fn sum(text: &str, units: &[(char, u64)]) -> Option<u64> {
    let (mut rest, mut total) = (text, 0_u64);
    for (unit, seconds) in units {
        if let Some((digits, after)) = rest.split_once(*unit) {
            total = total.saturating_add(whole_number(digits)?.saturating_mul(*seconds));
            rest = after;
        }
    }
    (rest.is_empty() && !text.is_empty()).then_some(total)
}

impl fmt::Display for Age {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Months and years are written as days, which mean the same to every reader.
        let exact = UNITS.into_iter().skip(2).find(|(_, seconds)| self.seconds.is_multiple_of(*seconds));
        let (unit, seconds) = exact.unwrap_or(('s', 1));
        write!(f, "{}{unit}", self.seconds / seconds)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_notation_becomes_the_brokers() {
        let ages = [
            ("7d", "7D"),
            ("7D", "7D"),
            ("168h", "7D"),
            ("P7D", "7D"),
            ("P1W", "7D"),
            ("1M", "30D"),
            ("1m", "1m"),
            ("P1M", "30D"),
            ("PT1M", "1m"),
            ("1Y", "365D"),
            ("1h30m", "90m"),
            ("P1DT1S", "86401s"),
        ];
        for (text, canonical) in ages {
            assert_eq!(Age::parse(&text.into()).unwrap().to_string(), canonical, "{text}");
        }
    }

    #[test]
    fn an_age_that_could_be_misread_is_refused() {
        let texts =
            ["", "7", "7 days", "d", "0d", "-1d", "1.5d", "1ms", "1h30M", "P", "PT", "P1DT", "P1H", "1001Y"];
        for text in texts {
            assert!(Age::parse(&text.into()).is_err(), "{text}");
        }
    }
}
