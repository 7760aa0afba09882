//! Keeping every slot filled. No limit gates a start: only its back-off does, and a short wait for the broker.

use jiff::{SignedDuration, Timestamp};

use super::slot::Slot;
use crate::{
    plan::{Start, Stop, StopCause},
    release::Release,
    requeue::{Requeue, after},
    state::{Backoff, Refusal},
};

/// What rejects one pod mostly rejects the next, so a consumer tries only one in this time.
const PAUSE_AFTER_REJECTION: SignedDuration = SignedDuration::from_secs(1);

#[derive(Debug, Default)]
pub(crate) struct Refill<'a> {
    /// Pods that have exited, and stand in the way of their successors.
    pub stops: Vec<Stop<'a>>,
    pub starts: Vec<Start<'a>>,
    /// The first slot that is empty because the API server refused its pod.
    pub refused: Option<(u32, Refusal)>,
}

/// A pod that has exited stays, with its logs, until its slot's back-off has passed.
pub(crate) fn plan<'a>(
    slots: &[Slot<'a>],
    release: &Release,
    backoff: &Backoff<u32>,
    now: Timestamp,
) -> (Refill<'a>, Requeue) {
    let (mut refill, mut requeue) = (Refill::default(), Requeue::Never);
    for slot in slots {
        let is_occupied = slot.pod.is_some_and(|pod| !pod.has_exited());
        if is_occupied || slot.blocker.is_some() {
            continue;
        }
        if refill.refused.is_none() {
            refill.refused = refusal(slot, release, backoff).map(|refusal| (slot.number, refusal.clone()));
        }
        let (template, cause) = release.template_for(slot);
        let retry_at = backoff.last(&slot.number, &template.revision).map(|attempt| attempt.retry_at());
        match (retry_at, slot.pod) {
            (Some(retry_at), _) if now < retry_at => requeue = requeue.min(Requeue::At(retry_at)),
            (_, Some(pod)) => refill.stops.push(Stop { pod, cause: StopCause::Finished }),
            (_, None) if slot.is_delayed => {}
            (_, None) => refill.starts.push(Start { number: slot.number, template: template.clone(), cause }),
        }
    }
    // A start that always fails must not stand before the others, which are given up after it.
    refill.starts.sort_by_key(|start| backoff.last_setback(&start.number, &start.template.revision));
    let pause_ends = backoff.last_rejected_at().map(|at| after(at, PAUSE_AFTER_REJECTION));
    if let Some(pause_ends) = pause_ends.filter(|ends| now < *ends && !refill.starts.is_empty()) {
        refill.starts.clear();
        requeue = requeue.min(Requeue::At(pause_ends));
    }
    (refill, requeue)
}

/// Why the last attempt to fill this slot failed, if it is empty.
pub(crate) fn refusal<'b>(slot: &Slot, release: &Release, backoff: &'b Backoff<u32>) -> Option<&'b Refusal> {
    if slot.pod.is_some() || slot.blocker.is_some() {
        return None;
    }
    let (template, _) = release.template_for(slot);
    backoff.last(&slot.number, &template.revision)?.refusal.as_ref()
}
