//! The events that go with a change of status.

use weir_shared::{
    condition::{
        self, Condition,
        ConditionStatus::{self, False, True},
        ConditionType::{self, Advancing, BacklogAtRisk, Consuming, Ready, Reconciling, Stalled},
        transitions,
    },
    consumer::SuperStreamConsumerStatus,
    event::Event,
    reason::Reason,
};

use super::remarks;

pub(crate) fn between(old: &SuperStreamConsumerStatus, new: &SuperStreamConsumerStatus) -> Vec<Event> {
    let is_settled = condition::find(&new.conditions, Reconciling).is_none();
    let is_stalled = condition::is_true(&new.conditions, Stalled);
    let event = |condition: &Condition| {
        let is_warning = match (
            ConditionType::of(condition)?,
            ConditionStatus::of(condition),
            Reason::of(condition)?,
        ) {
            // The passage has an event of its own.
            (BacklogAtRisk, _, Reason::OrderNotKept) => return None,
            (Stalled | BacklogAtRisk, ..) | (Advancing, False, _) => true,
            (Advancing, _, Reason::NameMismatch) => true,
            (
                Ready,
                _,
                Reason::SuperStreamNotFound
                | Reason::ReferenceNotAllowed
                | Reason::NameNotAllowed
                | Reason::NameShared,
            ) if !is_stalled => true,
            // Readers are expected to be missing while pods come and go.
            (Consuming, False, _) if is_settled => true,
            (Ready, True, _)
            | (Reconciling, _, Reason::WaitingForUpdateGroup | Reason::CanaryHolding | Reason::Paused) => {
                false
            }
            _ => return None,
        };
        Event::of(condition, is_warning)
    };
    let of_conditions = transitions(&old.conditions, &new.conditions).filter_map(event);
    let unreadable = new
        .restart_on
        .iter()
        .filter(|source| !old.restart_on.contains(source))
        .filter_map(remarks::unreadable);
    let unreadable = unreadable.map(|message| Event::warning(Reason::RestartOnUnreadable, message));
    [update_started(old, new), promoted(old, new)]
        .into_iter()
        .flatten()
        .chain(of_conditions)
        .chain(unreadable)
        .collect()
}

fn promoted(old: &SuperStreamConsumerStatus, new: &SuperStreamConsumerStatus) -> Option<Event> {
    let (before, after) = (old.update_progress.as_ref()?, new.update_progress.as_ref()?);
    (after.promoted_at.is_some() && before.promoted_at != after.promoted_at).then(|| {
        Event::normal(Reason::Promoted, format!("release {} goes on past its canary", after.release))
    })
}

/// A consumer's first pods are no update.
fn update_started(old: &SuperStreamConsumerStatus, new: &SuperStreamConsumerStatus) -> Option<Event> {
    let (before, after) = (old.update_progress.as_ref()?, new.update_progress.as_ref()?);
    let was_under_way = before.update_ended_at.is_none() && before.release == after.release;
    if was_under_way || after.update_ended_at.is_some() {
        return None;
    }
    Some(Event::normal(Reason::UpdateStarted, format!("release {} has begun", after.release)))
}
