//! Puts a rollout into words.

use weir_shared::{
    condition::{ConditionStatus, Why},
    consumer::{Canary, CanaryPods},
    fault::{counted, shorten, some_of, word},
    naming::pod_name,
    reason::Reason,
    text::printable,
};

use super::{advancing::Progress, consuming, pods::trouble, stages::Stages};
use crate::consumer::{
    input::Refusal,
    letters::Waiting,
    observe::holds::Hold,
    rollout::{gate::Admission, group::QueuePosition, state::State},
    slot::{Health, Slot},
};

const MAX_CAUSE_CHARS: usize = 700;

/// A rollout that has no older spec to replace, such as the first, is only scaling.
pub(super) fn is_updating(stages: &Stages) -> bool {
    let replaces =
        |slot: &Slot| stages.rollout.has_moved(slot) || slot.is_outdated() || slot.last_good.is_some();
    stages.rollout.is_open() && stages.slots().any(replaces)
}

/// The reason and the message of each state.
pub(super) fn reconciling(stages: &Stages, progress: &Progress) -> Option<Why> {
    let Stages { cx, observed, rollout, .. } = *stages;
    let name = cx.name();
    let has_suspended_trial =
        || observed.layout.unproven_in_hold().any(|held| held.hold == Hold::SuspendedKey);
    let (reason, state) = match &rollout.state {
        State::Queued(position) | State::ScalingIn { queued: Some(position) } => {
            return Some(queued(position));
        }
        State::Suspended | State::Complete => return None,
        _ if !is_updating(stages) => return None,
        State::Paused => (Reason::Paused, format!("it is paused until `kubectl weir rollout resume {name}`")),
        State::CanaryHolding => (Reason::CanaryHolding, canary(stages)),
        State::Held if has_suspended_trial() => (Reason::Suspended, unavailable(stages, progress)),
        State::Held
        | State::ScalingIn { queued: None }
        | State::ClaimingTurn
        | State::Failed
        | State::Rolling => (Reason::Updating, unavailable(stages, progress)),
    };
    let updated = stages.slots().filter(|slot| slot.is_current()).count();
    let count = format!("{updated} of {} pods are updated{}", stages.slots().len(), letters(stages));
    Some(Why::new(reason, if state.is_empty() { count } else { format!("{count}: {state}") }))
}

fn letters(Stages { cx, rollout, .. }: &Stages) -> String {
    let count =
        Waiting::in_release(cx.snapshot, cx.checkpoint, &rollout.record).and_then(|it| it.try_into().ok());
    count
        .map(|count| format!(", with {} written since it began", counted(count, "dead letter")))
        .unwrap_or_default()
}

fn queued(QueuePosition { group, holder, ahead }: &QueuePosition) -> Why {
    let (group, ahead) = (word(group), counted(*ahead, "consumer"));
    let message = format!("{holder} holds the turn of update group {group}, with {ahead} ahead of this one");
    Why::new(Reason::WaitingForUpdateGroup, message)
}

fn canary(stages: &Stages) -> String {
    let name = stages.cx.name();
    let Some(canary) = stages.rollout.gate.canary.as_ref().filter(|canary| canary.is_holding) else {
        return no_canary(stages.cx.consumer.canary.as_ref());
    };
    let pods = some_of(canary.numbers.iter().map(|number| pod_name(name, *number)));
    let timer = canary.ends_at.map(|moment| format!("{moment:.0}, or ")).unwrap_or_default();
    format!("the canary {pods} is available, and holds until {timer}`kubectl weir rollout promote {name}`")
}

fn no_canary(canary: Option<&Canary>) -> String {
    match canary.map(|canary| &canary.pods) {
        Some(CanaryPods::Keys(keys)) => format!(
            "no pod is moved, as the canary {} has none: correct canary.routingKeys, or resume that key",
            some_of(keys.iter().map(|key| word(key)))
        ),
        _ => "no pod is moved until the canary's partition is resumed".to_owned(),
    }
}

