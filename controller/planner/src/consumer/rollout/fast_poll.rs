//! When a rollout waits for the broker's word, which it should not get only at the next poll.

use jiff::{SignedDuration, Timestamp};

use crate::{
    consumer::{
        checkpoint::Record,
        slot::{Health, Slot},
    },
    driver::after,
};

/// A pod that has not proved itself in this time may never do so, and must not keep the broker busy.
const MAX_DURATION: SignedDuration = SignedDuration::from_secs(30);

/// Until when the broker is to be asked between the polls, for the sake of the rollout's new pods.
pub(crate) fn until(record: &Record, slots: &[Slot]) -> Option<Timestamp> {
    if !record.is_open() {
        return None;
    }
    let is_awaited =
        |slot: &&Slot| matches!(slot.health, Health::NotReading | Health::NoProgress) && slot.is_current();
    let newest = slots.iter().filter(is_awaited).filter_map(|slot| slot.pod?.ready_since).max()?;
    Some(after(newest, MAX_DURATION))
}
