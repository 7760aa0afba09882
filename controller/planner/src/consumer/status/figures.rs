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
    consumer::{PartitionReport, PartitionStatus, SuperStreamConsumerStatus as Status},
    reason::Reason,
};

use super::{advancing::Progress, barrier, conditions, risk, stages::Stages};
use crate::{consumer::observe::partition::Partition, driver::after};

const MAX_WORST: usize = 5;
const MAX_LISTED: usize = 100;
const WRITE_INTERVAL: SignedDuration = SignedDuration::from_secs(30);

/// `status` with `Advancing`, `BacklogAtRisk` and the figures: new ones if they are due, and otherwise the stored.
pub(super) fn add(status: Status, stages: &Stages, progress: &Progress) -> Status {
    let Stages { cx, .. } = *stages;
    let stored = &cx.snapshot.status;
    if progress.is_pending {
        return with_stored_figures(status, stored);
    }
    let fresh = with_new_figures(status.clone(), stages, progress);
    let is_withdrawal = stored.lag.is_some() && fresh.lag.is_none();
    let is_too_soon =
        || cx.memory.lag_written_at.is_some_and(|moment| cx.clock.is_before(after(moment, WRITE_INTERVAL)));
    if has_turned(stored, &fresh) || is_withdrawal || (is_news(stored, &fresh) && !is_too_soon()) {
        return fresh;
    }
    // The standstills change as often as the figures, so they wait with them.
    Status { standstills: stored.standstills.clone(), ..with_stored_figures(status, stored) }
}

fn with_stored_figures(mut status: Status, stored: &Status) -> Status {
    let kept =
        stored.conditions.iter().filter(|kept| condition::is_any_of(kept, &[Advancing, BacklogAtRisk]));
    let observed_generation = status.observed_generation;
    status.conditions.extend(kept.map(|kept| Condition { observed_generation, ..kept.clone() }));
    Status {
        lag: stored.lag,
        oldest_unhandled_at: stored.oldest_unhandled_at.clone(),
        measured_at: stored.measured_at.clone(),
        partitions: stored.partitions.clone(),
        omitted_partitions: stored.omitted_partitions,
        worst_partitions: stored.worst_partitions.clone(),
        ..status
    }
}

fn with_new_figures(mut status: Status, stages: &Stages, progress: &Progress) -> Status {
    let Stages { cx, observed, .. } = *stages;
    let partitions = &observed.partitions;
    let mut conditions = conditions::next(cx.snapshot);
    if let Some(verdict) = &progress.verdict {
        conditions.set(Advancing, verdict.clone());
    }
    conditions.raise(BacklogAtRisk, risk::why(stages));
    status.conditions.extend(conditions.finish());

    let lags: Option<Vec<i64>> = partitions.iter().map(|partition| figure(partition.lag)).collect();
    status.lag = lags.map(|lags| lags.into_iter().fold(0, i64::saturating_add));
    status.oldest_unhandled_at =
        partitions.iter().filter_map(Partition::oldest_unhandled_at).min().map(stamp);
    status.measured_at = Some(stamp(cx.now()));
    status.partitions = listed(stages);
    status.omitted_partitions =
        i32::try_from(partitions.len() - status.partitions.len()).ok().filter(|omitted| *omitted > 0);
    // While pods have only just begun to come and go, a missing reader is no news.
    let is_settling = status.lag.is_none()
        && condition::find(&status.conditions, Reconciling).is_some_and(|reconciling| {
            cx.clock.is_before(after(reconciling.last_transition_time.0, WRITE_INTERVAL))
        });
    if !is_settling && condition::find(&status.conditions, Consuming).is_some() {
        status.worst_partitions = worst(partitions);
    }
    status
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
    status.dead_letters.iter_mut().for_each(|letters| letters.count = None);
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

fn listed(stages: &Stages) -> Vec<PartitionStatus> {
    let Stages { cx, observed, .. } = *stages;
    let mut chosen = Vec::from_iter(&observed.partitions);
    chosen.sort_by_key(|partition| (partition.state, Reverse(partition.lag)));
    chosen.truncate(MAX_LISTED);
    chosen.sort_by_key(|partition| partition.position);
    let can_reset = cx.snapshot.stream.name_obstacle.is_none();
    let row = |partition: &Partition| PartitionStatus {
        routing_key: partition.routing_key.clone(),
        partition: partition.name.clone(),
        pod: partition.pod.clone(),
        state: partition.state.as_ref().to_owned(),
        stored_offset: figure(partition.stored),
        lag: figure(partition.lag),
        oldest_unhandled_at: partition.oldest_unhandled_at().map(stamp),
        waits_for: barrier::awaited_parent(&observed.holds.barriers, cx.topology, partition.position),
        remedy: if can_reset { observed.history.standstills.remedy(stages.cx, partition) } else { None },
    };
    chosen.into_iter().map(row).collect()
}

fn worst(partitions: &[Partition]) -> Vec<PartitionReport> {
    let readers = |partition: &Partition| partition.readers.unwrap_or(1);
    let mut troubled = Vec::from_iter(
        partitions.iter().filter(|partition| readers(partition) != 1 || partition.lag > Some(0)),
    );
    troubled
        .sort_by_key(|partition| (readers(partition) != 0, readers(partition) == 1, Reverse(partition.lag)));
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
