//! How far a rollout has come: which moves stand, whether it has gained a pod, and whether it is promoted or has ended.

use weir_shared::condition::whole_seconds;

use super::gate::Gate;
use crate::consumer::{
    checkpoint::{Deadline, Record, Timer},
    context::Context,
    desired::Desired,
    observe::{
        Observed,
        layout::{Layout, Reach},
    },
    writes::StopCause,
};

pub(super) struct Progress {
    pub record: Record,
    pub deadline: Deadline,
    pub gate: Gate,
}

pub(super) fn review(cx: &Context, desired: &Desired, observed: &Observed) -> Progress {
    let (layout, now) = (&observed.layout, whole_seconds(cx.now()));
    let rolls = cx.consumer.strategy.rolls();
    let is_guarded = cx.consumer.is_guarded() && desired.last_good.is_some();
    let has_begun = desired.record.is_open() && desired.deadline.most_available.is_some();
    let mut record =
        Record { progress_check: observed.proof.check.clone(), ..standing_moves(&desired.record, layout) };
    let mut deadline = desired.deadline;

    // After OnDelete. The pods that reached the new spec meanwhile have proved nothing yet.
    if rolls && !record.is_open() && layout.slots.iter().any(|slot| slot.needs_rollout(is_guarded)) {
        record
            .moved
            .extend(layout.slots.iter().filter(|slot| slot.has_left_last_good()).map(|slot| slot.number));
        record.started_at = Some(now);
        record.ended_at = None;
        deadline.most_available = None;
    }

    // A rolling one ends only once its spec is saved as the last good one, or if it has never had a slot and no guard.
    let has_nothing_to_try = !is_guarded && !has_begun && layout.slots.is_empty() && layout.held.is_empty();
    let is_whole = layout.is_all_proven() && (desired.is_saved() || has_nothing_to_try || !rolls);
    let proven =
        layout.slots.iter().filter(|slot| slot.is_proven()).count() + record.proven_before_hold.len();
    let proven = i32::try_from(proven).unwrap_or(i32::MAX);
    if is_whole {
        record.moved.clear();
        record.proven_before_hold.clear();
        deadline = Deadline::default();
    } else if record.is_open() && deadline.most_available.is_none_or(|most| most < proven) {
        deadline = Deadline { most_available: Some(proven), timer: Timer::Running { since: now } };
    }
    if record.is_open() && (is_whole || !rolls) {
        record.ended_at = Some(now);
        record.is_all_at_once = false;
    }

    let gate = Gate::review(cx, &record, layout);
    record.canary_available_since = gate.canary.as_ref().and_then(|canary| canary.available_since);
    if gate.is_promoted_now {
        record.promoted_at = Some(now);
        deadline.timer = Timer::Stopped;
    }
    Progress { record, deadline, gate }
}

fn standing_moves(record: &Record, layout: &Layout) -> Record {
    let standing = layout.slots.iter().filter(|slot| slot.is_moved(&record.moved)).map(|slot| slot.number);
    // A surplus pod gets its slot back if the consumer is scaled out again before it is stopped.
    let surplus = layout.surplus.iter().filter(|stop| stop.cause == StopCause::Surplus);
    let leaving = surplus.map(|stop| stop.pod.number).filter(|number| record.moved.contains(number));
    let held = |reach| {
        layout
            .held
            .iter()
            .filter(move |held| record.is_open() && held.reach == reach)
            .map(|held| held.slot.number)
    };
    Record {
        moved: standing.chain(leaving).chain(held(Reach::Proven)).chain(held(Reach::Unproven)).collect(),
        proven_before_hold: held(Reach::Proven).collect(),
        ..record.clone()
    }
}
