//! Keeping every slot filled. No limit gates a start: only its back-off does, and a short wait for the broker.

use jiff::SignedDuration;

use super::{
    context::Context,
    input::Refusal,
    observe::Observed,
    restart_on,
    rollout::Rollout,
    writes::{Start, Stop, StopCause},
};
use crate::driver::after;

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
pub(crate) fn plan<'a>(cx: &Context, observed: &Observed<'a>, rollout: &Rollout) -> Refill<'a> {
    let Observed { layout, holds, .. } = observed;
    let backoff = &cx.memory.starts;
    let mut refill = Refill::default();
    let mut due = Vec::new();
    for slot in &layout.slots {
        let is_occupied = slot.pod.is_some_and(|pod| !pod.has_exited());
        if is_occupied || slot.blocker.is_some() {
            continue;
        }
        if refill.refused.is_none() {
            refill.refused = rollout.refusal_for(slot, backoff).map(|refusal| (slot.number, refusal.clone()));
        }
        let (template, cause) = rollout.template_for(slot);
        let last_attempt = backoff.last(&slot.number, &template.revision);
        if last_attempt.is_some_and(|attempt| cx.clock.is_before(attempt.retry_at())) {
            continue;
        }
        match slot.pod {
            Some(pod) => refill.stops.push(Stop { pod, cause: StopCause::Finished }),
            None if holds.delays(cx, slot.number) || !cx.letters.allow(template) => {}
            None => due.push(Start { number: slot.number, template: template.clone(), cause }),
        }
    }
    if !due.is_empty() && may_start(cx, rollout) {
        // A start that always fails must not stand before the others, which are given up after it.
        due.sort_by_key(|start| backoff.last_setback(&start.number, &start.template.revision));
        refill.starts = due;
    }
    refill
}

fn may_start(cx: &Context, rollout: &Rollout) -> bool {
    let rejected_at = cx.memory.starts.last_rejected_at();
    let is_pausing =
        rejected_at.is_some_and(|moment| cx.clock.is_before(after(moment, PAUSE_AFTER_REJECTION)));
    !is_pausing && rollout.state.may_start_pods() && !restart_on::is_awaited(cx.snapshot)
}
