//! What status says of readers and lag.

use std::cmp::Reverse;

use jiff::{SignedDuration, Timestamp};
use weir_shared::{
    condition::{self, CONSUMING, RECONCILING, Why},
    consumer::{PartitionReport, SuperStreamConsumerStatus},
    fault::{some_of, word},
    reason::Reason,
};

use super::{partition::PartitionState, reading::Reading};
use crate::requeue::{Requeue, after};

const MAX_REPORTED: usize = 5;
/// Lag changes all the time, and every write wakes every watcher of the object.
const WRITE_INTERVAL: SignedDuration = SignedDuration::from_secs(30);

/// The `Consuming` condition. The error is why the broker cannot tell.
pub fn consuming(partitions: &Result<Vec<PartitionState>, &str>) -> (Option<bool>, Why<Reason>) {
    let partitions = match partitions {
        Ok(partitions) => partitions,
        Err(remedy) => return (None, Why::new(Reason::StatsUnavailable, remedy)),
    };
    let unread = names(partitions.iter().filter(|partition| partition.active_readers == 0));
    if !unread.is_empty() {
        let advice = "check the pods' logs, and that they subscribe under the consumer name";
        return (Some(false), Why::new(Reason::NoReader, format!("nobody reads {unread}: {advice}")));
    }
    let contested = names(partitions.iter().filter(|partition| partition.active_readers > 1));
    if !contested.is_empty() {
        let advice =
            "stop the other program that uses this consumer name, or subscribe as a single active consumer";
        let message = format!("several readers are active on {contested}: {advice}");
        return (Some(false), Why::new(Reason::SeveralReaders, message));
    }
    (Some(true), Why::new(Reason::AllPartitionsRead, "the broker shows one active reader on every partition"))
}

fn names<'p>(partitions: impl Iterator<Item = &'p PartitionState>) -> String {
    some_of(partitions.map(|partition| match &partition.pod {
        Some(pod) => format!("{} (pod {pod})", word(&partition.name)),
        None => word(&partition.name),
    }))
}

/// Updates `lag` and `worstPartitions` in `status` if they have really changed and are due. A figure that is no
/// longer known is withdrawn at once.
pub fn report(
    status: &mut SuperStreamConsumerStatus,
    stored: &SuperStreamConsumerStatus,
    reading: &Reading,
    partitions: &[PartitionState],
    written_at: Option<Timestamp>,
    now: Timestamp,
) -> Requeue {
    // A new leader has yet to ask the broker. Until it has, what the last one reported stands.
    if let (Reading::Pending, Some(reported)) = (reading, condition::find(&stored.conditions, CONSUMING)) {
        for condition in status.conditions.iter_mut().filter(|condition| condition.type_ == CONSUMING) {
            *condition = reported.clone();
        }
        return Requeue::Never;
    }
    let total = total(partitions);
    // While pods have only just begun to come and go, a missing reader is no news, and would use up the write.
    let settles_at = condition::find(&status.conditions, RECONCILING)
        .map(|reconciling| after(reconciling.last_transition_time.0, WRITE_INTERVAL));
    let (worst, requeue) = match settles_at {
        Some(settles_at) if total.is_none() && now < settles_at => (Vec::new(), Requeue::At(settles_at)),
        _ => (worst(partitions), Requeue::Never),
    };
    if !is_news(status, total, &worst) {
        return requeue;
    }
    let is_withdrawal = total.is_none() && (status.lag.is_some() || worst.is_empty());
    match written_at.map(|at| after(at, WRITE_INTERVAL)) {
        Some(due_at) if !is_withdrawal && now < due_at => requeue.min(Requeue::At(due_at)),
        _ => {
            status.lag = total;
            status.worst_partitions = worst;
            requeue
        }
    }
}

/// Unknown unless every partition's lag is known.
fn total(partitions: &[PartitionState]) -> Option<i64> {
    if partitions.is_empty() {
        return None;
    }
    let mut total = 0_i64;
    for partition in partitions {
        total = total.saturating_add(partition.lag?.try_into().ok()?);
    }
    Some(total)
}

fn is_news(status: &SuperStreamConsumerStatus, total: Option<i64>, worst: &[PartitionReport]) -> bool {
    let differs = |(old, new): (&PartitionReport, &PartitionReport)| {
        (&old.partition, &old.pod, &old.reason) != (&new.partition, &new.pod, &new.reason)
            || has_moved(old.lag, new.lag)
    };
    has_moved(status.lag, total)
        || status.worst_partitions.len() != worst.len()
        || status.worst_partitions.iter().zip(worst).any(differs)
}

/// Whether two figures differ by more than a tenth.
fn has_moved(old: Option<i64>, new: Option<i64>) -> bool {
    match (old, new) {
        (Some(old), Some(new)) => old.abs_diff(new) > old.max(new).unsigned_abs() / 10,
        (old, new) => old != new,
    }
}

fn worst(partitions: &[PartitionState]) -> Vec<PartitionReport> {
    let mut troubled: Vec<_> =
        partitions.iter().filter(|it| it.active_readers != 1 || it.lag > Some(0)).collect();
    troubled.sort_by_key(|it| (it.active_readers != 0, it.active_readers == 1, Reverse(it.lag)));
    let report = |partition: &PartitionState| {
        let reason = match partition.active_readers {
            0 => Reason::NoReader,
            1 => Reason::Behind,
            _ => Reason::SeveralReaders,
        };
        PartitionReport {
            partition: partition.name.clone(),
            pod: partition.pod.clone(),
            lag: partition.lag.and_then(|lag| lag.try_into().ok()),
            reason: reason.as_ref().to_owned(),
        }
    };
    troubled.into_iter().take(MAX_REPORTED).map(report).collect()
}
