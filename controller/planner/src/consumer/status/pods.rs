//! What is wrong with a pod, in words.

use jiff::SignedDuration;
use weir_shared::{condition::Why, fault::some_of, reason::Reason};

use super::stages::Stages;
use crate::{
    consumer::{
        input::Pod,
        slot::{Health, Slot},
    },
    driver::{Clock, after},
};

/// How long after its grace period a pod is taken to be stuck.
const TERMINATION_TIMEOUT: SignedDuration = SignedDuration::from_secs(15);

/// Why a slot is not available, as the rest of a sentence that begins with its pod's name.
pub(super) fn trouble(stages: &Stages, slot: &Slot) -> String {
    let strategy = &stages.cx.consumer.strategy;
    let Some(pod) = slot.pod else {
        return match slot.blocker {
            Some(blocker) => format!("waits until {} is gone", blocker.name),
            None if stages.observed.holds.delays(stages.cx, slot.number) => {
                "is yet to start, once the broker has told of its offset".to_owned()
            }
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
        Health::NoProgress if has_letter(stages, slot) => {
            "is Ready, but sets messages aside as dead letters, which proves nothing (waitForProgress)"
                .to_owned()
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

fn has_letter(stages: &Stages, slot: &Slot) -> bool {
    stages
        .observed
        .proof
        .evidence
        .as_ref()
        .zip(slot.pod)
        .is_some_and(|(evidence, pod)| evidence.of(pod).has_letter)
}

pub(super) fn stuck_terminating<'p>(pods: impl Iterator<Item = &'p Pod>, clock: &Clock) -> Option<Why> {
    let is_stuck = |pod: &&Pod| {
        pod.terminating_until
            .is_some_and(|grace_ends| !clock.is_before(after(grace_ends, TERMINATION_TIMEOUT)))
    };
    let mut stuck = Vec::from_iter(pods.filter(is_stuck));
    if stuck.is_empty() {
        return None;
    }
    stuck.sort_by_key(|pod| pod.number);
    let names =
        stuck.iter().map(|pod| format!("{} on node {}", pod.name, pod.node.as_deref().unwrap_or("(none)")));
    let remedy = "Weir never forces a deletion, as the process may still run: if the node is lost, delete it or \
                  taint it node.kubernetes.io/out-of-service; otherwise check the pod's finalizers";
    let message = format!("{} is stuck terminating. {remedy}", some_of(names));
    Some(Why::new(Reason::PodStuckTerminating, message))
}
