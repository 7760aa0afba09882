//! The figures in status, and when they are written.
//!
//! They change all the time, and every write wakes every watcher of the object. So they go together, at most twice a
//! minute and only on a real change; but at once when a condition turns, so that status never contradicts itself.

use std::cmp::Reverse;

use jiff::{SignedDuration, Timestamp};
use weir_shared::{
    condition::{
        self, Condition,
        ConditionType::{self, Advancing, BacklogAtRisk, Consuming, Reconciling},
        Conditions, Verdict, Why, stamp, transitions,
    },
    consumer::{Numbers, PartitionReport, PartitionStatus, SuperStreamConsumerStatus as Status},
    reason::Reason,
};

use super::{advancing::Assessment, partition::Partition};
use crate::requeue::{Requeue, after};

const MAX_WORST: usize = 5;
const MAX_LISTED: usize = 100;
const WRITE_INTERVAL: SignedDuration = SignedDuration::from_secs(30);

/// Adds `Advancing`, `BacklogAtRisk` and the figures to `status`: new ones if they are due, and otherwise the stored.
pub(crate) fn report(
    status: &mut Status,
    stored: &Status,
    found: &Assessment,
    written_at: Option<Timestamp>,
    now: Timestamp,
) -> Requeue {
    let had_offsets = &stored.partitions_with_offsets.0 | &stored.vanished_offsets.0;
    status.vanished_offsets = Numbers(&had_offsets - &found.with_offsets);
    status.missed_start.clone_from(&found.missed_start);
    status.order_not_kept.clone_from(&found.disorder);
    status.partitions_with_offsets = Numbers(found.with_offsets.clone());
    status.has_stored = found.has_stored;
    status.standstills.clone_from(&found.standstills);
    status.losses.clone_from(&found.losses);
    let ends = found.losses.iter().map(|it| &it.until).chain(found.missed_start.iter().map(|it| &it.until));
    let loss_requeue = Requeue::earliest(ends.flatten().map(|until| Requeue::At(until.0)));
    let mut fresh = status.clone();
    let mut conditions = Conditions::after(&stored.conditions, status.observed_generation.unwrap_or(0), now);
    if let Some(advancing) = &found.advancing {
        conditions.set(Advancing, advancing.clone());
    }
    conditions.raise(BacklogAtRisk, found.risk.clone());
    fresh.conditions.extend(conditions.finish());
    let requeue = measure(&mut fresh, &found.partitions, now).min(loss_requeue);

    keep(status, stored);
    if found.is_pending {
        return loss_requeue;
    }
    // From here on they are written with the figures.
    status.standstills.clone_from(&stored.standstills);
    let is_withdrawal = stored.lag.is_some() && fresh.lag.is_none();
    if !has_turned(stored, &fresh) && !is_withdrawal {
        if !is_news(stored, &fresh) {
            return requeue;
        }
        if let Some(due_at) = written_at.map(|at| after(at, WRITE_INTERVAL)).filter(|due_at| now < *due_at) {
            return requeue.min(Requeue::At(due_at));
        }
    }
    *status = fresh;
    requeue
}

fn keep(status: &mut Status, stored: &Status) {
    let kept = stored.conditions.iter().filter(|it| condition::is_any_of(it, &[Advancing, BacklogAtRisk]));
    status
        .conditions
        .extend(kept.map(|it| Condition { observed_generation: status.observed_generation, ..it.clone() }));
    (status.lag, status.worst_partitions, status.partitions) =
        (stored.lag, stored.worst_partitions.clone(), stored.partitions.clone());
    status.omitted_partitions = stored.omitted_partitions;
    (status.oldest_unhandled_at, status.measured_at) =
        (stored.oldest_unhandled_at.clone(), stored.measured_at.clone());
}

/// Takes every figure out of `status`, as nothing keeps them true.
pub(crate) fn withdraw(status: &mut Status, cause: &str, now: Timestamp) {
    let stored = std::mem::take(&mut status.conditions);
    let mut conditions = Conditions::after(&stored, status.observed_generation.unwrap_or(0), now);
    for (type_, reason) in [(Consuming, Reason::StatsUnavailable), (Advancing, Reason::Unmeasured)] {
        if condition::find(&stored, type_).is_some() {
            conditions.set(type_, Verdict::unknown(Why::new(reason, cause)));
        }
    }
    let others = stored.iter().filter(|it| !condition::is_any_of(it, &[Consuming, Advancing]));
    status.conditions = others.cloned().chain(conditions.finish()).collect();
    (status.lag, status.oldest_unhandled_at, status.measured_at) = Default::default();
    (status.worst_partitions, status.partitions, status.omitted_partitions) = Default::default();
}

