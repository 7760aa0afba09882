//! Whether a slot counts as available. The first check that a Ready pod fails gives its health.

use jiff::SignedDuration;

use super::{
    evidence::Evidence,
    readers::{Readers, Subscribed},
    trial::Trial,
};
use crate::{
    consumer::{
        checkpoint::Record,
        context::Context,
        input::Pod,
        slot::{Health, Slot},
    },
    driver::after,
};

pub(super) fn judge<'a>(
    cx: &Context,
    record: &Record,
    slots: Vec<Slot<'a, ()>>,
    readers: &Readers,
    evidence: Option<&Evidence>,
) -> Vec<Slot<'a>> {
    let trial = Trial::of(cx, record, &slots, readers, evidence);
    let health_of = |slot: &Slot<()>| {
        let Some(pod) = slot.pod.filter(|pod| pod.is_ready()) else { return Health::Down };
        // The broker takes up to five seconds to show a new connection's address, and a stored offset shows as much.
        let is_known_to_read = trial.as_ref().is_some_and(|trial| trial.has_moved_offset(slot, pod));
        let unread = if is_known_to_read { None } else { lack_of_reader(cx, readers, pod) };
        unread
            .or_else(|| youth(cx, pod))
            .or_else(|| trial.as_ref()?.objection(slot, pod))
            .unwrap_or(Health::Available)
    };
    let judged = |slot: Slot<'a, ()>| {
        let health = health_of(&slot);
        slot.judged(health)
    };
    slots.into_iter().map(judged).collect()
}

/// `waitForReader`.
fn lack_of_reader(cx: &Context, readers: &Readers, pod: &Pod) -> Option<Health> {
    if !cx.consumer.strategy.wait_for_reader {
        return None;
    }
    match readers.subscribed(pod, cx.assigner.partitions_of(pod.number)) {
        Subscribed::Unknown => Some(Health::ReadingUnknown),
        Subscribed::No => Some(Health::NotReading),
        Subscribed::IfStillThere(moment) if cx.clock.is_before(moment) => Some(Health::NotReading),
        Subscribed::IfStillThere(_) | Subscribed::Yes => None,
    }
}

/// `minReadySeconds`.
fn youth(cx: &Context, pod: &Pod) -> Option<Health> {
    let min_ready = cx.consumer.strategy.min_ready;
    // Kubernetes rounds the time down to a second.
    let available_at = after(pod.ready_since?, min_ready + SignedDuration::from_secs(1));
    (!min_ready.is_zero() && cx.clock.is_before(available_at)).then_some(Health::Young)
}
