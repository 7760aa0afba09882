//! What one consumer's log shows, held against what the broker confirmed.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Result, ensure};
use jiff::{SignedDuration, Timestamp};

use weir_lab::{consumed::Line, messages::customer};

/// Up to this long, a wait is only the time that a message takes.
pub(crate) const USUAL_WAIT: SignedDuration = SignedDuration::from_secs(1);

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Verdict {
    /// How many messages were handled again.
    pub replays: usize,
    /// Each longer spell than [`USUAL_WAIT`] in which a confirmed message waited, and nothing of its partition was handled.
    pub unread: Vec<Spell>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Spell {
    pub from: Timestamp,
    pub length: SignedDuration,
}

/// Fails unless every confirmed message was handled, and for the first time only after each earlier one of its key.
pub(crate) fn judge(lines: &[Line], confirmed: &BTreeMap<u64, Timestamp>) -> Result<Verdict> {
    let (mut verdict, mut handled) = (Verdict::default(), HashSet::new());
    let (mut latest_of_key, mut last_read_at) = (HashMap::new(), HashMap::new());
    for line in lines {
        let read_at = last_read_at.insert(&line.partition, line.at);
        // A message that was not confirmed may have been stored at any time, or not at all.
        let Some((number, confirmed_at)) = confirmed.get_key_value(&line.body.parse()?) else { continue };
        if !handled.insert(number) {
            verdict.replays += 1;
            continue;
        }
        let latest = latest_of_key.insert(customer(*number), number);
        ensure!(latest < Some(number), "it came after {latest:?}, which has the same key: {line:?}");
        let from = read_at.map_or(*confirmed_at, |at| at.max(*confirmed_at));
        let length = line.at.duration_since(from);
        verdict.unread.extend((length > USUAL_WAIT).then_some(Spell { from, length }));
    }
    let lost = Vec::from_iter(confirmed.keys().filter(|number| !handled.contains(number)));
    ensure!(lost.is_empty(), "{} messages were never handled, such as {}", lost.len(), lost[0]);
    Ok(verdict)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    /// The messages 1, 2 and 201 are confirmed at second 10. The first and the last have one key.
    fn verdict(handled: &[(i64, &str, u64)]) -> Result<Verdict, String> {
        let line = |&(second, partition, number): &(i64, &str, u64)| Line {
            at: at(second),
            pod: String::new(),
            run: 0,
            partition: partition.to_owned(),
            offset: 0,
            body: number.to_string(),
        };
        let confirmed = BTreeMap::from([1, 2, 201].map(|number| (number, at(10))));
        judge(&Vec::from_iter(handled.iter().map(line)), &confirmed).map_err(|error| error.to_string())
    }

    #[test]
    fn a_lost_message_and_a_reordered_key_fail() {
        assert!(verdict(&[(10, "a", 1), (10, "a", 201)]).unwrap_err().contains("never handled, such as 2"));
        let overtaken = verdict(&[(10, "a", 2), (10, "b", 201), (11, "a", 1)]);
        assert!(overtaken.unwrap_err().contains("came after Some(201)"));
    }

    #[test]
    fn replays_are_counted_and_only_a_waiting_message_makes_a_partition_unread() {
        let handled = [(2, "b", 77), (10, "a", 1), (11, "b", 2), (14, "a", 1), (19, "a", 201), (30, "b", 2)];
        let unread = vec![Spell { from: at(14), length: SignedDuration::from_secs(5) }];
        assert_eq!(verdict(&handled), Ok(Verdict { replays: 2, unread }));
    }
}
