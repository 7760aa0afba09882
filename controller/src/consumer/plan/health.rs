//! Whether a slot's pod counts as available.

use jiff::SignedDuration;
use weir_shared::consumer::Strategy;

use super::{readers::Readers, slots::Slot, step::Alarm};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Health {
    /// There is no pod, or it is not Ready.
    Down,
    /// Ready, but not yet for `minReadySeconds`.
    Young,
    /// Ready, but the broker shows no subscription of it.
    NotReading,
    /// Ready, but the broker cannot tell whether it reads.
    ReadingUnknown,
    Available,
}

pub fn assess(slot: &Slot, strategy: &Strategy, readers: &Readers, alarm: &mut Alarm) -> Health {
    let Some((pod, ready_since)) = slot.live_pod().and_then(|pod| Some((pod, pod.ready_since?))) else {
        return Health::Down;
    };
    if strategy.wait_for_reader {
        match readers.shows(pod, slot.partition(), alarm) {
            None => return Health::ReadingUnknown,
            Some(false) => return Health::NotReading,
            Some(true) => {}
        }
    }
    // Kubernetes rounds the time down to a second.
    let wait = strategy.min_ready + SignedDuration::from_secs(1);
    if strategy.min_ready.is_zero() || alarm.has_passed(ready_since, wait) {
        Health::Available
    } else {
        Health::Young
    }
}
