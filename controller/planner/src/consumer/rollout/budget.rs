//! `maxUnavailable`. Moves, renewals and restarts are all counted here.

use weir_shared::consumer::Strategy;

use crate::consumer::slot::{Health, Slot};

pub(crate) struct Budget {
    limit: usize,
    unavailable: usize,
    /// Those of them that have no Ready pod.
    down: usize,
    /// The slots that a rollout has reached, and that have yet to become available.
    unproven: usize,
}

impl Budget {
    /// Of the slots that are unavailable, only those count that `is_charged` names.
    pub(crate) fn counting(strategy: &Strategy, slots: &[Slot], is_charged: impl Fn(&Slot) -> bool) -> Self {
        let charged = || slots.iter().filter(|slot| !slot.is_available() && is_charged(slot));
        Self {
            limit: strategy.limit(slots.len()),
            unavailable: charged().count(),
            down: charged().filter(|slot| slot.health == Health::Down).count(),
            unproven: 0,
        }
    }

    /// Whether a pod of this health may be stopped.
    pub(crate) fn can_spare(&self, health: Health) -> bool {
        match health {
            Health::Down => true,
            // It already counts as unavailable, so that count would keep a fix from ever reaching it.
            _ if health.is_idle() => self.down < self.limit,
            _ => self.unavailable < self.limit,
        }
    }

    pub(crate) fn spend(&mut self, health: Health) {
        self.unavailable += usize::from(health == Health::Available);
        self.down += usize::from(health != Health::Down);
    }

    /// Whether one more slot may get a spec that has not proved itself.
    pub(super) fn can_try_another(&self) -> bool {
        self.unproven < self.limit
    }

    pub(super) fn add_unproven(&mut self, slots: usize) {
        self.unproven += slots;
    }
}
