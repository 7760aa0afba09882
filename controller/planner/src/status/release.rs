//! Puts a release into words.

use weir_shared::{
    condition::Why,
    consumer::{Canary, CanaryPods},
    fault::{shorten, some_of, word},
    naming::pod_name,
    reason::Reason,
    text::printable,
};

use super::{pods::trouble, situation::Situation};
use crate::{
    progress::health::Health,
    release::{gate::Admission, phase::Phase},
    slots::{hold::Hold, slot::Slot},
    state::Refusal,
};

const MAX_CAUSE_CHARS: usize = 700;

pub(crate) fn stalled(it: &Situation) -> Option<Why> {
    let failed = it.release.has_failed.then(|| failure(it));
    if let Some(cause) = failed.as_ref().or(it.release.rollback().map(|rollback| &rollback.cause)) {
        let state = if it.release.is_open() { "the pods are returning to" } else { "every pod is back on" };
        return Some(Why::new(
            Reason::RolledBack,
            format!("{state} the last good spec; apply a fix or revert it. {cause}"),
        ));
    }
    if !it.release.is_overdue || matches!(it.release.phase, Phase::Held | Phase::CanaryHolding) {
        return None;
    }
    let (seconds, waits) = (it.consumer.strategy.deadline.as_secs(), unavailable(it));
    let remedy = match is_canary_blocked(it) {
        true => format!(
            "pods outside its canary use up maxUnavailable, so mend them, or let it reach them with `kubectl weir rollout promote {}`",
            it.name
        ),
        false => "apply a fix or revert it".to_owned(),
    };
    let message = format!("the release has made no progress for {seconds} s; {remedy}: {waits}");
    Some(Why::new(Reason::ProgressDeadlineExceeded, message))
}

/// Whether the only trouble is with pods that the canary keeps the release from, so the newest spec may well be the fix.
fn is_canary_blocked(it: &Situation) -> bool {
    let (gate, mut unavailable) =
        (&it.release.gate, it.slots().filter(|slot| !slot.is_available()).peekable());
    !gate.is_paused
        && it.rejection.is_none()
        && unavailable.peek().is_some()
        && unavailable.all(|slot| gate.admits(slot) == Admission::Barred)
}

/// What a rollback is recorded with, as the pods that could tell will be gone.
pub(crate) fn failure(it: &Situation) -> String {
    let trouble = match it.rejection.or(it.refused_start) {
        Some((number, Refusal::Rejected(message))) => {
            format!("the API server refuses {}: {message}", pod_name(it.name, *number))
        }
        Some((_, Refusal::ClaimTaken(claim))) => format!("PersistentVolumeClaim {claim} is another's"),
        Some((_, Refusal::NameTaken)) | None => unavailable(it),
    };
    let seconds = it.consumer.strategy.deadline.as_secs();
    let cause = format!("When the release had made no progress for {seconds} s: {trouble}");
    shorten(&printable(&cause), MAX_CAUSE_CHARS)
}

pub(crate) fn under_way(it: &Situation) -> Why {
    let (updated, total) = (it.slots().filter(|slot| slot.is_current()).count(), it.slots().len());
    let (count, name) = (format!("{updated} of {total} pods are updated"), it.name);
    let (reason, state) = match (&it.release.phase, &it.release.gate.canary) {
        (Phase::Paused, _) => {
            (Reason::Paused, format!("it is paused until `kubectl weir rollout resume {name}`"))
        }
        (Phase::CanaryHolding, Some(flock)) if flock.is_holding => {
            let pods = some_of(flock.numbers.iter().map(|number| pod_name(name, *number)));
            let timer = flock.ends_at.map(|moment| format!("{moment:.0}, or ")).unwrap_or_default();
            (
                Reason::CanaryHolding,
                format!(
                    "the canary {pods} is available, and holds until {timer}`kubectl weir rollout promote {name}`"
                ),
            )
        }
        (Phase::CanaryHolding, _) => (Reason::CanaryHolding, no_canary(it.consumer.canary.as_ref())),
        (Phase::Held, _) if it.layout.unproven_in_hold().any(|held| held.hold == Hold::SuspendedKey) => {
            (Reason::Suspended, unavailable(it))
        }
        _ => (Reason::Updating, unavailable(it)),
    };
    Why::new(reason, if state.is_empty() { count } else { format!("{count}: {state}") })
}

fn no_canary(canary: Option<&Canary>) -> String {
    match canary.map(|it| &it.pods) {
        Some(CanaryPods::Keys(keys)) => format!(
            "no pod is moved, as the canary {} has none: correct canary.routingKeys, or resume that key",
            some_of(keys.iter().map(|key| word(key)))
        ),
        _ => "no pod is moved until the canary's partition is resumed".to_owned(),
    }
}

/// The slots that are not available, and why; those that the release has moved first.
pub(crate) fn unavailable(it: &Situation) -> String {
    let is_known = |slot: &&Slot| !slot.is_available() && !slot.health.is_unknown();
    let has = |health| {
        it.slots().any(|slot| slot.health == health)
            && !it.slots().filter(is_known).any(|slot| it.release.has_moved(slot))
    };
    if has(Health::ReadingUnknown) {
        return format!(
            "{} is waiting for the broker to show its readers; {}",
            if it.consumer.strategy.wait_for_reader { "waitForReader" } else { "waitForProgress" },
            it.consuming.why.message
        );
    }
    if has(Health::ProgressUnknown) {
        let doubt = it.advancing.filter(|it| it.status == weir_shared::condition::ConditionStatus::Unknown);
        let cause = doubt.map_or("they have yet to be read", |it| &it.why.message);
        return format!("waitForProgress is waiting until the stored offsets can tell; {cause}");
    }
    let held = it.layout.unproven_in_hold().map(|held| {
        let pod = pod_name(it.name, held.slot.number);
        format!(
            "{pod} had not proved itself when it was stopped, as {}, and still counts against maxUnavailable",
            held.hold
        )
    });
    if it.slots().all(Slot::is_proven) && it.release.unproven_in_hold == 0 {
        return "the spec is yet to be saved as the last good one".to_owned();
    }
    let mut slots = Vec::from_iter(it.slots().filter(is_known));
    slots.sort_by_key(|slot| !it.release.has_moved(slot));
    some_of(held.chain(slots.into_iter().map(|slot| {
        let partition = slot.partition().map(|name| format!(" ({})", word(name))).unwrap_or_default();
        format!("{}{partition} {}", pod_name(it.name, slot.number), trouble(slot, &it.consumer.strategy))
    })))
}
