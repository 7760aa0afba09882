//! The conditions that say whether a consumer is whole.

use weir_shared::condition::{
    ConditionType::{Ready, Reconciling, Suspended},
    Conditions, Verdict, Why,
};

use crate::consumer::input::Snapshot;

pub(super) struct Readiness {
    pub ready: Verdict,
    pub reconciling: Option<Why>,
    /// It takes the place of those two.
    pub stalled: Option<Why>,
    pub suspended: Option<Why>,
}

impl Readiness {
    pub(super) fn of(ready: Verdict) -> Self {
        Self { ready, reconciling: None, stalled: None, suspended: None }
    }

    /// What keeps the controller itself from its work comes before any other stall.
    pub(super) fn add_to(self, conditions: &mut Conditions, snapshot: &Snapshot) {
        match snapshot.obstacle.clone().or(self.stalled) {
            Some(stalled) => conditions.stall(stalled),
            None => {
                conditions.set(Ready, self.ready);
                conditions.raise(Reconciling, self.reconciling);
            }
        }
        conditions.raise(Suspended, self.suspended);
    }
}

pub(super) fn next(snapshot: &Snapshot) -> Conditions<'_> {
    Conditions::after(&snapshot.status.conditions, snapshot.generation, snapshot.now)
}
