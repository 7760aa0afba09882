//! Whether the deadline runs.

use super::{
    group::{self, GroupMembership},
    state::{DeadlineEffect, Facts, State},
};
use crate::consumer::{checkpoint::Timer, input::end_of_grace, slot::Slot};

pub(super) fn next(facts: &Facts, state: &State, timer: Timer) -> Timer {
    let Facts { cx, observed, record, .. } = *facts;
    let slots = &observed.layout.slots;
    // A rollback that could not finish tries afresh once its pods are back.
    let timer =
        if facts.is_stranded() && slots.iter().all(Slot::is_available) { Timer::Stopped } else { timer };
    let grace_ends = end_of_grace(slots.iter().filter_map(|slot| slot.pod), cx.now());
    if let (Some(end), true) = (grace_ends, record.is_open()) {
        cx.clock.wake_at(end);
    }
    let effect = match state.deadline() {
        // A former group waits for this deadline, so it must keep running.
        _ if group::holds_former_turn(&GroupMembership::of(cx.snapshot)) => DeadlineEffect::Run,
        // Neither a broker that cannot tell nor an old pod that is slow to stop says anything against the new spec.
        DeadlineEffect::Run if record.is_open() && (facts.is_blind() || grace_ends.is_some()) => {
            DeadlineEffect::Pause
        }
        effect => effect,
    };
    match effect {
        DeadlineEffect::Run if timer == Timer::Stopped && !record.is_open() => Timer::Stopped,
        DeadlineEffect::Run => timer.running(cx.now()),
        DeadlineEffect::Pause => timer.paused(cx.now()),
        DeadlineEffect::Stop => Timer::Stopped,
    }
}