pub(super) fn stalled(stages: &Stages, progress: &Progress) -> Option<Why> {
    let Stages { cx, rollout, .. } = *stages;
    let cause = match rollout.state {
        State::Failed => Some(failure(stages)),
        _ => rollout.record.rollback.as_ref().map(|rollback| rollback.cause.clone()),
    };
    if let Some(cause) = cause {
        let state = if rollout.is_open() { "the pods are returning to" } else { "every pod is back on" };
        let message = format!("{state} the last good spec; apply a fix or revert it. {cause}");
        return Some(Why::new(Reason::RolledBack, message));
    }
    if !rollout.is_overdue || matches!(rollout.state, State::Held | State::CanaryHolding) {
        return None;
    }
    let remedy = match is_canary_blocked(stages) {
        true => format!(
            "pods outside its canary use up maxUnavailable, so mend them, or let it reach them with `kubectl weir rollout promote {}`",
            cx.name()
        ),
        false => "apply a fix or revert it".to_owned(),
    };
    let seconds = cx.consumer.strategy.deadline.as_secs();
    let message = format!(
        "the release has made no progress for {seconds} s{}; {remedy}: {}",
        letters(stages),
        unavailable(stages, progress)
    );
    Some(Why::new(Reason::ProgressDeadlineExceeded, message))
}

/// Whether the only trouble is with pods that the canary keeps the rollout from, so the newest spec may well be the fix.
fn is_canary_blocked(stages: &Stages) -> bool {
    let gate = &stages.rollout.gate;
    let mut unavailable = stages.slots().filter(|slot| !slot.is_available()).peekable();
    !gate.is_paused
        && stages.replacements.rejection.is_none()
        && unavailable.peek().is_some()
        && unavailable.all(|slot| gate.admits(slot) == Admission::Barred)
}

/// What a rollback is recorded with, as the pods that could tell will be gone.
pub(crate) fn failure(stages: &Stages) -> String {
    let trouble = match stages.refusal() {
        Some((number, Refusal::Rejected(message))) => {
            format!("the API server refuses {}: {message}", pod_name(stages.cx.name(), *number))
        }
        Some((_, Refusal::ClaimTaken(claim))) => format!("PersistentVolumeClaim {claim} is another's"),
        Some((_, Refusal::NameTaken)) | None => troubled_slots(stages),
    };
    let seconds = stages.cx.consumer.strategy.deadline.as_secs();
    let cause =
        format!("When the release had made no progress for {seconds} s{}: {trouble}", letters(stages));
    shorten(&printable(&cause), MAX_CAUSE_CHARS)
}

/// What the pods wait for.
pub(super) fn unavailable(stages: &Stages, progress: &Progress) -> String {
    let has_bad_new_pod =
        stages.slots().any(|slot| is_known_to_be_unavailable(slot) && stages.rollout.has_moved(slot));
    let has = |health| !has_bad_new_pod && stages.slots().any(|slot| slot.health == health);
    if has(Health::ReadingUnknown) {
        let field =
            if stages.cx.consumer.strategy.wait_for_reader { "waitForReader" } else { "waitForProgress" };
        let cause = consuming::verdict(stages).map(|verdict| verdict.why.message).unwrap_or_default();
        return format!("{field} is waiting for the broker to show its readers; {cause}");
    }
    if has(Health::ProgressUnknown) {
        let unknown = progress.verdict.as_ref().filter(|verdict| verdict.status == ConditionStatus::Unknown);
        let cause = unknown.map_or("they have yet to be read", |verdict| &verdict.why.message);
        return format!("waitForProgress is waiting until the stored offsets can tell; {cause}");
    }
    troubled_slots(stages)
}

fn is_known_to_be_unavailable(slot: &Slot) -> bool {
    !slot.is_available() && !slot.health.is_unknown()
}

/// The slots that are not available, and why; those that the rollout has moved first.
fn troubled_slots(stages: &Stages) -> String {
    let Stages { cx, observed, rollout, .. } = *stages;
    let layout = &observed.layout;
    if layout.is_all_proven() && layout.unproven_in_hold().next().is_none() {
        return "the spec is yet to be saved as the last good one".to_owned();
    }
    let held = layout.unproven_in_hold().map(|held| {
        let pod = pod_name(cx.name(), held.slot.number);
        format!(
            "{pod} had not proved itself when it was stopped, as {}, and still counts against maxUnavailable",
            held.hold
        )
    });
    let mut slots = Vec::from_iter(stages.slots().filter(|slot| is_known_to_be_unavailable(slot)));
    slots.sort_by_key(|slot| !rollout.has_moved(slot));
    let others = slots.into_iter().map(|slot| {
        let partition =
            slot.wanted.routing_key.map(|_| format!(" ({})", word(&slot.wanted.reads))).unwrap_or_default();
        format!("{}{partition} {}", pod_name(cx.name(), slot.number), trouble(stages, slot))
    });
    some_of(held.chain(others))
}
