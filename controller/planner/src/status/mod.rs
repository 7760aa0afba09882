//! Composes the status, and decides when it is written.

pub(crate) mod barrier;
pub(crate) mod conditions;
mod events;
pub(crate) mod held;
pub(crate) mod pods;
pub(crate) mod release;
mod remarks;
pub(crate) mod situation;

use conditions::Report;
use jiff::{SignedDuration, Timestamp};
use weir_shared::{
    condition::{
        self,
        ConditionType::{Advancing, Consuming, Ready, Reconciling, Suspended},
        Conditions, Why, stalled, transitions,
    },
    consumer::{Numbers, SuperStreamConsumerStatus, UpdateProgress},
    naming::CONSUMER_LABEL,
    reason::Reason,
};

use crate::{
    plan::StatusUpdate,
    release::record,
    requeue::{Requeue, after},
    slots::holds::{self, Holds},
    snapshot::Snapshot,
};

/// A thousand pods that turn Ready should not cost a thousand writes.
const COUNTS_INTERVAL: SignedDuration = SignedDuration::from_secs(1);

pub(crate) struct Counts {
    pub desired: usize,
    pub updated: usize,
}

/// The next status, without its figures.
pub(crate) fn compose(
    snapshot: &Snapshot,
    counts: Counts,
    report: &Report,
    update_progress: Option<UpdateProgress>,
) -> SuperStreamConsumerStatus {
    let (stored, pods) = (&snapshot.status, snapshot.pods());
    let mut conditions = Conditions::after(&stored.conditions, snapshot.generation, snapshot.now);
    match snapshot.obstacle.as_ref().or(report.stalled.as_ref()) {
        Some(stalled) => conditions.stall(stalled.clone()),
        None => {
            conditions.set(Ready, report.ready.clone());
            conditions.raise(Reconciling, report.reconciling.clone());
        }
    }
    conditions.raise(Suspended, report.suspended.clone());
    if let Some(consuming) = &report.consuming {
        conditions.set(Consuming, consuming.clone());
    }
    let count = |count: usize| count.try_into().unwrap_or(i32::MAX);
    SuperStreamConsumerStatus {
        observed_generation: Some(snapshot.generation),
        desired_replicas: count(counts.desired),
        replicas: count(pods.live().count()),
        ready_replicas: count(pods.live().filter(|pod| pod.is_ready()).count()),
        updated_replicas: count(counts.updated),
        selector: Some(format!("{CONSUMER_LABEL}={}", snapshot.key.name)),
        update_progress,
        restarting_since: stored.restarting_since.clone(),
        has_stored: stored.has_stored,
        losses: stored.losses.clone(),
        partitions_with_offsets: stored.partitions_with_offsets.clone(),
        vanished_offsets: stored.vanished_offsets.clone(),
        start_at_end: stored.start_at_end.clone(),
        missed_start: stored.missed_start.clone(),
        predecessor: stored.predecessor.clone(),
        order_not_kept: stored.order_not_kept.clone(),
        started_partitions: stored.started_partitions.clone(),
        released_partitions: stored.released_partitions.clone(),
        restart_on: stored.restart_on.clone(),
        offset_reset: holds::reset_record(snapshot),
        conditions: conditions.finish(),
        ..Default::default()
    }
}

/// The stored status, saying no more than that the consumer is stalled. It needs no plan.
pub(crate) fn only_stalled(snapshot: &Snapshot, why: &Why) -> SuperStreamConsumerStatus {
    let stored = &snapshot.status;
    let conditions = stalled(&stored.conditions, why, snapshot.generation, snapshot.now);
    summarised(SuperStreamConsumerStatus {
        observed_generation: Some(snapshot.generation),
        conditions,
        ..stored.clone()
    })
}

/// Where all is well, the summary is the reason that says most.
pub(crate) fn summarised(status: SuperStreamConsumerStatus) -> SuperStreamConsumerStatus {
    let found = [Ready, Consuming, Advancing].map(|type_| condition::find(&status.conditions, type_));
    let first = |holds: &str| found.into_iter().flatten().find(|it| it.status == holds);
    let [ready, _, advancing] = found;
    let has_no_pods = ready.filter(|it| Reason::of(it) != Some(Reason::PodsReady));
    let worst = first("False").or(has_no_pods).or(first("Unknown")).or(advancing).or(ready);
    SuperStreamConsumerStatus { summary: worst.map(|it| it.reason.clone()), ..status }
}

/// Puts into `status` what later passes must know of the holds.
pub(crate) fn record_holds(status: &mut SuperStreamConsumerStatus, holds: &Holds) {
    status.started_partitions = Numbers(holds.started.clone());
    status.released_partitions = Numbers(holds.barriers.released());
    status.start_at_end = Numbers(holds.starts.at_end.clone());
    status.predecessor = holds.succession.predecessor().cloned();
}

/// Whether two statuses differ in what later decisions about holds rest on.
pub(crate) fn holds_differ(old: &SuperStreamConsumerStatus, new: &SuperStreamConsumerStatus) -> bool {
    (&old.offset_reset, &old.held_partitions, &old.released_partitions)
        != (&new.offset_reset, &new.held_partitions, &new.released_partitions)
        || (&old.start_at_end, &old.missed_start, &old.predecessor)
            != (&new.start_at_end, &new.missed_start, &new.predecessor)
}

/// The write of `new`, unless nothing has changed, or only counts have and the last write was too recent.
pub(crate) fn update(
    old: &SuperStreamConsumerStatus,
    new: &SuperStreamConsumerStatus,
    written_at: Option<Timestamp>,
    now: Timestamp,
) -> (Option<StatusUpdate>, Requeue) {
    if old == new {
        return (None, Requeue::Never);
    }
    let is_urgent = old.observed_generation != new.observed_generation
        || record::differs(old.update_progress.as_ref(), new.update_progress.as_ref())
        || old.restarting_since != new.restarting_since
        || holds_differ(old, new)
        || old.conditions.len() != new.conditions.len()
        || transitions(&old.conditions, &new.conditions).next().is_some();
    match written_at.map(|at| after(at, COUNTS_INTERVAL)) {
        Some(due_at) if !is_urgent && now < due_at => (None, Requeue::At(due_at)),
        _ => (Some(StatusUpdate { status: new.clone(), events: events::between(old, new) }), Requeue::Never),
    }
}
