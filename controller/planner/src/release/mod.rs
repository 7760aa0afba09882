//! A release: the move of every slot to the newest spec.
//!
//! [`record`] is what status stores of it, and [`phase`] what it is doing now. [`rollout`] chooses the slots to
//! move within the limits, [`group`] takes turns with other consumers, and [`last_good`] keeps the way back.

pub(crate) mod group;
pub(crate) mod last_good;
pub mod phase;
pub(crate) mod record;
pub(crate) mod rollout;

use group::{Need, Seat, Turn};
use jiff::Timestamp;
use phase::Phase;
use record::Record;
use weir_shared::{
    consumer::{PodTemplate, Strategy, UpdateProgress},
    naming::pod_name,
};

use crate::{
    objects::Queue,
    plan::StartCause,
    requeue::Requeue,
    slots::slot::{Layout, Slot},
};

const MAX_NAMED_PODS: usize = 10;

pub(crate) struct Release {
    record: Record,
    pub phase: Phase,
    /// Whether it has gained no available pod for `progressDeadlineSeconds`. It carries on all the same.
    pub is_overdue: bool,
}

/// Brings the record up to date and finds the phase. Also gives the update groups' queues that must be written.
pub(crate) fn advance(
    mut record: Record,
    strategy: &Strategy,
    layout: &Layout,
    seat: &Seat,
    is_saved: bool,
    now: Timestamp,
) -> (Release, Vec<Queue>, Requeue) {
    let (slots, has_surplus) = (&layout.slots, !layout.surplus.is_empty());
    record.review(strategy, slots, is_saved, now);

    let has_pods_in_flight = slots.iter().any(|slot| !slot.is_available() && !slot.is_outdated());
    let landing_ends = record.deadline(strategy).filter(|deadline| has_pods_in_flight && now < *deadline);
    let need = Need {
        joins: record.is_open() && slots.iter().any(|slot| slot.is_ready() && !slot.is_current()),
        stays: record.is_open(),
        keeps_turn: landing_ends.is_some(),
        keeps_former_turn: landing_ends.is_some(),
    };
    let (turn, queues) = group::take_turn(seat, need);
    // The turn gates only the stopping of Ready pods.
    let turn = if need.joins { turn } else { Turn::Ours };
    let phase = Phase::of(record.is_open(), has_surplus, turn);

    match phase {
        // A former group waits for this deadline, so it must keep running.
        _ if group::holds_former_turn(seat) => record.run_deadline(now),
        Phase::Queued(_) | Phase::ScalingIn { queued: Some(_) } => record.stop_deadline(),
        Phase::ScalingIn { queued: None } => record.pause_deadline(now),
        Phase::Complete | Phase::ClaimingTurn | Phase::Rolling => record.run_deadline(now),
    }
    let deadline = record.deadline(strategy).filter(|_| record.is_open());
    let is_overdue = record.is_overdue(strategy, now);
    let moments = landing_ends.into_iter().chain(deadline);
    let requeue = Requeue::earliest(moments.map(|moment| Requeue::if_ahead(moment, now)));
    (Release { record, phase, is_overdue }, queues, requeue)
}

impl Release {
    pub fn is_open(&self) -> bool {
        self.phase != Phase::Complete
    }

    pub fn has_moved(&self, slot: &Slot) -> bool {
        self.record.moved().contains(&slot.number)
    }

    pub fn record_moves(&mut self, slots: &[&Slot]) {
        self.record.add_moves(slots.iter().map(|slot| slot.number));
    }

    /// What an empty slot starts on. One that the release did not empty goes back to the last good spec.
    pub fn template_for<'s, 'a>(&self, slot: &'s Slot<'a>) -> (&'s PodTemplate<'a>, StartCause) {
        match &slot.last_good {
            _ if !self.is_open() => (&slot.wanted, StartCause::Empty),
            _ if self.has_moved(slot) => (&slot.wanted, StartCause::Moved),
            Some(last_good) => (last_good, StartCause::AwaitsRelease),
            None => (&slot.wanted, StartCause::Empty),
        }
    }

    /// The release as status shows it.
    pub fn progress(&self, consumer: &str, slots: &[Slot]) -> UpdateProgress {
        let in_flight =
            slots.iter().filter(|slot| self.is_open() && self.has_moved(slot) && !slot.is_proven());
        let names = in_flight.map(|slot| pod_name(consumer, slot.number));
        UpdateProgress { currently_updating: names.take(MAX_NAMED_PODS).collect(), ..self.record.stored() }
    }
}
