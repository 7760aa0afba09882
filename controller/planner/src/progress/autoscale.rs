//! Scaling on lag.

use std::fmt;

use jiff::{SignedDuration, Timestamp};
use weir_shared::{
    consumer::{Assignment, ScaleTarget},
    fault::{some_of, word},
};

use super::advancing::Assessment;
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
    Woken,
}

impl fmt::Display for ScaleCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OutOfBounds => "it was outside the bounds of autoscaling",
            Self::LagIsHigh => "lag is above targetLag",
            Self::LagHasStayedLow => "lag has stayed below targetLag",
            Self::Woken => "there is a message, a release, or no way to tell",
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
    pub progress: &'a Assessment,
    /// Otherwise a consumer that predates true lag could scale up at the upgrade, so the lesser figure counts.
    pub has_opted_in: bool,
    pub has_release: bool,
}

impl Load<'_> {
    /// Unknown unless every partition's lag is known. A partition has one reader however far behind it is, so it can
    /// ask for at most one pod.
    fn pods_needed(self, target: u64) -> Option<u32> {
        let mut total = 0;
        for partition in &self.progress.partitions {
            let lag =
                if self.has_opted_in { partition.lag? } else { partition.lag?.min(partition.undelivered?) };
            total += u128::from(lag.min(target));
        }
        total.div_ceil(target.into()).try_into().ok()
    }

    /// What keeps the consumer from sleeping even while no message waits. With no stored offset, a client may skip the
    /// message that wakes it.
    pub(crate) fn obstacle_to_sleep(self) -> Option<String> {
        let partitions = &self.progress.partitions;
        let lacking =
            partitions.iter().filter(|it| it.measure.is_none_or(|measure| measure.stored.is_none()));
        match some_of(lacking.map(|it| word(&it.name))) {
            _ if self.has_release => Some("its newest spec has yet to prove itself".to_owned()),
            names if names.is_empty() => None,
            names => Some(format!("no stored offset is known on {names}")),
        }
    }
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
    let bounded = |count: u32| {
        count.clamp(autoscaling.min_replicas, autoscaling.ceiling(load.progress.partitions.len()))
    };

    // A HorizontalPodAutoscaler keeps the bounds itself, except that it leaves zero alone.
    let keeps_bounds = matches!(autoscaling.target, ScaleTarget::Lag(_)) || replicas == 0;
    if keeps_bounds && bounded(replicas) != replicas {
        return scale(bounded(replicas), ScaleCause::OutOfBounds);
    }
    let ScaleTarget::Lag(target) = autoscaling.target else { return steady() };
    if load.progress.is_pending {
        return steady();
    }
    let needed = load.pods_needed(target);
    let may_sleep = needed == Some(0) && load.obstacle_to_sleep().is_none();
    if replicas == 0 && !may_sleep {
        return scale(bounded(needed.unwrap_or(1).max(1)), ScaleCause::Woken);
    }
    let Some(needed) = needed.map(|needed| bounded(needed.max(u32::from(!may_sleep)))) else {
        return steady();
    };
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
