//! Making a volume claim again that was deleted under a pod. Only a pod on a node protects its claims, and a pod that
//! lacks one never gets a node.

use jiff::SignedDuration;

use super::{
    context::Context,
    slot::Slot,
    writes::{Start, StartCause},
};
use crate::driver::after;

/// Claims are not watched, so they are read this often while their pod has no node.
const INTERVAL: SignedDuration = SignedDuration::from_secs(3);
/// Many such pods are checked less often, so that they cost at most ten calls a second.
const INTERVAL_PER_CLAIM: SignedDuration = SignedDuration::from_millis(100);

/// The pods whose claims are to be checked now, each as it was started.
pub(crate) fn to_restore<'a>(cx: &Context, slots: &[Slot<'a>]) -> Vec<Start<'a>> {
    let unscheduled = slots.iter().filter_map(|slot| {
        let pod = slot.live_pod().filter(|pod| pod.node.is_none())?;
        let template =
            slot.last_good.as_ref().filter(|good| good.revision == pod.revision).unwrap_or(&slot.wanted);
        (!template.claims.is_empty()).then_some((pod, template))
    });
    let unscheduled = Vec::from_iter(unscheduled);
    let Some(oldest) = unscheduled.iter().map(|(pod, _)| pod.created_at).min() else {
        return Vec::new();
    };
    let claims: usize = unscheduled.iter().map(|(_, template)| template.claims.len()).sum();
    let interval = INTERVAL.max(INTERVAL_PER_CLAIM.saturating_mul(claims.try_into().unwrap_or(i32::MAX)));
    let checked_at = cx.memory.claims_checked_at.map_or(oldest, |moment| moment.max(oldest));
    if cx.clock.is_before(after(checked_at, interval)) {
        return Vec::new();
    }
    cx.clock.wake_at(after(cx.now(), interval));
    let starts = unscheduled.into_iter().map(|(pod, template)| Start {
        number: pod.number,
        template: template.clone(),
        cause: StartCause::Empty,
    });
    starts.collect()
}
