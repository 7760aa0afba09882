//! Composes the status, and decides when it is written and which events go with it.

use jiff::SignedDuration;
use weir_shared::{
    condition::{CONSUMING, Condition, Conditions, READY, RECONCILING, STALLED, SUSPENDED, Why},
    consumer::{SuperStreamConsumerStatus, UpdateProgress},
    naming::CONSUMER_LABEL,
};

use super::{Memory, Observed, Step, release, step::Alarm};
use crate::notice::{Notice, turned};

/// A thousand pods that turn Ready should not cost a thousand writes.
const BETWEEN_COUNTS: SignedDuration = SignedDuration::from_secs(1);

pub struct Counts {
    pub desired: usize,
    pub updated: usize,
}

pub struct Verdict {
    pub ready: (bool, Why),
    pub reconciling: Option<Why>,
    pub stalled: Option<Why>,
    pub suspended: Option<Why>,
    /// Absent when there is nothing that should be read.
    pub consuming: Option<(Option<bool>, Why)>,
}

pub fn compose(
    observed: &Observed,
    counts: Counts,
    verdict: &Verdict,
    update_progress: Option<UpdateProgress>,
) -> SuperStreamConsumerStatus {
    let old = &observed.status;
    let mut conditions = Conditions::after(&old.conditions, observed.generation, observed.now);
    match &verdict.stalled {
        Some(stalled) => conditions.set(READY, Some(false), stalled),
        None => conditions.set(READY, Some(verdict.ready.0), &verdict.ready.1),
    }
    conditions.raise(RECONCILING, verdict.reconciling.as_ref().filter(|_| verdict.stalled.is_none()));
    conditions.raise(STALLED, verdict.stalled.as_ref());
    conditions.raise(SUSPENDED, verdict.suspended.as_ref());
    if let Some((holds, why)) = &verdict.consuming {
        conditions.set(CONSUMING, *holds, why);
    }
    let count = |count: usize| count.try_into().unwrap_or(i32::MAX);
    let is_read = verdict.consuming.is_some();
    SuperStreamConsumerStatus {
        observed_generation: Some(observed.generation),
        desired_replicas: count(counts.desired),
        replicas: count(observed.live_pods().count()),
        ready_replicas: count(observed.live_pods().filter(|pod| pod.is_ready()).count()),
        updated_replicas: count(counts.updated),
        selector: Some(format!("{CONSUMER_LABEL}={}", observed.address.name)),
        update_progress,
        lag: old.lag.filter(|_| is_read),
        worst_partitions: if is_read { old.worst_partitions.clone() } else { Vec::new() },
        conditions: conditions.finish(),
    }
}

/// The write of `new`, unless nothing has changed, or only counts have and it is too soon.
pub fn step(
    observed: &Observed,
    new: &SuperStreamConsumerStatus,
    memory: &Memory,
    alarm: &mut Alarm,
) -> Option<Step<'static>> {
    let old = &observed.status;
    let is_urgent = old.observed_generation != new.observed_generation
        || release::differ(old.update_progress.as_ref(), new.update_progress.as_ref())
        || old.conditions.len() != new.conditions.len()
        || turned(&old.conditions, &new.conditions).next().is_some();
    let is_due =
        |alarm: &mut Alarm| memory.status_written_at.is_none_or(|at| alarm.has_passed(at, BETWEEN_COUNTS));
    (old != new && (is_urgent || is_due(alarm)))
        .then(|| Step::Status(Box::new(new.clone()), notices(old, new)))
}

fn notices(old: &SuperStreamConsumerStatus, new: &SuperStreamConsumerStatus) -> Vec<Notice> {
    let is_settled = new.conditions.iter().all(|condition| condition.type_ != RECONCILING);
    let notice = |condition: &Condition| {
        let Condition { type_, status, reason, message, .. } = condition;
        match (type_.as_str(), status.as_str(), reason.as_str()) {
            (STALLED, ..) | (READY, _, "SuperStreamNotFound" | "ReferenceNotAllowed") => {
                Some(Notice::warning(reason, message))
            }
            (CONSUMING, "False", _) if is_settled => Some(Notice::warning(reason, message)),
            (READY, "True", _) | (RECONCILING, _, "WaitingForUpdateGroup") => {
                Some(Notice::normal(reason, message))
            }
            _ => None,
        }
    };
    let mut notices: Vec<Notice> = turned(&old.conditions, &new.conditions).filter_map(notice).collect();
    if let (Some(before), Some(after)) = (&old.update_progress, &new.update_progress) {
        let (was_open, is_open) = (before.update_ended_at.is_none(), after.update_ended_at.is_none());
        if is_open && (before.release != after.release || !was_open) {
            notices
                .insert(0, Notice::normal("UpdateStarted", format!("release {} has begun", after.release)));
        }
    }
    notices
}