/// Under traffic a consumer goes between `CaughtUp` and `Advancing` at every poll, which is no turn.
pub(crate) fn has_turned(old: &Status, new: &Status) -> bool {
    let is_well = |reason| matches!(reason, Some(Reason::CaughtUp | Reason::Advancing));
    let is_turn = |it: &Condition| {
        !is_well(Reason::of(it))
            || !is_well(ConditionType::of(it).and_then(|type_| condition::reason(&old.conditions, type_)))
    };
    old.held_partitions != new.held_partitions
        || old.conditions.len() != new.conditions.len()
        || transitions(&old.conditions, &new.conditions).any(is_turn)
}

fn measure(status: &mut Status, partitions: &[Partition], now: Timestamp) -> Requeue {
    let lags: Option<Vec<i64>> = partitions.iter().map(|it| figure(it.lag)).collect();
    status.lag = lags.map(|lags| lags.into_iter().fold(0, i64::saturating_add));
    status.oldest_unhandled_at =
        partitions.iter().filter_map(Partition::oldest_unhandled_at).min().map(stamp);
    status.measured_at = Some(stamp(now));
    status.partitions = listed(partitions);
    status.omitted_partitions =
        i32::try_from(partitions.len() - status.partitions.len()).ok().filter(|it| *it > 0);
    // While pods have only just begun to come and go, a missing reader is no news.
    let settles_at = condition::find(&status.conditions, Reconciling)
        .map(|it| after(it.last_transition_time.0, WRITE_INTERVAL));
    match settles_at {
        Some(settles_at) if status.lag.is_none() && now < settles_at => return Requeue::At(settles_at),
        _ if condition::find(&status.conditions, Consuming).is_some() => {
            status.worst_partitions = worst(partitions)
        }
        _ => {}
    }
    Requeue::Never
}

fn figure(count: Option<u64>) -> Option<i64> {
    count?.try_into().ok()
}

fn is_news(old: &Status, new: &Status) -> bool {
    let report_differs = |(old, new): (&PartitionReport, &PartitionReport)| {
        (&old.partition, &old.pod, &old.reason) != (&new.partition, &new.pod, &new.reason)
            || has_moved(old.lag, new.lag)
    };
    let row_differs = |(old, new): (&PartitionStatus, &PartitionStatus)| {
        *old != PartitionStatus { lag: old.lag, ..new.clone() } || has_moved(old.lag, new.lag)
    };
    let is_reworded = |it: &Condition| {
        condition::is_any_of(it, &[Advancing, BacklogAtRisk])
            && old.conditions.iter().any(|old| old.type_ == it.type_ && old.message != it.message)
    };
    has_moved(old.lag, new.lag)
        || transitions(&old.conditions, &new.conditions).next().is_some()
        || new.conditions.iter().any(is_reworded)
        || old.standstills != new.standstills
        || old.omitted_partitions != new.omitted_partitions
        || (old.worst_partitions.len(), old.partitions.len())
            != (new.worst_partitions.len(), new.partitions.len())
        || old.worst_partitions.iter().zip(&new.worst_partitions).any(report_differs)
        || old.partitions.iter().zip(&new.partitions).any(row_differs)
}

/// Whether two figures differ by more than a tenth.
fn has_moved(old: Option<i64>, new: Option<i64>) -> bool {
    match (old, new) {
        (Some(old), Some(new)) => old.abs_diff(new) > old.max(new).unsigned_abs() / 10,
        (old, new) => old != new,
    }
}

fn listed(partitions: &[Partition]) -> Vec<PartitionStatus> {
    let mut chosen = Vec::from_iter(partitions.iter().enumerate());
    chosen.sort_by_key(|(_, it)| (it.state, Reverse(it.lag)));
    chosen.truncate(MAX_LISTED);
    chosen.sort_by_key(|(index, _)| *index);
    let row = |(_, it): (usize, &Partition)| PartitionStatus {
        routing_key: it.routing_key.clone(),
        partition: it.name.clone(),
        pod: it.pod.clone(),
        state: format!("{:?}", it.state),
        stored_offset: figure(it.stored),
        lag: figure(it.lag),
        oldest_unhandled_at: it.oldest_unhandled_at().map(stamp),
        waits_for: it.waits_for.clone(),
        remedy: it.remedy,
    };
    chosen.into_iter().map(row).collect()
}

fn worst(partitions: &[Partition]) -> Vec<PartitionReport> {
    let readers = |it: &Partition| it.readers.unwrap_or(1);
    let mut troubled = Vec::from_iter(partitions.iter().filter(|it| readers(it) != 1 || it.lag > Some(0)));
    troubled.sort_by_key(|it| (readers(it) != 0, readers(it) == 1, Reverse(it.lag)));
    let report = |partition: &Partition| {
        let reason = match readers(partition) {
            0 => Reason::NoReader,
            1 => Reason::Behind,
            _ => Reason::SeveralReaders,
        };
        PartitionReport {
            partition: partition.name.clone(),
            pod: partition.pod.clone(),
            lag: figure(partition.lag),
            reason: reason.as_ref().to_owned(),
        }
    };
    troubled.into_iter().take(MAX_WORST).map(report).collect()
}
