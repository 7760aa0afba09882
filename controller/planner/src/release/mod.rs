//! A release: the move of every slot to the newest spec.
//!
//! [`record`] is what status stores of it, and [`phase`] what it is doing now. [`trial`] judges its pods, and [`gate`]
//! holds it at a pause or a canary. [`rollout`] chooses the slots to move within the limits, [`group`] takes turns with
//! other consumers, and [`last_good`] keeps the way back.

pub(crate) mod contents;
pub(crate) mod gate;
pub(crate) mod group;
pub(crate) mod hurry;
pub(crate) mod last_good;
pub mod phase;
pub(crate) mod progress_check;
pub(crate) mod record;
pub(crate) mod renewal;
pub(crate) mod rollout;
pub(crate) mod trial;

use gate::{Admission, Gate};
use group::{Need, Seat, Turn};
use jiff::Timestamp;
use phase::Phase;
use record::Record;
use weir_shared::{
    consumer::{Consumer, PodTemplate, Rollback, UpdateProgress},
    naming::pod_name,
};

use crate::{
    objects::{Queue, end_of_grace},
    plan::StartCause,
    requeue::Requeue,
    slots::slot::{Layout, Slot},
};

const MAX_NAMED_PODS: usize = 10;

pub(crate) struct Release {
    record: Record,
    pub phase: Phase,
    pub gate: Gate,
    /// Whether it has gained no available pod for `progressDeadlineSeconds`. It carries on all the same.
    pub is_overdue: bool,
    /// Whether it must be rolled back now.
    pub has_failed: bool,
    /// How many held slots count against its limit.
    pub unproven_in_hold: usize,
    pub waits_for_progress: bool,
}

pub(crate) struct Inputs<'a> {
    pub consumer: &'a Consumer,
    pub layout: &'a Layout<'a>,
    pub seat: Seat<'a>,
    /// The release that the consumer's annotation promotes.
    pub promote: Option<&'a str>,
    pub has_last_good: bool,
    pub waits_for_progress: bool,
    /// Whether the slots are laid out on the last good spec.
    pub is_saved: bool,
    pub now: Timestamp,
}

