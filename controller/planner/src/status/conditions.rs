//! Puts an active consumer's situation into words: its conditions.

use std::collections::HashSet;

use jiff::Timestamp;
use weir_shared::{
    condition::{RECONCILING, Why},
    consumer::{Assignment, Consumer, SuperStreamConsumerStatus},
    fault::{counted, some_of, word},
    naming::{REVISION_LABEL, pod_name},
    reason::Reason,
    stream::Topology,
};

use super::pods::{stuck_terminating, trouble};
use crate::{
    progress::health::Health,
    release::{Release, phase::QueuePosition},
    requeue::Requeue,
    slots::slot::{Layout, Slot},
    snapshot::Pods,
    state::Refusal,
};

/// What each condition should say. `stalled` overrides `ready` and `reconciling`.
#[derive(Debug)]
pub struct Report {
    pub ready: (bool, Why<Reason>),
    pub reconciling: Option<Why<Reason>>,
    pub stalled: Option<Why<Reason>>,
    pub suspended: Option<Why<Reason>>,
    /// Absent when there is nothing that should be read.
    pub consuming: Option<(Option<bool>, Why<Reason>)>,
}

impl Report {
    pub fn new(is_ready: bool, why: Why<Reason>) -> Self {
        Self { ready: (is_ready, why), reconciling: None, stalled: None, suspended: None, consuming: None }
    }
}

/// What the earlier stages have found.
pub struct Situation<'a> {
    pub name: &'a str,
    pub consumer: &'a Consumer,
    pub topology: &'a Topology,
    pub stored: &'a SuperStreamConsumerStatus,
    pub pods: Pods<'a>,
    pub layout: &'a Layout<'a>,
    pub release: &'a Release,
    /// The number of a slot whose next pod failed its dry run, and the API server's words.
    pub rejection: Option<&'a (u32, String)>,
    pub refused_start: Option<&'a (u32, Refusal)>,
    pub refused_owned: Option<&'a Why<Reason>>,
    pub owned_remarks: &'a [String],
    pub zones_failure: Option<&'a str>,
    pub consuming: &'a (Option<bool>, Why<Reason>),
    pub is_asleep: bool,
    /// Why a consumer that may sleep does not.
    pub awake: Option<String>,
}

