//! What one consumer's log and letters show, held against what the broker confirmed.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::{Result, ensure};
use jiff::{SignedDuration, Timestamp};

use weir_lab::{consumed::Line, messages::customer};

/// Up to this long, a wait is only the time that a message takes.
pub(crate) const USUAL_WAIT: SignedDuration = SignedDuration::from_secs(1);

/// The numbers of the messages.
#[derive(Default)]
pub(crate) struct Letters {
    pub asked_for: BTreeSet<u64>,
    pub written: BTreeSet<u64>,
    pub waiting: BTreeSet<u64>,
}

pub(crate) struct Evidence<'a> {
    /// In the order of their handling.
    pub lines: &'a [Line],
    pub letters: &'a Letters,
    /// A message on one of these may overtake those of its key on the other partitions.
    pub partitions_out_of_order: &'a BTreeSet<String>,
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Verdict {
    /// How many messages were handled again.
    pub repeats: usize,
    /// Each longer spell than [`USUAL_WAIT`] in which a confirmed message waited, and nothing of its partition was handled.
    pub unread: Vec<Spell>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Spell {
    pub partition: String,
    pub from: Timestamp,
    pub length: SignedDuration,
}

/// Fails unless every confirmed message waits as a letter or was handled, for the first time only after each earlier one
/// of its key. A message that became a letter is in no order. Each letter must have been asked for.
pub(crate) fn judge(evidence: &Evidence, confirmed: &BTreeMap<u64, Timestamp>) -> Result<Verdict> {
    let Evidence { lines, letters, partitions_out_of_order } = *evidence;
    let unasked = Vec::from_iter(letters.written.difference(&letters.asked_for));
    ensure!(unasked.is_empty(), "nobody asked for the letters of {unasked:?}");
    let (mut verdict, mut handled) = (Verdict::default(), HashSet::new());
    let (mut latest_of_key, mut last_read_at) = (HashMap::new(), HashMap::new());
    for line in lines {
        let read_at = last_read_at.insert(&line.partition, line.at);
        // A message that was not confirmed may have been stored at any time, or not at all.
        let Some((number, confirmed_at)) = confirmed.get_key_value(&line.body.parse()?) else { continue };
        if !handled.insert(number) {
            verdict.repeats += 1;
        } else if !letters.written.contains(number) {
            let key = (customer(*number), partitions_out_of_order.contains(&line.partition));
            let latest = latest_of_key.insert(key, number);
            ensure!(latest < Some(number), "it came after {latest:?}, which has the same key: {line:?}");
            let from = read_at.map_or(*confirmed_at, |at| at.max(*confirmed_at));
            let length = line.at.duration_since(from);
            verdict.unread.extend((length > USUAL_WAIT).then(|| Spell {
                partition: line.partition.clone(),
                from,
                length,
            }));
        }
    }
    let is_lost = |number: &&u64| !handled.contains(number) && !letters.waiting.contains(number);
    let lost = Vec::from_iter(confirmed.keys().filter(is_lost));
    ensure!(lost.is_empty(), "{} messages were never handled, such as {}", lost.len(), lost[0]);
    Ok(verdict)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    /// The messages 1, 2 and 201 are confirmed at second 10. The first and the last have one key. A growth that has
    /// lost the order has added the partition `new`.
    fn verdict(handled: &[(i64, &str, u64)], letters: [&[u64]; 3]) -> Result<Verdict, String> {
        let line = |&(second, partition, number): &(i64, &str, u64)| Line {
            at: at(second),
            pod: String::new(),
            run: 0,
            partition: partition.to_owned(),
            offset: 0,
            body: number.to_string(),
        };
        let [asked_for, written, waiting] = letters.map(|numbers| numbers.iter().copied().collect());
        let evidence = Evidence {
            lines: &Vec::from_iter(handled.iter().map(line)),
            letters: &Letters { asked_for, written, waiting },
            partitions_out_of_order: &["new".to_owned()].into(),
        };
        judge(&evidence, &[1, 2, 201].map(|number| (number, at(10))).into())
            .map_err(|error| error.to_string())
    }

    const NO_LETTERS: [&[u64]; 3] = [&[]; 3];

    #[test]
    fn a_message_is_lost_unless_it_was_handled_or_its_letter_waits() {
        let handled = [(10, "a", 1), (10, "a", 201)];
        for letters in [NO_LETTERS, [&[2], &[2], &[]]] {
            assert!(verdict(&handled, letters).unwrap_err().contains("never handled, such as 2"));
        }
        assert_eq!(verdict(&handled, [&[2]; 3]), Ok(Verdict::default()));
        assert_eq!(verdict(&handled, [&[], &[2], &[2]]), Err("nobody asked for the letters of [2]".into()));
    }

    #[test]
    fn a_key_is_reordered_only_by_a_redrive_or_a_growth_that_says_so() {
        let overtaken = |first, second| [(10, "a", 2), (10, first, 201), (11, second, 1)];
        for handled in [overtaken("b", "a"), overtaken("new", "new")] {
            assert!(verdict(&handled, [&[1], &[], &[]]).unwrap_err().contains("came after Some(201)"));
            assert_eq!(verdict(&handled, [&[1], &[1], &[]]), Ok(Verdict::default()));
        }
        assert_eq!(verdict(&overtaken("new", "a"), NO_LETTERS), Ok(Verdict::default()));
    }

    #[test]
    fn repeats_are_counted_and_only_a_waiting_message_makes_a_partition_unread() {
        let handled = [(2, "b", 77), (10, "a", 1), (11, "b", 2), (14, "a", 1), (19, "a", 201), (30, "b", 2)];
        let unread =
            vec![Spell { partition: "a".into(), from: at(14), length: SignedDuration::from_secs(5) }];
        assert_eq!(verdict(&handled, NO_LETTERS), Ok(Verdict { repeats: 2, unread }));
    }
}