impl Inputs<'_> {
    /// Brings the record up to date and finds the phase. Also gives the update groups' queues that must be written.
    pub(crate) fn advance(&self, mut record: Record) -> (Release, Vec<Queue>, Requeue) {
        let Self { consumer, layout, is_saved, waits_for_progress, now, .. } = *self;
        let (strategy, slots) = (&consumer.strategy, &layout.slots);
        record.review(strategy, layout, is_saved, consumer.is_guarded() && self.has_last_good, now);
        let gate = Gate::review(&mut record, consumer, layout, self.promote, now);
        let has_no_slot = slots.is_empty() && layout.surplus.is_empty();
        let is_all_proven = slots.iter().all(Slot::is_proven);
        let is_held = layout.is_frozen || has_no_slot || (layout.awaits_held() && is_all_proven);

        let (turn, queues) = self.take_turn(&mut record, &gate, is_held);
        let phase = Phase::of(record.is_open(), is_held, !layout.surplus.is_empty(), turn, gate.phase());

        let is_blind = (waits_for_progress || strategy.rolls_back) && self.is_blind(&record);
        // An old pod that is slow to stop says nothing against the new spec.
        let grace_ends = end_of_grace(slots.iter().filter_map(|slot| slot.pod), now);
        match phase {
            // A former group waits for this deadline, so it must keep running.
            _ if group::holds_former_turn(&self.seat) => record.run_deadline(now),
            Phase::Queued(_) | Phase::ScalingIn { queued: Some(_) } => record.stop_deadline(),
            Phase::Held | Phase::ScalingIn { queued: None } | Phase::Paused | Phase::CanaryHolding => {
                record.pause_deadline(now)
            }
            Phase::ClaimingTurn | Phase::Rolling if is_blind || grace_ends.is_some() => {
                record.pause_deadline(now)
            }
            Phase::Complete | Phase::ClaimingTurn | Phase::Rolling => record.run_deadline(now),
        }
        // A release that has ended keeps its turn until then, for the pods that it has in flight.
        let deadline =
            record.deadline(strategy).filter(|_| record.is_open() || !self.seat.membership.queues.is_empty());
        let is_overdue = record.is_overdue(strategy, now);
        let has_way_back = strategy.rolls_back && self.has_last_good && !is_saved;
        let has_failed = is_overdue && has_way_back && phase == Phase::Rolling && !is_blind && !is_all_proven;

        let canary_ends = gate.canary.as_ref().and_then(|it| it.ends_at);
        let moments = [grace_ends.filter(|_| record.is_open()), deadline, canary_ends].into_iter().flatten();
        let requeue = Requeue::earliest(moments.map(|moment| Requeue::if_ahead(moment, now)));
        let unproven_in_hold = layout.unproven_in_hold().count();
        let release =
            Release { record, phase, gate, is_overdue, has_failed, unproven_in_hold, waits_for_progress };
        (release, queues, requeue)
    }

    /// Whether the broker cannot tell how some pod does, and no pod of the release is known to do badly.
    fn is_blind(&self, record: &Record) -> bool {
        let mut slots = self.layout.slots.iter();
        let does_badly = |slot: &Slot| {
            record.moved().contains(&slot.number) && !slot.is_available() && !slot.health.is_unknown()
        };
        slots.clone().any(|slot| slot.health.is_unknown()) && !slots.any(does_badly)
    }

    fn take_turn(&self, record: &mut Record, gate: &Gate, is_held: bool) -> (Turn, Vec<Queue>) {
        let (slots, strategy) = (&self.layout.slots, &self.consumer.strategy);
        let has_pods_in_flight = slots.iter().any(|slot| !slot.is_available() && !slot.is_outdated());
        let is_landing = |deadline: Option<Timestamp>| has_pods_in_flight && Some(self.now) < deadline;
        let keeps_former_turn = is_landing(record.deadline_if_resumed(strategy, self.now));
        // OnDelete may end a release while its deadline rests for a stop. The deadline then runs again.
        let keeps_turn =
            if record.is_open() { is_landing(record.deadline(strategy)) } else { keeps_former_turn };
        let (is_active, has_unavailable) =
            (record.is_open() && !is_held, !slots.iter().all(Slot::is_available));
        // A rollback that cannot finish gives the turn up, and tries afresh once its pods are back.
        let is_stranded = record.rollback().is_some() && record.is_overdue(strategy, self.now);
        if is_stranded && !has_unavailable {
            record.stop_deadline();
        }
        let gives_up = is_stranded && has_unavailable;
        // A release that has not begun, and cannot, should not hold up its group.
        let is_parked = gate.is_paused || gate.lacks_canary();
        let may_stop = |slot: &Slot| {
            !is_parked
                || slot.is_stale()
                || gate.admits(slot) != Admission::Barred
                || gate.is_obstructed_by(slot)
        };
        let needs_turn =
            is_active && slots.iter().any(|slot| slot.is_ready() && !slot.is_current() && may_stop(slot));
        let is_active = is_active || (record.is_open() && self.layout.is_hold_brief);
        let need = Need {
            joins: needs_turn && !gives_up,
            stays: is_active && !gives_up && (!is_parked || has_unavailable || !record.moved().is_empty()),
            keeps_turn,
            keeps_former_turn,
        };
        let (turn, queues) = group::take_turn(&self.seat, need);
        // The turn gates only the stopping of Ready pods.
        let turn = match needs_turn {
            true if gives_up && self.seat.membership.group.is_some() => Turn::Changing,
            true => turn,
            false => Turn::Ours,
        };
        (turn, queues)
    }
}

impl Release {
    pub(crate) fn is_open(&self) -> bool {
        self.phase != Phase::Complete
    }

    pub(crate) fn has_moved(&self, slot: &Slot) -> bool {
        self.record.moved().contains(&slot.number)
    }

    /// The deadline pauses in the same write, in case no controller sees their pods terminate.
    pub(crate) fn record_moves(&mut self, slots: &[&Slot], now: Timestamp) {
        if slots.iter().any(|slot| slot.live_pod().is_some()) {
            self.record.pause_deadline(now);
        }
        self.record.add_moves(slots.iter().map(|slot| slot.number));
    }

    pub(crate) fn id(&self) -> &str {
        self.record.id()
    }

    pub(crate) fn rollback(&self) -> Option<&Rollback> {
        self.record.rollback()
    }

    /// No slot returns until a later pass has read this back.
    pub(crate) fn roll_back(&mut self, cause: String, now: Timestamp) {
        self.record.roll_back(cause, now);
    }

    /// What an empty slot starts on. One that the release did not empty goes back to the last good spec.
    pub(crate) fn template_for<'s, 'a>(&self, slot: &'s Slot<'a>) -> (&'s PodTemplate<'a>, StartCause) {
        match &slot.last_good {
            _ if !self.is_open() => (&slot.wanted, StartCause::Empty),
            _ if self.has_moved(slot) => (&slot.wanted, StartCause::Moved),
            Some(last_good) => (last_good, StartCause::AwaitsRelease),
            None => (&slot.wanted, StartCause::Empty),
        }
    }

    /// The release as status shows it.
    pub(crate) fn progress(&self, consumer: &str, slots: &[Slot]) -> UpdateProgress {
        let in_flight =
            slots.iter().filter(|slot| self.is_open() && self.has_moved(slot) && !slot.is_proven());
        let names = in_flight.map(|slot| pod_name(consumer, slot.number));
        UpdateProgress {
            currently_updating: names.take(MAX_NAMED_PODS).collect(),
            turn_holder: self.phase.queue_position().map(|position| position.holder.clone()),
            ..self.record.stored()
        }
    }
}
