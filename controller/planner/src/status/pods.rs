//! What is wrong with a pod, in words.

use jiff::{SignedDuration, Timestamp};
use weir_shared::{condition::Why, consumer::Strategy, fault::some_of, reason::Reason};

use crate::{
    objects::Pod,
    progress::health::Health,
    requeue::{Requeue, after},
    slots::slot::Slot,
};

/// How long after its grace period a pod is taken to be stuck.
const TERMINATION_TIMEOUT: SignedDuration = SignedDuration::from_secs(15);

/// Why a slot is not available, as the rest of a sentence that begins with its pod's name.
pub(crate) fn trouble(slot: &Slot, strategy: &Strategy) -> String {
    let Some(pod) = slot.pod else {
        return match slot.blocker {
            Some(blocker) => format!("waits until {} is gone", blocker.name),
            None if slot.is_delayed => "is yet to start, once the broker has told of its offset".to_owned(),
            None => "is yet to start".to_owned(),
        };
    };
    match slot.health {
        _ if pod.is_terminating() => "is terminating".to_owned(),
        Health::Young => "has not been Ready for minReadySeconds".to_owned(),
        Health::NotReading => {
            let field = if strategy.wait_for_reader { "waitForReader" } else { "waitForProgress" };
            format!("is Ready, but the broker shows no reader from it ({field})")
        }
        Health::Unsettled => {
            let past = if pod.restarted_at.is_some() { "has restarted, and " } else { "" };
            format!("{past}has yet to stay Ready for {} s", strategy.probation.as_secs())
        }
        Health::NoProgress => {
            "is Ready, but has neither caught up nor moved the stored offset (waitForProgress)".to_owned()
        }
        Health::Stuck => {
            "is Ready, but is stuck: messages wait, and it stores no offset (waitForProgress)".to_owned()
        }
        _ => {
            let state =
                if pod.has_exited() { "has exited, and is replaced with back-off" } else { "is not Ready" };
            let node = pod.node.as_ref().map(|node| format!(" on node {node}")).unwrap_or_default();
            let trouble = pod.trouble.as_ref().map(|trouble| format!(": {trouble}")).unwrap_or_default();
            format!("{state}{node}{trouble}")
        }
    }
}

pub(crate) fn stuck_terminating<'p>(
    pods: impl Iterator<Item = &'p Pod>,
    now: Timestamp,
) -> (Option<Why>, Requeue) {
    let (mut stuck, mut requeue) = (Vec::new(), Requeue::Never);
    for pod in pods {
        match pod.terminating_until.map(|grace_ends| after(grace_ends, TERMINATION_TIMEOUT)) {
            Some(stuck_at) if stuck_at <= now => stuck.push(pod),
            Some(stuck_at) => requeue = requeue.min(Requeue::At(stuck_at)),
            None => {}
        }
    }
    if stuck.is_empty() {
        return (None, requeue);
    }
    stuck.sort_by_key(|pod| pod.number);
    let names =
        stuck.iter().map(|pod| format!("{} on node {}", pod.name, pod.node.as_deref().unwrap_or("(none)")));
    let remedy = "Weir never forces a deletion, as the process may still run: if the node is lost, delete it or \
                  taint it node.kubernetes.io/out-of-service; otherwise check the pod's finalizers";
    let message = format!("{} is stuck terminating. {remedy}", some_of(names));
    (Some(Why::new(Reason::PodStuckTerminating, message)), requeue)
}
