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
    pub has_release: bool,
}

/// How far the partitions' lags can be trusted. Ordered from the best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Certainty {
    Known,
    Unconfirmed,
    Unknown,
}

impl Load<'_> {
    /// The pods that the known lags call for. A partition has one reader however far behind it is, so it can ask for at
    /// most one pod.
    fn pods_needed(self, target: u64) -> (u32, Certainty) {
        let Assessment { partitions, goes_by_offsets, is_any_pending, .. } = self.progress;
        // Until each partition is measured, the program may turn out to have stored.
        if !goes_by_offsets && *is_any_pending {
            return (0, Certainty::Unconfirmed);
        }
        let (mut total, mut certainty) = (0, Certainty::Known);
        for partition in partitions {
            match partition.lag {
                _ if *goes_by_offsets && partition.is_unconfirmed => {
                    certainty = certainty.max(Certainty::Unconfirmed)
                }
                Some(lag) => total += u128::from(lag.min(target)),
                None => certainty = Certainty::Unknown,
            }
        }
        (total.div_ceil(target.into()).try_into().unwrap_or(u32::MAX), certainty)
    }

    /// What keeps the consumer from sleeping even while no message waits. With no stored offset, a client may skip the
    /// message that wakes it.
    pub(crate) fn obstacle_to_sleep(self) -> Option<String> {
        let lacking =
            self.progress.partitions.iter().filter(|it| it.measure.is_none() || it.stored.is_none());
        match some_of(lacking.map(|it| word(&it.name))) {
            _ if self.has_release => Some("its newest spec has yet to prove itself".to_owned()),
            _ if self.progress.has_stored != Some(true) => {
                Some("its program has yet to store an offset".to_owned())
            }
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
    let (needed, certainty) = load.pods_needed(target);
    let may_sleep = certainty == Certainty::Known && load.obstacle_to_sleep().is_none();
    let fewest = u32::from(!may_sleep && certainty != Certainty::Unconfirmed);
    let needed = bounded(needed.max(fewest));
    if needed > replicas {
        return scale(needed, if replicas == 0 { ScaleCause::Woken } else { ScaleCause::LagIsHigh });
    }
    let open = window.filter(|open| open.replicas == replicas);
    match certainty {
        Certainty::Known if needed < replicas => {}
        Certainty::Unconfirmed => return (Scaling { scale: None, window: open }, Requeue::Never),
        Certainty::Known | Certainty::Unknown => return steady(),
    }
    let window = match open {
        Some(open) => StabilizationWindow { peak: open.peak.max(needed), ..open },
        None => StabilizationWindow { since: now, peak: needed, replicas },
    };
    let ends_at = after(window.since, length);
    if ends_at <= now {
        // The window stays until the write is tried, which may take another pass.
        let scale = Scale { replicas: window.peak, cause: ScaleCause::LagHasStayedLow };
        return (Scaling { scale: Some(scale), window: Some(window) }, Requeue::Never);
    }
    (Scaling { scale: None, window: Some(window) }, Requeue::At(ends_at))
}
