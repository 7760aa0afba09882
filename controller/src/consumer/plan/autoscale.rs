//! Scaling on lag.

use jiff::Timestamp;
use weir_shared::consumer::{Assignment, ScaleTarget};

use super::{Observed, PartitionState, Step, step::Alarm};

/// A stretch of time in which fewer pods would have done.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Calm {
    since: Timestamp,
    /// The most pods that were needed in it.
    peak: u32,
    /// The pods there were. Another count starts another stretch.
    replicas: u32,
}

/// The change of `replicas` that is due, and the calm to remember.
pub fn decide(
    observed: &Observed,
    assignment: Assignment,
    partition_count: usize,
    partitions: &[PartitionState],
    calm: Option<Calm>,
    alarm: &mut Alarm,
) -> (Option<Step<'static>>, Option<Calm>) {
    let Assignment::Balanced { replicas, autoscaling: Some(autoscaling) } = assignment else {
        return (None, None);
    };
    let scale = |replicas, why: &str| (Some(Step::Scale { replicas, why: why.to_owned() }), None);
    let bounded = |count: u32| count.clamp(autoscaling.min_replicas, autoscaling.ceiling(partition_count));
    // A HorizontalPodAutoscaler keeps the bounds itself, except that it leaves zero alone.
    let is_ours = matches!(autoscaling.target, ScaleTarget::Lag(_)) || replicas == 0;
    if is_ours && bounded(replicas) != replicas {
        return scale(bounded(replicas), "it was outside the bounds of autoscaling");
    }
    let ScaleTarget::Lag(target) = autoscaling.target else { return (None, None) };
    let Some(needed) = pods_needed(partitions, target).map(bounded) else { return (None, None) };
    if needed > replicas {
        return scale(needed, "lag is above targetLag");
    }
    if needed == replicas {
        return (None, None);
    }
    let calm = calm.filter(|calm| calm.replicas == replicas).unwrap_or(Calm {
        since: observed.now,
        peak: 0,
        replicas,
    });
    let calm = Calm { peak: calm.peak.max(needed), ..calm };
    if alarm.has_passed(calm.since, observed.quiet_window) {
        return scale(calm.peak, "lag has stayed below targetLag");
    }
    (None, Some(calm))
}

/// A partition has one reader however far behind it is, so it can ask for at most one pod.
fn pods_needed(partitions: &[PartitionState], target: u64) -> Option<u32> {
    let shares = partitions.iter().map(|partition| Some(u128::from(partition.lag?.min(target))));
    shares.reduce(|a, b| Some(a? + b?))??.div_ceil(target.into()).try_into().ok()
}
