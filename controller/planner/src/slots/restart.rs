//! Which Ready pods `progress.restart` stops, because their partitions are unread or stuck.
//!
//! Only the slots that it has itself emptied count against `maxUnavailable`, or one broken pod would end all healing.
//! A Balanced successor has another number, so those slots are told by time: `status.restartingSince`.

use jiff::Timestamp;
use weir_shared::consumer::{Consumer, Progress, Restart};

use super::slot::{Layout, Slot};
use crate::{
    objects::Pod,
    plan::{Stop, StopCause},
    progress::{
        advancing::Assessment,
        heal::{Ailment, Restarts},
        partition::Partition,
        readers::{Readers, Subscribed},
    },
    release::Release,
    requeue::{Requeue, after},
    snapshot::Snapshot,
    state::ReconcileState,
};

/// The slots that have been emptied since then, and are not available again.
fn in_flight(slots: &[Slot], since: Option<Timestamp>) -> usize {
    let Some(since) = since else { return 0 };
    let is_renewed = |slot: &&Slot| slot.live_pod().is_none_or(|pod| pod.created_at >= since);
    slots.iter().filter(|slot| !slot.is_available()).filter(is_renewed).count()
}

pub(crate) struct Healing<'a> {
    pub stops: Vec<Stop<'a>>,
    /// For `status.restartingSince`.
    pub since: Option<Timestamp>,
    pub requeue: Requeue,
}

/// No pod is restarted beside a release or a scale-in, which have limits of their own, or while the stream is in trouble.
/// Nor is one whose successor would have to wait for a start position.
pub(crate) fn plan<'a>(
    snapshot: &Snapshot,
    consumer: &Consumer,
    layout: &Layout<'a>,
    release: &Release,
    readers: &Readers,
    found: &Assessment,
    state: &ReconcileState,
) -> Healing<'a> {
    let (slots, now) = (&layout.slots, snapshot.now);
    let since = snapshot.status.restarting_since.as_ref().map(|time| time.0);
    let in_flight = in_flight(slots, since);
    let since = since.filter(|_| in_flight > 0);
    let is_calm =
        !release.is_open() && layout.surplus.is_empty() && !layout.is_frozen && snapshot.stream.is_ready;
    let Some(progress) = consumer.progress.filter(|_| is_calm) else {
        return Healing { stops: Vec::new(), since, requeue: Requeue::Never };
    };
    let ready =
        Vec::from_iter(slots.iter().filter_map(|slot| Some((slot, slot.pod.filter(|pod| pod.is_ready())?))));
    let room = consumer.strategy.limit(slots.len()).saturating_sub(in_flight);
    let (chosen, requeue) = choose(&ready, room, &found.partitions, readers, progress, &state.restarts, now);
    let stops = Vec::from_iter(
        chosen.into_iter().map(|(pod, ailment)| Stop { pod, cause: StopCause::Restart(ailment) }),
    );
    Healing { since: since.or((!stops.is_empty()).then_some(now)), stops, requeue }
}

/// Up to `room` of the Ready pods, each with its ailment. A pod gets `stuckAfterSeconds` to prove itself.
fn choose<'a>(
    ready: &[(&Slot, &'a Pod)],
    room: usize,
    partitions: &[Partition],
    readers: &Readers,
    Progress { restart, stuck_after, .. }: Progress,
    restarts: &Restarts,
    now: Timestamp,
) -> (Vec<(&'a Pod, Ailment)>, Requeue) {
    let (mut chosen, mut requeue) = (Vec::<(&Pod, Ailment)>::new(), Requeue::Never);
    for partition in partitions.iter().filter(|it| restart != Restart::Never && !it.is_unconfirmed) {
        let is_unread = partition.is_unread;
        let is_stuck = !is_unread && restart == Restart::WhenStuck && partition.is_stuck();
        // Under Balanced no pod is an unread partition's own, so it is one that has not even subscribed to it.
        let is_to_blame = |(slot, pod): &&(&Slot, &Pod)| match &partition.pod {
            // A dead pod's subscription lingers, and another partition's pod may have got its address.
            Some(own) => *own == pod.name && slot.partition().is_none_or(|read| read == partition.name),
            None => {
                is_unread
                    && slot.partition().is_none()
                    && readers.subscribed(pod, Some(&partition.name)) == Subscribed::No
            }
        };
        let suspects = ready.iter().filter(|_| is_unread || is_stuck).filter(is_to_blame);
        let Some((_, pod)) = suspects.min_by_key(|(_, pod)| pod.ready_since) else { continue };
        let proves_until = pod.ready_since.map(|since| after(since, stuck_after));
        match proves_until.max(restarts.due_at(&partition.name, stuck_after)) {
            Some(due_at) if now < due_at => requeue = requeue.min(Requeue::At(due_at)),
            _ if chosen.len() >= room || chosen.iter().any(|(other, _)| other.uid == pod.uid) => {}
            _ => chosen.push((pod, Ailment { partition: partition.name.clone(), is_stuck })),
        }
    }
    (chosen, requeue)
}
