//! The events that go with a change of status.

use weir_shared::{
    condition::{
        self, ADVANCING, BACKLOG_AT_RISK, CONSUMING, Condition, READY, RECONCILING, STALLED, transitions,
    },
    consumer::SuperStreamConsumerStatus,
    event::Event,
    reason::Reason,
};

use super::remarks;

pub(crate) fn between(old: &SuperStreamConsumerStatus, new: &SuperStreamConsumerStatus) -> Vec<Event> {
    let is_settled = condition::find(&new.conditions, RECONCILING).is_none();
    let is_stalled = condition::is_true(&new.conditions, STALLED);
    let event = |condition: &Condition| {
        let is_warning = match (condition.type_.as_str(), condition.status.as_str(), Reason::of(condition)?) {
            // The passage has an event of its own.
            (BACKLOG_AT_RISK, _, Reason::OrderNotKept) => return None,
            (STALLED | BACKLOG_AT_RISK, ..) | (ADVANCING, "False", _) => true,
            (ADVANCING, _, Reason::NameMismatch) => true,
            (
                READY,
                _,
                Reason::SuperStreamNotFound
                | Reason::ReferenceNotAllowed
                | Reason::NameNotAllowed
                | Reason::NameShared,
            ) if !is_stalled => true,
            // Readers are expected to be missing while pods come and go.
            (CONSUMING, "False", _) if is_settled => true,
            (READY, "True", _)
            | (RECONCILING, _, Reason::WaitingForUpdateGroup | Reason::CanaryHolding | Reason::Paused) => {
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
