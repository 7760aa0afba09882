//! When a release waits for the broker's word, which it should not get only at the next poll.

use jiff::{SignedDuration, Timestamp};

use crate::{progress::health::Health, requeue::after, slots::slot::Slot};

/// A pod that has not proved itself in this time may never do so, and must not keep the broker busy.
const MAX_HURRY: SignedDuration = SignedDuration::from_secs(30);

/// Until when the broker is to be asked between the polls, for the sake of an open release's new pods.
pub(crate) fn until(slots: &[Slot]) -> Option<Timestamp> {
    let is_awaited =
        |slot: &&Slot| matches!(slot.health, Health::NotReading | Health::NoProgress) && slot.is_current();
    let newest = slots.iter().filter(is_awaited).filter_map(|slot| slot.pod?.ready_since).max()?;
    Some(after(newest, MAX_HURRY))
}
