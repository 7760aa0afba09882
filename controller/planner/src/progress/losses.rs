//! Remembers each loss for a day, whatever is stored since.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use weir_shared::{
    condition::stamp,
    consumer::{LossCause, LossRecord, Numbers},
};

use crate::monitor::view::Loss;

const HOUR: i64 = 3600;

/// The stored records that still hold, with the losses that were found on these positions.
pub(super) fn review(
    stored: &[LossRecord],
    found: impl Iterator<Item = (u32, Loss)>,
    now: Timestamp,
) -> Vec<LossRecord> {
    let remembered = stored.iter().flat_map(|record| {
        let until = record.until.as_ref().map_or(now, |time| time.0);
        record.partitions.0.iter().map(move |position| (*position, record.cause, until))
    });
    let found = found.map(|(position, loss)| (position, loss.cause, end_of(loss)));
    let mut latest = BTreeMap::new();
    for (position, cause, until) in remembered.chain(found).filter(|(.., until)| now < *until) {
        let known = latest.entry((position, cause)).or_insert(until);
        *known = until.max(*known);
    }
    let mut records = BTreeMap::<(Timestamp, LossCause), BTreeSet<u32>>::new();
    for ((position, cause), until) in latest {
        records.entry((until, cause)).or_default().insert(position);
    }
    let record = |((until, cause), positions)| LossRecord {
        partitions: Numbers(positions),
        cause,
        until: Some(stamp(until)),
    };
    records.into_iter().map(record).collect()
}

/// Full hours keep the list short, and a loss that goes on costs one write in each.
fn end_of(loss: Loss) -> Timestamp {
    Timestamp::from_second((loss.at.as_second() / HOUR + 25) * HOUR).unwrap_or(Timestamp::MAX)
}
