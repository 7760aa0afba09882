//! Which Ready pods `progress.restart` stops, because their partitions are unread or stuck.
//!
//! Only the slots that it has itself emptied count against `maxUnavailable`, or one broken pod would end all healing.
//! A Balanced successor has another number, so those slots are told by time: `status.restartingSince`.

use jiff::Timestamp;
use weir_shared::{
    condition::whole_seconds,
    consumer::{Progress, Restart},
};

use super::{
    context::Context,
    input::Pod,
    observe::{Observed, layout::Layout, partition::Partition, readers::Subscribed},
    rollout::{Rollout, budget::Budget},
    slot::{Health, Slot},
    writes::{RestartReason, Stop, StopCause},
};
use crate::driver::after;

pub(crate) struct Healing<'a> {
    pub stops: Vec<Stop<'a>>,
    /// When the first pod was stopped whose successors are not all available yet.
    pub since: Option<Timestamp>,
}

pub(crate) fn plan<'a>(cx: &Context, observed: &Observed<'a>, rollout: &Rollout) -> Healing<'a> {
    let slots = &observed.layout.slots;
    let since = cx.checkpoint.decided.restarting_since;
    let was_restarted =
        |slot: &Slot| since.is_some_and(|since| slot.live_pod().is_none_or(|pod| pod.created_at >= since));
    let stops = match cx.consumer.progress {
        Some(progress) if is_calm(cx, &observed.layout, rollout) => {
            choose(cx, observed, progress, Budget::counting(&cx.consumer.strategy, slots, was_restarted))
        }
        _ => Vec::new(),
    };
    let is_any_in_flight = slots.iter().any(|slot| was_restarted(slot) && !slot.is_available());
    let since = if is_any_in_flight { since } else { (!stops.is_empty()).then(|| whole_seconds(cx.now())) };
    Healing { stops, since }
}

/// No pod is restarted beside a rollout or a scale-in, which have limits of their own, or while the stream is in trouble.
/// Nor is one whose successor would have to wait for a start position.
fn is_calm(cx: &Context, layout: &Layout, rollout: &Rollout) -> bool {
    !rollout.is_open() && layout.surplus.is_empty() && !layout.is_frozen && cx.snapshot.stream.is_ready
}

fn choose<'a>(
    cx: &Context,
    observed: &Observed<'a>,
    progress: Progress,
    mut budget: Budget,
) -> Vec<Stop<'a>> {
    let mut stops = Vec::<Stop>::new();
    for partition in &observed.partitions {
        let Some(reason) = reason_to_restart(partition, progress.restart) else { continue };
        let Some(pod) = pod_to_blame(cx, observed, partition) else { continue };
        // A pod gets `stuckAfterSeconds` to prove itself.
        let proves_until = pod.ready_since.map(|since| after(since, progress.stuck_after));
        let backoff_ends = cx.memory.restarts.due_at(&partition.name, progress.stuck_after);
        if proves_until.max(backoff_ends).is_some_and(|moment| cx.clock.is_before(moment)) {
            continue;
        }
        // It may still read other partitions, so it costs as much as a pod that works.
        if budget.can_spare(Health::Available) && stops.iter().all(|stop| stop.pod.uid != pod.uid) {
            budget.spend(Health::Available);
            stops.push(Stop { pod, cause: StopCause::Restart(reason) });
        }
    }
    stops
}

fn reason_to_restart(partition: &Partition, policy: Restart) -> Option<RestartReason> {
    let is_stuck = match policy {
        Restart::Never => return None,
        _ if partition.is_unconfirmed => return None,
        _ if partition.is_unread => false,
        Restart::WhenStuck if partition.is_stuck() => true,
        Restart::WhenStuck | Restart::WhenUnread => return None,
    };
    Some(RestartReason { partition: partition.name.clone(), is_stuck })
}

/// Of several, the one that has been Ready for longest.
fn pod_to_blame<'a>(cx: &Context, observed: &Observed<'a>, partition: &Partition) -> Option<&'a Pod> {
    let position = partition.position;
    // A dead pod's subscription lingers, and another partition's pod may have got its address.
    let slots = observed
        .layout
        .slots
        .iter()
        .filter(|slot| cx.assigner.partitions_of(slot.number).contains(&position));
    let ready = slots.filter_map(|slot| slot.pod).filter(|pod| pod.is_ready());
    let is_to_blame = |pod: &&Pod| match &partition.pod {
        Some(reader) => *reader == pod.name,
        // No pod is its own, so it is one that has not even subscribed to it.
        None => {
            partition.is_unread && observed.readers.subscribed(pod, position..position + 1) == Subscribed::No
        }
    };
    ready.filter(is_to_blame).min_by_key(|pod| pod.ready_since)
}
