//! Puts an active consumer's situation into words: its conditions.

use std::collections::HashSet;

use jiff::Timestamp;
use weir_shared::{
    condition::{self, ConditionType::Reconciling, Verdict, Why},
    consumer::Assignment,
    fault::{counted, some_of, word},
    naming::{CONSUMER_ANNOTATION, PARTITION_ANNOTATION, REVISION_LABEL, pod_name},
    reason::Reason,
};

use super::{held, pods::stuck_terminating, release, remarks, situation::Situation};
use crate::{
    release::phase::{Phase, QueuePosition},
    requeue::Requeue,
    slots::slot::Slot,
    state::Refusal,
};

/// What each condition should say. `stalled` overrides `ready` and `reconciling`.
#[derive(Debug)]
pub(crate) struct Report {
    pub ready: Verdict,
    pub reconciling: Option<Why>,
    pub stalled: Option<Why>,
    pub suspended: Option<Why>,
    /// Absent when there is nothing that should be read.
    pub consuming: Option<Verdict>,
}

impl Report {
    pub(crate) fn new(is_ready: bool, why: Why) -> Self {
        Self {
            ready: if is_ready { Verdict::yes(why) } else { Verdict::no(why) },
            reconciling: None,
            stalled: None,
            suspended: None,
            consuming: None,
        }
    }
}

impl Situation<'_> {
    pub(crate) fn report(&self, now: Timestamp) -> (Report, Requeue) {
        // A stuck pod stalls the consumer only if it keeps a slot from being filled.
        let in_the_way = self.slots().filter_map(|slot| slot.pod.or(slot.blocker));
        let (blocking, blocking_requeue) = stuck_terminating(in_the_way, now);
        let (stuck, stuck_requeue) = stuck_terminating(self.pods.own(), now);
        let stalled = self
            .refused()
            .or(blocking)
            .or_else(|| self.awaited_hold.clone().filter(held::is_stalling))
            .or_else(|| release::stalled(self))
            .or_else(|| self.refused_owned.cloned());

        let reconciling = self.reconciling().or_else(|| self.awaited_barrier.clone());
        let Verdict { status, why: Why { reason, mut message } } = self.ready(reconciling.as_ref());
        let is_ready = status == condition::ConditionStatus::True;
        let barrier = self.awaited_barrier.as_ref().filter(|why| why.reason != reason);
        let remarks = remarks::all(self, stuck.map(|why| why.message));
        for remark in barrier.map(|why| &why.message).into_iter().chain(&remarks) {
            message = format!("{message}; {remark}");
        }
        let consuming = (!self.is_asleep && !self.is_all_held).then(|| self.consuming.clone());
        let report =
            Report { reconciling, stalled, consuming, ..Report::new(is_ready, Why::new(reason, message)) };
        (report, blocking_requeue.min(stuck_requeue))
    }

    fn refused(&self) -> Option<Why> {
        if let Some((number, Refusal::Rejected(message))) = self.rejection {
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
        let (number, refusal) = self.rejection.or(self.refused_start)?;
        let pod = pod_name(self.name, *number);
        Some(match refusal {
            Refusal::Rejected(message) => Why::new(
                Reason::PodSpecRejected,
                format!("the API server refuses pod {pod}; Weir keeps trying: {message}"),
            ),
            Refusal::ClaimTaken(claim) => Why::new(
                Reason::NameConflict,
                format!(
                    "PersistentVolumeClaim {claim} is not marked as its partition's, and may hold another's data: rename \
                     the template, or correct the claim's annotations {CONSUMER_ANNOTATION} and {PARTITION_ANNOTATION}"
                ),
            ),
            Refusal::NameTaken => Why::new(
                Reason::NameConflict,
                format!(
                    "pod {pod} exists and is not this consumer's, so Weir leaves it alone: delete it, or rename the consumer"
                ),
            ),
        })
    }

    /// A release that has no older spec to replace, such as the first, is only scaling.
    fn is_updating(&self) -> bool {
        let replaces =
            |slot: &Slot| self.release.has_moved(slot) || slot.is_outdated() || slot.last_good.is_some();
        self.release.is_open() && self.slots().any(replaces)
    }

    /// The barrier, if nothing else keeps the consumer from being whole. A release may have to wait for it too.
    fn only_barrier(&self) -> Option<&Why> {
        let is_at_rest = matches!(self.release.phase, Phase::Complete | Phase::Held)
            && self.layout.surplus.is_empty()
            && self.slots().all(Slot::is_ready);
        self.awaited_barrier.as_ref().filter(|_| is_at_rest)
    }

    fn reconciling(&self) -> Option<Why> {
        if self.awaited_hold.is_some() || self.is_all_held || self.only_barrier().is_some() {
            return self.awaited_hold.clone();
        }
        let total = self.slots().len();
        if let Some(QueuePosition { group, holder, ahead }) = self.release.phase.queue_position() {
            let (group, ahead) = (word(group), counted(*ahead, "consumer"));
            let message =
                format!("{holder} holds the turn of update group {group}, with {ahead} ahead of this one");
            return Some(Why::new(Reason::WaitingForUpdateGroup, message));
        }
        if self.is_updating() {
            return Some(release::under_way(self));
        }
        let was_scaling = condition::reason(&self.stored.conditions, Reconciling) == Some(Reason::Scaling)
            || usize::try_from(self.stored.desired_replicas) != Ok(total);
        let is_scaling = !self.layout.surplus.is_empty()
            || self.release.is_open()
            || (was_scaling && !self.slots().all(Slot::is_ready));
        is_scaling.then(|| Why::new(Reason::Scaling, format!("scaling to {}", counted(total, "pod"))))
    }

    fn ready(&self, reconciling: Option<&Why>) -> Verdict {
        if let Some(why) = &self.awaited_hold {
            return Verdict::no(why.clone());
        }
        if let Some(why) = self.only_barrier().filter(|_| self.unread().is_none()) {
            return Verdict::yes(why.clone());
        }
        if self.is_all_held {
            return Verdict::yes(Why::new(Reason::Suspended, "every partition is suspended"));
        }
        if self.is_asleep {
            return Verdict::yes(Why::new(
                Reason::Idle,
                "every partition is caught up, so no pod runs until the next message",
            ));
        }
        if let Some(message) = self.unread() {
            return Verdict::no(Why::new(Reason::PartitionsUnread, message));
        }
        match reconciling {
            Some(why) if matches!(why.reason, Reason::Paused | Reason::CanaryHolding) => {
                Verdict::no(why.clone())
            }
            Some(why) if self.is_updating() => Verdict::no(Why::new(Reason::Updating, &why.message)),
            _ if !self.slots().all(Slot::is_ready) || self.release.is_open() => {
                Verdict::no(Why::new(Reason::PodsNotReady, release::unavailable(self)))
            }
            _ => Verdict::yes(Why::new(
                Reason::PodsReady,
                format!("{0} of {0} pods are Ready", self.slots().len()),
            )),
        }
    }

    /// Why some partition would have no reader even if every pod were Ready.
    fn unread(&self) -> Option<String> {
        if self.consumer.assignment == Assignment::PerPartition {
            let held = self.layout.held.iter().map(|held| &held.slot);
            let served: HashSet<&str> = self.slots().chain(held).filter_map(Slot::partition).collect();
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
}
