//! Keeping every slot filled.

use weir_shared::consumer::PodTemplate;

use super::{Cause, Memory, Refusal, Start, Step, Stop, release::Release, slots::Slot, step::Alarm};

/// During a release, a slot that the release did not empty goes back to the last good spec.
fn template<'s, 'a>(slot: &'s Slot<'a>, release: &Release) -> &'s PodTemplate<'a> {
    slot.last_good.as_ref().filter(|_| release.is_open() && !release.has_moved(slot)).unwrap_or(&slot.wanted)
}

/// The step towards a running pod in `slot`, if it needs one and its back-off has passed. A finished pod
/// stays until then, with its logs.
pub fn step<'a>(slot: &Slot<'a>, release: &Release, memory: &Memory, alarm: &mut Alarm) -> Option<Step<'a>> {
    if slot.blocker.is_some() || slot.pod.is_some_and(|pod| pod.is_live() || pod.is_terminating()) {
        return None;
    }
    let template = template(slot, release);
    if !memory.last_start(slot.number, &template.revision).is_none_or(|attempt| attempt.may_repeat(alarm)) {
        return None;
    }
    Some(match slot.pod {
        Some(pod) => Step::Stop(Stop { pod, cause: Cause::Finished }),
        None => Step::Start(Start { number: slot.number, template: template.clone() }),
    })
}

/// Why the last attempt to fill this empty slot failed.
pub fn refusal<'m>(slot: &Slot, release: &Release, memory: &'m Memory) -> Option<&'m Refusal> {
    let attempt = memory.last_start(slot.number, &template(slot, release).revision);
    attempt.filter(|_| slot.pod.is_none() && slot.blocker.is_none())?.refusal.as_ref()
}

/// Whether this slot is empty because the API server no longer accepts the last good spec.
pub fn is_stranded(slot: &Slot, release: &Release, memory: &Memory) -> bool {
    template(slot, release).revision != slot.wanted.revision
        && matches!(refusal(slot, release, memory), Some(Refusal::Rejected(_)))
}
