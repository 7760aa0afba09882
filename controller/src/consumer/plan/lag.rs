//! What status says of readers and lag.

use std::cmp::Reverse;

use jiff::SignedDuration;
use weir_shared::{
    condition::{self, CONSUMING, RECONCILING, Why},
    consumer::{PartitionReport, SuperStreamConsumerStatus},
    fault::{some_of, word},
};

use super::{Memory, Observed, PartitionState, step::Alarm};
use crate::readers::Reading;

const MOST_REPORTED: usize = 5;
/// Lag changes all the time, and every write wakes every watcher of the object.
const BETWEEN_WRITES: SignedDuration = SignedDuration::from_secs(30);

/// The `Consuming` condition.
pub fn consuming(partitions: Result<&[PartitionState], &str>) -> (Option<bool>, Why) {
    let partitions = match partitions {
        Ok(partitions) => partitions,
        Err(remedy) => return (None, Why::new("StatsUnavailable", remedy)),
    };
    let named = |is_odd: fn(usize) -> bool| {
        let odd = partitions.iter().filter(|partition| is_odd(partition.active_readers));
        Some(some_of(odd.map(|partition| match &partition.pod {
            Some(pod) => format!("{} (pod {pod})", word(&partition.name)),
            None => word(&partition.name),
        })))
        .filter(|names| !names.is_empty())
    };
    if let Some(names) = named(|readers| readers == 0) {
        let advice = "check the pods' logs, and that they subscribe under the consumer name";
        return (Some(false), Why::new("NoReader", format!("nobody reads {names}: {advice}")));
    }
    if let Some(names) = named(|readers| readers > 1) {
        let advice =
            "stop the other program that uses this consumer name, or subscribe as a single active consumer";
        return (
            Some(false),
            Why::new("SeveralReaders", format!("several readers are active on {names}: {advice}")),
        );
    }
    (Some(true), Why::new("AllPartitionsRead", "the broker shows one active reader on every partition"))
}

/// Updates `lag` and `worstPartitions` if they have really changed and are due. A figure that is no longer
/// known is withdrawn at once.
pub fn report(
    observed: &Observed,
    status: &mut SuperStreamConsumerStatus,
    partitions: &[PartitionState],
    memory: &Memory,
    alarm: &mut Alarm,
) {
    // A new leader has yet to ask the broker. Until it has, what the last one reported stands.
    if let (Reading::Pending, Some(stored)) =
        (&observed.reading, condition::find(&observed.status.conditions, CONSUMING))
    {
        return status
            .conditions
            .iter_mut()
            .filter(|it| it.type_ == CONSUMING)
            .for_each(|it| *it = stored.clone());
    }
    let busy_since = condition::find(&status.conditions, RECONCILING).map(|it| it.last_transition_time.0);
    let is_settled = busy_since.is_none_or(|since| alarm.has_passed(since, BETWEEN_WRITES));
    let lags = partitions.iter().map(|partition| partition.lag.and_then(|lag| i64::try_from(lag).ok()));
    let total = lags.reduce(|a, b| Some(a?.saturating_add(b?))).flatten();
    // While pods have only just begun to come and go, a missing reader is no news, and would use up the write.
    let worst = if is_settled || total.is_some() { worst(partitions) } else { Vec::new() };
    let is_withdrawal = total.is_none() && (status.lag.is_some() || worst.is_empty());
    let is_news = has_moved(status.lag, total)
        || status.worst_partitions.len() != worst.len()
        || status.worst_partitions.iter().zip(&worst).any(|(old, new)| {
            (&old.partition, &old.pod, &old.reason) != (&new.partition, &new.pod, &new.reason)
                || has_moved(old.lag, new.lag)
        });
    if is_news
        && (is_withdrawal || memory.lag_written_at.is_none_or(|at| alarm.has_passed(at, BETWEEN_WRITES)))
    {
        (status.lag, status.worst_partitions) = (total, worst);
    }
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
    let report = |partition: &PartitionState| PartitionReport {
        partition: partition.name.clone(),
        pod: partition.pod.clone(),
        lag: partition.lag.and_then(|lag| lag.try_into().ok()),
        reason: ["NoReader", "Behind"].get(partition.active_readers).unwrap_or(&"SeveralReaders").to_string(),
    };
    troubled.into_iter().take(MOST_REPORTED).map(report).collect()
}
