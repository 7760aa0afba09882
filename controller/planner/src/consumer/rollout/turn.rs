//! What a rollout needs of its update group.

use jiff::Timestamp;

use super::{
    gate::Admission,
    group::{self, GroupMembership, Need, Turn},
    state::Facts,
};
use crate::consumer::{checkpoint::Timer, input::Queue, slot::Slot};

/// The turn as far as it concerns the rollout, and the queues to write.
pub(super) fn take(facts: &Facts, timer: Timer) -> (Turn, Vec<Queue>) {
    let Facts { cx, observed, record, gate, .. } = *facts;
    let slots = &observed.layout.slots;
    let is_active = record.is_open() && !facts.is_held();
    let has_unavailable = !slots.iter().all(Slot::is_available);
    // A rollback that cannot finish lets the others go first.
    let gives_up = facts.is_stranded() && has_unavailable;
    // A rollout that has not begun, and cannot, should not hold up its group.
    let is_parked = gate.is_paused || gate.lacks_canary();
    let has_begun = has_unavailable || !record.moved.is_empty();

    // The turn gates only the stopping of Ready pods.
    let may_stop = |slot: &Slot| {
        !is_parked || slot.is_stale() || gate.admits(slot) != Admission::Barred || gate.is_obstructed_by(slot)
    };
    let needs_turn =
        is_active && slots.iter().any(|slot| slot.is_ready() && !slot.is_current() && may_stop(slot));

    let length = cx.consumer.strategy.deadline;
    let has_pods_in_flight = slots.iter().any(|slot| !slot.is_available() && !slot.is_outdated());
    let is_landing = |end: Option<Timestamp>| has_pods_in_flight && end.is_some_and(|end| cx.now() < end);
    let keeps_former_turn = is_landing(timer.ends_at_if_resumed(length, cx.now()));
    let need = Need {
        joins: needs_turn && !gives_up,
        stays: (is_active || observed.holds.are_brief()) && !gives_up && (!is_parked || has_begun),
        // OnDelete may end a rollout while its deadline is paused for a stop. The deadline then runs again.
        keeps_turn: if record.is_open() { is_landing(timer.ends_at(length)) } else { keeps_former_turn },
        keeps_former_turn,
    };
    let (turn, queues) = group::take_turn(&GroupMembership::of(cx.snapshot), need);
    let turn = match needs_turn {
        true if gives_up && cx.snapshot.membership.group.is_some() => Turn::Changing,
        true => turn,
        false => Turn::Ours,
    };
    (turn, queues)
}
