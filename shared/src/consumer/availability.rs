//! How many pods an update or a drain may take down.

use jiff::SignedDuration;

use super::{
    scaling::Assignment,
    spec::{OnFailure, StrategyKind, SuperStreamConsumerSpec},
};
use crate::{
    fault::Findings,
    units::{Amount, Scalar, within},
};

pub(super) const DEFAULT_MAX_UNAVAILABLE: u32 = 1;
pub(super) const DEFAULT_DEADLINE_SECONDS: u32 = 600;
const PROBATION_SECONDS: u32 = 10;
pub(super) const MAX_SECONDS: u32 = i32::MAX as u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Strategy {
    pub kind: StrategyKind,
    pub max_unavailable: Amount,
    pub min_ready: SignedDuration,
    pub deadline: SignedDuration,
    /// How long the first pods of a release must stay Ready without a restart. Zero where `minReadySeconds` is set.
    pub probation: SignedDuration,
    pub wait_for_reader: bool,
    pub wait_for_progress: WaitForProgress,
    pub is_paused: bool,
    pub rolls_back: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitForProgress {
    Never,
    /// The default. It is on for a release that begins once the program has stored, and waits for nothing unknown.
    OnceStored {
        /// False under `waitForReader: false`.
        may_wait_for_reader: bool,
    },
    Always,
}

impl Strategy {
    pub fn rolls(&self) -> bool {
        self.kind == StrategyKind::RollingRecreate
    }

    /// `maxUnavailable` for this many slots.
    pub fn limit(&self, slots: usize) -> usize {
        self.max_unavailable.rounded_down(slots).max(1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Budget {
    MinAvailable(Amount),
    MaxUnavailable(Amount),
}

impl Budget {
    /// How many of this many pods must stay, rounded as Kubernetes rounds for a Deployment.
    pub fn min_available(self, pods: usize) -> usize {
        match self {
            Self::MinAvailable(amount) => amount.rounded_up(pods),
            Self::MaxUnavailable(amount) => pods.saturating_sub(amount.rounded_up(pods)),
        }
    }
}

pub(super) fn strategy(spec: &SuperStreamConsumerSpec, findings: &mut Findings) -> Strategy {
    let written = spec.update_strategy.clone().unwrap_or_default();
    let kind = written.r#type.unwrap_or_default();
    // OnDelete ignores the other fields, so values stored for a rolling strategy cannot get in its way.
    let rolls = kind == StrategyKind::RollingRecreate;
    let max_unavailable = written.max_unavailable.and_then(|text| {
        let amount = Amount::parse(&text).and_then(|amount| match rolls && amount.is_zero() {
            true => Err(format!(
                "{text} lets no pod stop, so no update could move: write 1 or more, or use OnDelete"
            )),
            false => Ok(amount),
        });
        findings.accept("spec.updateStrategy.maxUnavailable", amount)
    });
    let mut seconds = |field: &str, written: Option<i32>, least| {
        findings.accept(format_args!("spec.updateStrategy.{field}"), within(written?, least..=MAX_SECONDS))
    };
    let min_ready = seconds("minReadySeconds", written.min_ready_seconds, 0).unwrap_or(0);
    let deadline = seconds("progressDeadlineSeconds", written.progress_deadline_seconds, 1)
        .unwrap_or(DEFAULT_DEADLINE_SECONDS);
    if rolls && deadline <= min_ready {
        let message = format!(
            "{min_ready} is not below progressDeadlineSeconds, {deadline}, so every release would stall: \
             lower it, or raise the deadline"
        );
        findings.deny("spec.updateStrategy.minReadySeconds", message);
    }
    let is_on = |switch: Option<bool>| rolls && switch == Some(true);
    let rolls_back = written.on_failure == Some(OnFailure::Rollback);
    for (field, is_set) in [
        ("waitForProgress", written.wait_for_progress == Some(true)),
        ("canary", written.canary.is_some()),
        ("paused", written.paused == Some(true)),
        ("onFailure", rolls_back),
    ] {
        if is_set && !rolls {
            findings.warn(
                format_args!("spec.updateStrategy.{field}"),
                "is ignored under OnDelete, where any pod that goes away comes back on the newest spec",
            );
        }
    }
    if is_on(written.wait_for_progress) && written.wait_for_reader == Some(false) {
        findings.warn("spec.updateStrategy.waitForReader", "false is ignored, as waitForProgress implies it");
    }
    let has_probation = rolls && written.min_ready_seconds.is_none();
    let probation = if has_probation { PROBATION_SECONDS.min(deadline / 2) } else { 0 };
    let has_offsets = spec.progress.as_ref().is_none_or(|progress| progress.enabled != Some(false));
    let wait_for_progress = match written.wait_for_progress {
        Some(true) if rolls => WaitForProgress::Always,
        None if rolls && has_offsets => {
            WaitForProgress::OnceStored { may_wait_for_reader: written.wait_for_reader != Some(false) }
        }
        _ => WaitForProgress::Never,
    };
    Strategy {
        kind,
        max_unavailable: max_unavailable.unwrap_or(Amount::Count(DEFAULT_MAX_UNAVAILABLE)),
        min_ready: SignedDuration::from_secs(if rolls { min_ready.into() } else { 0 }),
        deadline: SignedDuration::from_secs(deadline.into()),
        probation: SignedDuration::from_secs(probation.into()),
        wait_for_reader: is_on(written.wait_for_reader) || is_on(written.wait_for_progress),
        wait_for_progress,
        is_paused: is_on(written.paused),
        rolls_back: rolls && rolls_back,
    }
}

/// A Balanced pod proves itself no sooner than ten seconds and two stores after it has subscribed.
pub(super) fn warn_of_short_deadline(strategy: &Strategy, assignment: Assignment, findings: &mut Findings) {
    let seconds = strategy.deadline.as_secs();
    let may_fail = match strategy.wait_for_progress {
        WaitForProgress::Never => false,
        WaitForProgress::OnceStored { .. } => strategy.rolls_back,
        WaitForProgress::Always => true,
    };
    if may_fail && assignment != Assignment::PerPartition && seconds < 60 {
        findings.warn(
            "spec.updateStrategy.progressDeadlineSeconds",
            format!("{seconds} may fail a good release, as a Balanced pod takes about 30 s to show progress: write 60 or more"),
        );
    }
}

pub(super) fn budget(
    spec: &SuperStreamConsumerSpec,
    assignment: Assignment,
    findings: &mut Findings,
) -> Option<Budget> {
    const MIN: &str = "spec.podDisruptionBudget.minAvailable";
    const MAX: &str = "spec.podDisruptionBudget.maxUnavailable";
    let written = spec.pod_disruption_budget.clone().unwrap_or_default();
    let mut amount = |field, text: &Option<Scalar>| findings.accept(field, Amount::parse(text.as_ref()?));
    let (min, max) = (amount(MIN, &written.min_available), amount(MAX, &written.max_unavailable));
    let (budget, field, text) = match (written.min_available, written.max_unavailable) {
        (Some(min), Some(max)) => {
            let message =
                format!("minAvailable ({min}) and maxUnavailable ({max}) exclude each other: keep one");
            findings.deny("spec.podDisruptionBudget", message);
            return None;
        }
        (Some(text), None) => (Budget::MinAvailable(min?), MIN, text),
        (None, Some(text)) => (Budget::MaxUnavailable(max?), MAX, text),
        (None, None) => (Budget::MaxUnavailable(Amount::Count(1)), MAX, Scalar::Number(1)),
    };
    if written.enabled == Some(false) {
        return None;
    }
    // The number of partitions is not known here, so a PerPartition budget is judged at its roomiest.
    let pods = match assignment {
        Assignment::PerPartition => crate::stream::MAX_PARTITIONS,
        Assignment::Balanced { autoscaling: Some(autoscaling), .. } => autoscaling.min_replicas,
        Assignment::Balanced { replicas, .. } => replicas,
    } as usize;
    if pods > 0 && budget.min_available(pods) >= pods {
        findings.warn(
            field,
            format!("{text} allows no eviction, so draining a node will hang: leave room for one"),
        );
    }
    Some(budget)
}
