//! Whether a pod counts as available.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};
use weir_shared::consumer::{Assignment, Strategy};

use super::readers::{Readers, Subscribed};
use crate::{
    objects::Pod,
    requeue::{Requeue, after},
    snapshot::Pods,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Health {
    /// There is no pod, or it is not Ready.
    Down,
    /// Ready, but not yet for `minReadySeconds`.
    Young,
    /// Ready, but the broker shows no subscription of it.
    NotReading,
    /// Ready, but the broker cannot tell whether it reads.
    ReadingUnknown,
    // A release's trial finds the next four.
    /// On probation: it has not been Ready for long enough without a restart.
    Unsettled,
    /// It has neither caught up nor moved the stored offset.
    NoProgress,
    /// One of its partitions is stuck.
    Stuck,
    /// The stored offsets cannot tell.
    ProgressUnknown,
    Available,
}

impl Health {
    pub(crate) fn is_unknown(self) -> bool {
        matches!(self, Self::ReadingUnknown | Self::ProgressUnknown)
    }

    /// Whether it is Ready, and known to do no work.
    pub(crate) fn is_idle(self) -> bool {
        matches!(self, Self::NotReading | Self::Stuck)
    }
}

/// The health of a consumer's live pods, by their numbers.
pub(crate) struct PodHealth(HashMap<u32, Health>);

impl PodHealth {
    pub(crate) fn of(&self, pod: Option<&Pod>) -> Health {
        pod.and_then(|pod| self.0.get(&pod.number)).copied().unwrap_or(Health::Down)
    }
}

pub(crate) fn assess(
    pods: Pods,
    assignment: Assignment,
    strategy: &Strategy,
    readers: &Readers,
    now: Timestamp,
) -> (PodHealth, Requeue) {
    let (mut all, mut earliest) = (HashMap::new(), Requeue::Never);
    for pod in pods.live() {
        let partition = (assignment == Assignment::PerPartition).then_some(pod.reads.as_str());
        let (health, requeue) = assess_pod(pod, partition, strategy, readers, now);
        all.insert(pod.number, health);
        earliest = earliest.min(requeue);
    }
    (PodHealth(all), earliest)
}

fn assess_pod(
    pod: &Pod,
    partition: Option<&str>,
    strategy: &Strategy,
    readers: &Readers,
    now: Timestamp,
) -> (Health, Requeue) {
    if strategy.wait_for_reader && pod.is_ready() {
        match readers.subscribed(pod, partition) {
            Subscribed::Unknown => return (Health::ReadingUnknown, Requeue::Never),
            Subscribed::No => return (Health::NotReading, Requeue::Never),
            Subscribed::IfStillThere(at) if now < at => return (Health::NotReading, Requeue::At(at)),
            Subscribed::IfStillThere(_) | Subscribed::Yes => {}
        }
    }
    by_readiness(pod, strategy, now)
}

/// By what Kubernetes alone says of it.
pub(crate) fn by_readiness(pod: &Pod, strategy: &Strategy, now: Timestamp) -> (Health, Requeue) {
    let Some(ready_since) = pod.ready_since else { return (Health::Down, Requeue::Never) };
    // Kubernetes rounds the time down to a second.
    let available_at = after(ready_since, strategy.min_ready + SignedDuration::from_secs(1));
    if strategy.min_ready.is_zero() || available_at <= now {
        (Health::Available, Requeue::Never)
    } else {
        (Health::Young, Requeue::At(available_at))
    }
}
