//! While a release waits, the pods that it has not reached must still follow growth and `restartOn`.
//!
//! Such a pod is stopped with no record, so its slot is filled as after an eviction: on the last good spec.

use jiff::Timestamp;
use weir_shared::consumer::Strategy;

use super::{Release, phase::Phase, trial::Probation};
use crate::{progress::health::Health, requeue::Requeue, slots::slot::Slot};

pub(crate) fn choose<'s, 'a>(
    slots: &'s [Slot<'a>],
    strategy: &Strategy,
    release: &Release,
    now: Timestamp,
) -> (Vec<&'s Slot<'a>>, Requeue) {
    let mut due = Vec::from_iter(slots.iter().filter(|slot| is_due(slot, release)));
    let Some(may_stop_ready_pods) = release.phase.may_stop_ready_pods().filter(|_| !due.is_empty()) else {
        return (Vec::new(), Requeue::Never);
    };
    // New contents can be as bad as a new image.
    let renewed = || slots.iter().filter(|slot| slot.is_on_last_good()).filter_map(|slot| slot.pod);
    let probation = Probation::of(renewed(), strategy);
    let settles_at = renewed().filter_map(|pod| probation.ends_at(pod)).max().filter(|moment| now < *moment);
    let may_stop_ready_pods = may_stop_ready_pods && settles_at.is_none();

    // A Ready pod of the release may stay unproven for ever, so it is not waited for.
    let is_on_trial = |slot: &Slot| slot.is_ready() && release.has_moved(slot);
    let is_missing = |slot: &&Slot| !slot.is_available() && !is_on_trial(slot);
    let (limit, mut missing) = (strategy.limit(slots.len()), slots.iter().filter(is_missing).count());
    let mut down = slots.iter().filter(|slot| slot.health == Health::Down).count();
    due.sort_by_key(|slot| slot.is_available());
    due.retain(|slot| {
        let can_be_spared = match slot.health {
            Health::Down => true,
            Health::Available => may_stop_ready_pods && missing < limit,
            health => health.is_idle() && may_stop_ready_pods && down < limit,
        };
        down += usize::from(can_be_spared && slot.health != Health::Down);
        missing += usize::from(can_be_spared && slot.is_available());
        can_be_spared
    });
    (due, settles_at.map_or(Requeue::Never, Requeue::At))
}

fn is_due(slot: &Slot, release: &Release) -> bool {
    let waits = release.is_overdue || matches!(release.phase, Phase::Paused | Phase::CanaryHolding);
    let needs_renewal = waits && slot.is_stale() && slot.can_return();
    (needs_renewal || release.gate.is_obstructed_by(slot)) && !release.has_moved(slot)
}
