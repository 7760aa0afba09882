//! How a consumer's stored offsets are judged.

use jiff::SignedDuration;

use super::spec::{Restart, StartFrom, SuperStreamConsumerSpec};
use crate::{fault::Findings, units::within};

const DEFAULT_STUCK_AFTER_SECONDS: u32 = 300;
const MAX_STUCK_AFTER_SECONDS: u32 = 30 * 86_400;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    pub stuck_after: SignedDuration,
    pub tolerance: u64,
    pub restart: Restart,
}

/// Nothing, if it is turned off.
pub(super) fn progress(spec: &SuperStreamConsumerSpec, findings: &mut Findings) -> Option<Progress> {
    let written = spec.progress.clone().unwrap_or_default();
    let seconds = written.stuck_after_seconds.and_then(|seconds| {
        findings.accept("spec.progress.stuckAfterSeconds", within(seconds, 1..=MAX_STUCK_AFTER_SECONDS))
    });
    let tolerance = written.tolerance.and_then(|count| {
        let count =
            u64::try_from(count).or(Err(format!("{count} is out of range: write 0 or more messages")));
        findings.accept("spec.progress.tolerance", count)
    });
    let restart = written.restart.unwrap_or_default();
    if written.enabled != Some(false) {
        return Some(Progress {
            stuck_after: SignedDuration::from_secs(seconds.unwrap_or(DEFAULT_STUCK_AFTER_SECONDS).into()),
            tolerance: tolerance.unwrap_or(0),
            restart,
        });
    }
    let conflict = "needs the stored offsets, which progress.enabled: false keeps Weir from reading: remove one of the two";
    if restart != Restart::Never {
        findings.deny("spec.progress.restart", format!("{restart:?} {conflict}"));
    }
    if spec.update_strategy.as_ref().is_some_and(|it| it.wait_for_progress == Some(true)) {
        findings.deny("spec.updateStrategy.waitForProgress", format!("true {conflict}"));
    }
    if let Some(start @ (StartFrom::First | StartFrom::End)) = spec.start_from {
        findings.deny("spec.startFrom", format!("{start:?} {conflict}"));
    }
    if spec.autoscaling.as_ref().is_some_and(|it| it.min_replicas == Some(0) && it.enabled != Some(false)) {
        findings.deny("spec.autoscaling.minReplicas", format!("0 {conflict}"));
    }
    None
}