impl Situation<'_> {
    pub fn report(&self, now: Timestamp) -> (Report, Requeue) {
        // A stuck pod stalls the consumer only if it keeps a slot from being filled.
        let in_the_way = self.slots().filter_map(|slot| slot.pod.or(slot.blocker));
        let (blocking, blocking_requeue) = stuck_terminating(in_the_way, now);
        let (stuck, stuck_requeue) = stuck_terminating(self.pods.own(), now);
        let stalled =
            self.refused().or(blocking).or_else(|| self.overdue()).or_else(|| self.refused_owned.cloned());

        let reconciling = self.reconciling();
        let (is_ready, Why { reason, mut message }) = self.ready(reconciling.as_ref());
        let zones = self.zones_failure.map(|failure| format!("the last scale-in ignored zones: {failure}"));
        let remarks = [
            self.unmatched_keys(),
            self.left_to_delete(),
            stuck.map(|why| why.message),
            zones,
            self.awake.clone(),
        ];
        for remark in remarks.iter().flatten().chain(self.owned_remarks) {
            message = format!("{message}; {remark}");
        }
        let consuming = (!self.is_asleep).then(|| self.consuming.clone());
        let report =
            Report { reconciling, stalled, consuming, ..Report::new(is_ready, Why::new(reason, message)) };
        (report, blocking_requeue.min(stuck_requeue))
    }

    fn slots(&self) -> std::slice::Iter<'_, Slot<'_>> {
        self.layout.slots.iter()
    }

    fn refused(&self) -> Option<Why<Reason>> {
        if let Some((number, message)) = self.rejection {
            let pod = pod_name(self.name, *number);
            let mut pods = self.pods.own();
            if pods.any(|it| it.number == *number && it.revision.is_empty()) {
                let message = format!(
                    "pod {pod} has lost its label {REVISION_LABEL}, so Weir cannot tell which spec it runs, and stops no pod: {message}"
                );
                return Some(Why::new(Reason::PodMutated, message));
            }
            let message = format!(
                "no pod is stopped, as the API server refuses the new {pod}; correct the spec: {message}"
            );
            return Some(Why::new(Reason::PodSpecRejected, message));
        }
        let (number, refusal) = self.refused_start?;
        let pod = pod_name(self.name, *number);
        Some(match refusal {
            Refusal::Rejected(message) => Why::new(
                Reason::PodSpecRejected,
                format!("the API server refuses pod {pod}; Weir keeps trying: {message}"),
            ),
            Refusal::NameTaken => Why::new(
                Reason::NameConflict,
                format!(
                    "pod {pod} exists and is not this consumer's, so Weir leaves it alone: delete it, or rename the consumer"
                ),
            ),
        })
    }

    fn overdue(&self) -> Option<Why<Reason>> {
        if !self.release.is_overdue {
            return None;
        }
        let (seconds, waits) = (self.consumer.strategy.deadline.as_secs(), self.unavailable());
        let message =
            format!("the release has made no progress for {seconds} s; apply a fix or revert it: {waits}");
        Some(Why::new(Reason::ProgressDeadlineExceeded, message))
    }

    /// A release that has no older spec to replace, such as the first, is only scaling.
    fn is_updating(&self) -> bool {
        let replaces =
            |slot: &Slot| self.release.has_moved(slot) || slot.is_outdated() || slot.last_good.is_some();
        self.release.is_open() && self.slots().any(replaces)
    }

    fn reconciling(&self) -> Option<Why<Reason>> {
        let total = self.slots().len();
        if let Some(QueuePosition { group, holder, ahead }) = self.release.phase.queue_position() {
            let (group, ahead) = (word(group), counted(*ahead, "consumer"));
            let message =
                format!("{holder} holds the turn of update group {group}, with {ahead} ahead of this one");
            return Some(Why::new(Reason::WaitingForUpdateGroup, message));
        }
        if self.is_updating() {
            let updated = self.slots().filter(|slot| slot.is_current()).count();
            let message = match self.unavailable() {
                waits if waits.is_empty() => format!("{updated} of {total} pods are updated"),
                waits => format!("{updated} of {total} pods are updated: {waits}"),
            };
            return Some(Why::new(Reason::Updating, message));
        }
        let was_scaling = Reason::find(&self.stored.conditions, RECONCILING) == Some(Reason::Scaling)
            || usize::try_from(self.stored.desired_replicas) != Ok(total);
        let is_scaling = !self.layout.surplus.is_empty()
            || self.release.is_open()
            || (was_scaling && !self.slots().all(Slot::is_ready));
        is_scaling.then(|| Why::new(Reason::Scaling, format!("scaling to {}", counted(total, "pod"))))
    }

    fn ready(&self, reconciling: Option<&Why<Reason>>) -> (bool, Why<Reason>) {
        if self.is_asleep {
            return (
                true,
                Why::new(Reason::Idle, "every partition is caught up, so no pod runs until the next message"),
            );
        }
        if let Some(message) = self.unread() {
            return (false, Why::new(Reason::PartitionsUnread, message));
        }
        match reconciling {
            Some(why) if self.is_updating() => (false, Why::new(Reason::Updating, &why.message)),
            _ if !self.slots().all(Slot::is_ready) || self.release.is_open() => {
                (false, Why::new(Reason::PodsNotReady, self.unavailable()))
            }
            _ => {
                (true, Why::new(Reason::PodsReady, format!("{0} of {0} pods are Ready", self.slots().len())))
            }
        }
    }

    /// Why some partition would have no reader even if every pod were Ready.
    fn unread(&self) -> Option<String> {
        if self.consumer.assignment == Assignment::PerPartition {
            let served: HashSet<&str> = self.slots().filter_map(Slot::partition).collect();
            let unserved = self.topology.partitions().filter(|name| !served.contains(name.as_str()));
            let names = some_of(unserved.map(|name| word(&name)));
            let remedy = "set consumerPodSpec.default, or add its key";
            return (!names.is_empty()).then(|| format!("{names} has no pod spec, so no pod: {remedy}"));
        }
        let Some(first) = self.slots().next() else {
            return Some("replicas is 0, so nobody reads: raise it, or set suspend".to_owned());
        };
        let pods: Vec<_> = self.slots().filter_map(Slot::live_pod).collect();
        if pods.is_empty() || pods.iter().any(|pod| pod.may_read(&first.wanted.reads)) {
            return None;
        }
        let remedy =
            if self.consumer.strategy.rolls() { "Weir is renewing them" } else { "delete one to renew it" };
        Some(format!(
            "every pod started before the stream's partitions changed, and knows only the old ones: {remedy}"
        ))
    }

    fn unmatched_keys(&self) -> Option<String> {
        let keys: HashSet<&String> = self.topology.routing_keys.iter().collect();
        let unmatched = self.consumer.template.per_routing_key.keys().filter(|key| !keys.contains(key));
        let names = some_of(unmatched.map(|key| word(key)));
        (!names.is_empty()).then(|| format!("perRoutingKey {names} matches no partition: check its spelling"))
    }

    fn left_to_delete(&self) -> Option<String> {
        let outdated = self.slots().filter(|slot| slot.is_outdated()).count();
        (outdated > 0 && !self.consumer.strategy.rolls()).then(|| {
            format!("{} outdated, which OnDelete leaves for you to delete", counted(outdated, "pod"))
        })
    }

    /// The slots that are not available, and why; those that the release has moved first.
    fn unavailable(&self) -> String {
        if self.slots().any(|slot| slot.health == Health::ReadingUnknown) {
            let remedy = &self.consuming.1.message;
            return format!("waitForReader is waiting for the broker to show its readers; {remedy}");
        }
        if self.slots().all(Slot::is_proven) {
            return "the spec is yet to be saved as the last good one".to_owned();
        }
        let mut slots: Vec<_> = self.slots().filter(|slot| !slot.is_available()).collect();
        slots.sort_by_key(|slot| !self.release.has_moved(slot));
        some_of(slots.into_iter().map(|slot| {
            let partition = slot.partition().map(|name| format!(" ({})", word(name))).unwrap_or_default();
            format!("{}{partition} {}", pod_name(self.name, slot.number), trouble(slot))
        }))
    }
}
