//! Scaling on lag.

use std::fmt;

use jiff::{SignedDuration, Timestamp};
use weir_shared::consumer::{Assignment, ScaleTarget};

use super::partition::PartitionState;
use crate::requeue::{Requeue, after};

/// A change of `spec.replicas`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    pub replicas: u32,
    pub cause: ScaleCause,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ScaleCause {
    OutOfBounds,
    LagIsHigh,
    LagHasStayedLow,
}

impl fmt::Display for ScaleCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OutOfBounds => "it was outside the bounds of autoscaling",
            Self::LagIsHigh => "lag is above targetLag",
            Self::LagHasStayedLow => "lag has stayed below targetLag",
        })
    }
}

/// A stretch of time in which fewer pods would have done.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StabilizationWindow {
    since: Timestamp,
    /// The most pods that were needed in it.
    peak: u32,
    /// The pods there were. Another count starts another window.
    replicas: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Load<'a> {
    pub partition_count: usize,
    /// Empty when the broker cannot tell.
    pub partitions: &'a [PartitionState],
}

#[derive(Debug, Default)]
pub(crate) struct Scaling {
    pub scale: Option<Scale>,
    /// To be remembered for the next pass.
    pub window: Option<StabilizationWindow>,
}

/// Scales up at once, and down only when `window` has lasted for `length`.
pub(crate) fn plan(
    assignment: Assignment,
    load: Load,
    window: Option<StabilizationWindow>,
    length: SignedDuration,
    now: Timestamp,
) -> (Scaling, Requeue) {
    let steady = || (Scaling::default(), Requeue::Never);
    let scale =
        |replicas, cause| (Scaling { scale: Some(Scale { replicas, cause }), window: None }, Requeue::Never);
    let Assignment::Balanced { replicas, autoscaling: Some(autoscaling) } = assignment else {
        return steady();
    };
    let bounded =
        |count: u32| count.clamp(autoscaling.min_replicas, autoscaling.ceiling(load.partition_count));

    // A HorizontalPodAutoscaler keeps the bounds itself, except that it leaves zero alone.
    let keeps_bounds = matches!(autoscaling.target, ScaleTarget::Lag(_)) || replicas == 0;
    if keeps_bounds && bounded(replicas) != replicas {
        return scale(bounded(replicas), ScaleCause::OutOfBounds);
    }
    let ScaleTarget::Lag(target) = autoscaling.target else { return steady() };
    let Some(needed) = pods_needed(load.partitions, target).map(bounded) else { return steady() };
    if needed > replicas {
        return scale(needed, ScaleCause::LagIsHigh);
    }
    if needed == replicas {
        return steady();
    }
    let window = match window {
        Some(open) if open.replicas == replicas => {
            StabilizationWindow { peak: open.peak.max(needed), ..open }
        }
        _ => StabilizationWindow { since: now, peak: needed, replicas },
    };
    let ends_at = after(window.since, length);
    if ends_at <= now {
        return scale(window.peak, ScaleCause::LagHasStayedLow);
    }
    (Scaling { scale: None, window: Some(window) }, Requeue::At(ends_at))
}

/// Unknown unless every partition's lag is known. A partition has one reader however far behind it is, so it
/// can ask for at most one pod.
fn pods_needed(partitions: &[PartitionState], target: u64) -> Option<u32> {
    if partitions.is_empty() {
        return None;
    }
    let mut total = 0;
    for partition in partitions {
        total += u128::from(partition.lag?.min(target));
    }
    total.div_ceil(target.into()).try_into().ok()
}
