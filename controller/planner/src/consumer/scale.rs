//! Scaling: how many pods the lag calls for, and how fast the surplus ones leave.

use weir_shared::{
    consumer::ScaleTarget,
    fault::{some_of, word},
};

use super::{
    context::Context,
    desired::Desired,
    input::{StabilizationWindow, end_of_grace},
    observe::{Observed, partition::Duty},
    writes::{Scale, ScaleCause, Stop},
};
use crate::driver::after;

#[derive(Debug, Default)]
pub(crate) struct Scaling {
    pub scale: Option<Scale>,
    /// To be remembered for the next pass.
    pub window: Option<StabilizationWindow>,
}

impl Scaling {
    fn to(replicas: u32, cause: ScaleCause) -> Self {
        Self { scale: Some(Scale { replicas, cause }), window: None }
    }
}

/// How far the partitions' lags can be trusted. Ordered from the best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Certainty {
    Known,
    Unconfirmed,
    Unknown,
}

/// Scales up at once, and down only when fewer pods would have done for a whole window.
pub(crate) fn on_lag(cx: &Context, desired: &Desired, observed: &Observed) -> Scaling {
    let (Some((replicas, autoscaling)), Duty::Reading | Duty::Asleep) =
        (cx.assigner.autoscaling(), observed.duty)
    else {
        return Scaling::default();
    };
    let bounded =
        |count: u32| count.clamp(autoscaling.min_replicas, autoscaling.ceiling(observed.partitions.len()));

    // A HorizontalPodAutoscaler keeps the bounds itself, except that it leaves zero alone.
    let keeps_bounds = matches!(autoscaling.target, ScaleTarget::Lag(_)) || replicas == 0;
    if keeps_bounds && bounded(replicas) != replicas {
        return Scaling::to(bounded(replicas), ScaleCause::OutOfBounds);
    }
    let ScaleTarget::Lag(target) = autoscaling.target else { return Scaling::default() };
    let (needed, certainty) = pods_needed(observed, target);
    let needs_a_pod = match certainty {
        Certainty::Known => obstacle_to_sleep(cx, desired, observed).is_some(),
        Certainty::Unconfirmed => false,
        Certainty::Unknown => true,
    };
    let needed = bounded(needed.max(needs_a_pod.into()));
    if needed > replicas {
        return Scaling::to(needed, if replicas == 0 { ScaleCause::Woken } else { ScaleCause::LagIsHigh });
    }
    let open_window = cx.memory.stabilization.filter(|window| window.replicas == replicas);
    match certainty {
        Certainty::Known if needed < replicas => scale_down(cx, open_window, replicas, needed),
        Certainty::Unconfirmed => Scaling { scale: None, window: open_window },
        Certainty::Known | Certainty::Unknown => Scaling::default(),
    }
}

fn scale_down(cx: &Context, open_window: Option<StabilizationWindow>, replicas: u32, needed: u32) -> Scaling {
    let window = match open_window {
        Some(open) => StabilizationWindow { peak: open.peak.max(needed), ..open },
        None => StabilizationWindow { since: cx.now(), peak: needed, replicas },
    };
    let has_lasted = !cx.clock.is_before(after(window.since, cx.snapshot.stabilization_window));
    let scale = has_lasted.then_some(Scale { replicas: window.peak, cause: ScaleCause::LagHasStayedLow });
    // The window stays until the write is tried, which may take another pass.
    Scaling { scale, window: Some(window) }
}

/// The pods that the known lags call for. A partition has one reader however far behind it is, so it can ask for at
/// most one pod.
fn pods_needed(Observed { partitions, offsets, .. }: &Observed, target: u64) -> (u32, Certainty) {
    // Until each partition is measured, the program may turn out to have stored.
    if !offsets.tell_of_program && offsets.is_any_pending {
        return (0, Certainty::Unconfirmed);
    }
    let mut total = 0;
    let mut certainty = Certainty::Known;
    for partition in partitions {
        match partition.lag {
            _ if offsets.tell_of_program && partition.is_unconfirmed => {
                certainty = certainty.max(Certainty::Unconfirmed)
            }
            Some(lag) => total += u128::from(lag.min(target)),
            None => certainty = Certainty::Unknown,
        }
    }
    (total.div_ceil(target.into()).try_into().unwrap_or(u32::MAX), certainty)
}

/// What keeps the consumer from sleeping even while no message waits. With no stored offset, a client may skip the
/// message that wakes it. A sidecar skips none.
pub(crate) fn obstacle_to_sleep(cx: &Context, desired: &Desired, observed: &Observed) -> Option<String> {
    if !desired.is_saved() {
        return Some("its newest spec has yet to prove itself".to_owned());
    }
    if !observed.offsets.has_stored {
        return Some("its program has yet to store an offset".to_owned());
    }
    let needs_offsets = !cx.snapshot.is_read_by_sidecars();
    let lacking = observed
        .partitions
        .iter()
        .filter(|partition| partition.measure.is_none() || (needs_offsets && partition.stored.is_none()));
    let names = some_of(lacking.map(|partition| word(&partition.name)));
    (!names.is_empty()).then(|| format!("no stored offset is known on {names}"))
}

/// Those that the broker shares partitions among leave one at a time: when a second leaves in the middle of the
/// first's handover, the broker can end up with no active reader.
pub(crate) fn surplus_to_stop<'a>(
    cx: &Context,
    Observed { layout, readers, .. }: &Observed<'a>,
) -> Vec<Stop<'a>> {
    let hands_over = cx.assigner.hands_over() && !layout.slots.is_empty() && readers.may_read();
    let (reading, mut stops): (Vec<Stop>, Vec<Stop>) =
        layout.surplus.iter().cloned().partition(|stop| hands_over && stop.pod.is_ready());
    if let Some(next) = reading.into_iter().next() {
        match end_of_grace(cx.pods().own(), cx.now()) {
            Some(grace_ends) => cx.clock.wake_at(grace_ends),
            None => stops.push(next),
        }
    }
    stops
}
