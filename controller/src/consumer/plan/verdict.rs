//! Puts a running consumer's situation into words: its conditions.

use std::collections::HashSet;

use jiff::SignedDuration;
use weir_shared::{
    condition::{self, RECONCILING, Why},
    consumer::{Assignment, Consumer},
    fault::{counted, some_of, word},
    naming::pod_name,
    stream::Topology,
};

use super::{
    Memory, Observed, Pod, Refusal, group::Turn, health::Health, refill, release::Release, slots::Slot,
    status::Verdict, step::Alarm,
};

/// How long after its grace period a pod is taken to be stuck.
const STUCK_AFTER: SignedDuration = SignedDuration::from_secs(15);

pub struct Situation<'s, 'a> {
    pub observed: &'a Observed,
    pub consumer: &'a Consumer,
    pub topology: &'a Topology,
    pub memory: &'s Memory,
    pub slots: &'s [(&'s Slot<'a>, Health)],
    pub has_surplus: bool,
    pub release: &'s Release,
    /// Present while the release waits for it.
    pub turn: Option<&'s Turn>,
    /// The number of a pod whose successor failed its dry run, and the API server's words.
    pub rejection: Option<(u32, String)>,
    pub companion_stall: Option<Why>,
    pub consuming: (Option<bool>, Why),
}

impl Situation<'_, '_> {
    pub fn verdict(self, alarm: &mut Alarm) -> Verdict {
        let holders = self.slots.iter().filter_map(|(slot, _)| slot.pod.or(slot.blocker));
        let stalled = (self.refused())
            .or_else(|| stuck_pods(holders, alarm))
            .or_else(|| self.overdue(alarm))
            .or_else(|| self.companion_stall.clone());
        let reconciling = self.reconciling();
        let (is_ready, why) = self.ready(reconciling.as_ref());
        let remarks = self.remarks(alarm).map(|remark| format!("; {remark}")).collect::<String>();
        let ready = (is_ready, Why::new(why.reason, why.message + &remarks));
        Verdict { ready, reconciling, stalled, suspended: None, consuming: Some(self.consuming) }
    }

    fn name(&self, number: u32) -> String {
        pod_name(&self.observed.address.name, number)
    }

    fn refused(&self) -> Option<Why> {
        if let Some((number, message)) = &self.rejection {
            let pod = self.name(*number);
            let message = format!(
                "no pod is stopped, as the API server refuses the new {pod}; correct the spec: {message}"
            );
            return Some(Why::new("PodSpecRejected", message));
        }
        let refusal =
            |slot: &Slot| Some((self.name(slot.number), refill::refusal(slot, self.release, self.memory)?));
        Some(match self.slots.iter().find_map(|(slot, _)| refusal(slot))? {
            (pod, Refusal::Rejected(message)) => Why::new(
                "PodSpecRejected",
                format!("the API server refuses pod {pod}; Weir keeps trying: {message}"),
            ),
            (pod, Refusal::NameTaken) => Why::new(
                "NameConflict",
                format!(
                    "pod {pod} exists and is not this consumer's, so Weir leaves it alone: delete it, or rename the consumer"
                ),
            ),
        })
    }

    fn overdue(&self, alarm: &mut Alarm) -> Option<Why> {
        let strategy = &self.consumer.strategy;
        (self.release.is_open() && self.release.is_overdue(strategy, alarm)).then(|| {
            let (seconds, waits) = (strategy.deadline.as_secs(), self.unavailable());
            let message = format!(
                "the release has made no progress for {seconds} s; apply a fix or revert it: {waits}"
            );
            Why::new("ProgressDeadlineExceeded", message)
        })
    }

    fn is_updating(&self) -> bool {
        let is_touched = |slot: &Slot| self.release.has_moved(slot) || slot.outdated_pod().is_some();
        self.release.is_open()
            && self.slots.iter().any(|(slot, _)| is_touched(slot) || slot.last_good.is_some())
    }

    fn is_all_ready(&self) -> bool {
        self.slots.iter().all(|(slot, _)| slot.is_ready())
    }

    fn reconciling(&self) -> Option<Why> {
        let total = self.slots.len();
        if let Some(Turn::Waiting { group, holder, ahead }) = self.turn {
            let (group, ahead) = (word(group), counted(*ahead, "consumer"));
            let message =
                format!("{holder} holds the turn of update group {group}, with {ahead} ahead of this one");
            return Some(Why::new("WaitingForUpdateGroup", message));
        }
        if self.is_updating() {
            let updated = self.slots.iter().filter(|(slot, _)| slot.is_current()).count();
            let waits = Some(self.unavailable()).filter(|it| !it.is_empty()).map(|it| format!(": {it}"));
            return Some(Why::new(
                "Updating",
                format!("{updated} of {total} pods are updated{}", waits.unwrap_or_default()),
            ));
        }
        let status = &self.observed.status;
        let was_scaling = condition::find(&status.conditions, RECONCILING)
            .is_some_and(|it| it.reason == "Scaling")
            || usize::try_from(status.desired_replicas) != Ok(total);
        let is_scaling = self.has_surplus || self.release.is_open() || (was_scaling && !self.is_all_ready());
        is_scaling.then(|| Why::new("Scaling", format!("scaling to {}", counted(total, "pod"))))
    }

    fn ready(&self, reconciling: Option<&Why>) -> (bool, Why) {
        if let Some(message) = self.unread() {
            return (false, Why::new("PartitionsUnread", message));
        }
        match reconciling {
            Some(why) if self.is_updating() => (false, Why::new("Updating", &why.message)),
            _ if !self.is_all_ready() || self.release.is_open() => {
                (false, Why::new("PodsNotReady", self.unavailable()))
            }
            _ => (true, Why::new("PodsReady", format!("{0} of {0} pods are Ready", self.slots.len()))),
        }
    }

    fn unread(&self) -> Option<String> {
        if self.consumer.assignment == Assignment::PerPartition {
            let served: HashSet<&str> = self.slots.iter().filter_map(|(slot, _)| slot.partition()).collect();
            let unserved = self.topology.partitions().filter(|name| !served.contains(name.as_str()));
            let names = Some(some_of(unserved.map(|name| word(&name)))).filter(|names| !names.is_empty())?;
            return Some(format!(
                "{names} has no pod spec, so no pod: set consumerPodSpec.default, or add its key"
            ));
        }
        let Some((first, _)) = self.slots.first() else {
            return Some("replicas is 0, so nobody reads: raise it, or set suspend".to_owned());
        };
        let mut pods = self.slots.iter().filter_map(|(slot, _)| slot.live_pod()).peekable();
        (pods.peek().is_some() && pods.all(|pod| pod.reads != first.wanted.reads)).then(|| {
            let remedy = if self.consumer.strategy.rolls() { "Weir is renewing them" } else { "delete one to renew it" };
            format!("every pod started before the stream's partitions changed, and knows only the old ones: {remedy}")
        })
    }

    /// What is worth knowing, and changes no condition.
    fn remarks(&self, alarm: &mut Alarm) -> impl Iterator<Item = String> {
        let keys: HashSet<&String> = self.topology.routing_keys.iter().collect();
        let unmatched = self.consumer.template.per_routing_key.keys().filter(|key| !keys.contains(key));
        let unmatched = Some(some_of(unmatched.map(|key| word(key)))).filter(|names| !names.is_empty());
        let outdated = self.slots.iter().filter(|(slot, _)| slot.outdated_pod().is_some()).count();
        let awaits_deletion = (outdated > 0 && !self.consumer.strategy.rolls()).then(|| {
            format!("{} outdated, which OnDelete leaves for you to delete", counted(outdated, "pod"))
        });
        let stuck = stuck_pods(self.observed.own_pods(), alarm).map(|why| why.message);
        let unmatched =
            unmatched.map(|names| format!("perRoutingKey {names} matches no partition: check its spelling"));
        [unmatched, awaits_deletion, stuck].into_iter().flatten()
    }

    /// The slots that are not available, and why; those that the release has moved first.
    fn unavailable(&self) -> String {
        if self.slots.iter().any(|(_, health)| *health == Health::ReadingUnknown) {
            return format!(
                "waitForReader is waiting for the broker to show its readers; {}",
                self.consuming.1.message
            );
        }
        let mut slots: Vec<_> =
            self.slots.iter().filter(|(_, health)| *health != Health::Available).collect();
        slots.sort_by_key(|(slot, _)| !self.release.has_moved(slot));
        some_of(slots.into_iter().map(|(slot, health)| {
            let partition = slot.partition().map(|name| format!(" ({})", word(name))).unwrap_or_default();
            format!("{}{partition} {}", self.name(slot.number), ailment(slot, *health))
        }))
    }
}

fn ailment(slot: &Slot, health: Health) -> String {
    match (slot.pod, health) {
        (None, _) => slot
            .blocker
            .map_or("is yet to start".to_owned(), |pod| format!("waits until {} is gone", pod.name)),
        (Some(pod), _) if pod.is_terminating() => "is terminating".to_owned(),
        (Some(_), Health::Young) => "has not been Ready for minReadySeconds".to_owned(),
        (Some(_), Health::NotReading) => {
            "is Ready, but the broker shows no reader from it (waitForReader)".to_owned()
        }
        (Some(pod), _) => {
            let state =
                if pod.is_finished { "has exited, and is replaced with back-off" } else { "is not Ready" };
            let node = pod.node.as_ref().map(|node| format!(" on node {node}")).unwrap_or_default();
            let trouble = pod.trouble.as_ref().map(|trouble| format!(": {trouble}")).unwrap_or_default();
            format!("{state}{node}{trouble}")
        }
    }
}

pub fn stuck_pods<'p>(pods: impl Iterator<Item = &'p Pod>, alarm: &mut Alarm) -> Option<Why> {
    let mut stuck: Vec<_> = pods
        .filter(|pod| pod.terminating_until.is_some_and(|at| alarm.has_passed(at, STUCK_AFTER)))
        .collect();
    stuck.sort_by_key(|pod| pod.number);
    let names =
        stuck.iter().map(|pod| format!("{} on node {}", pod.name, pod.node.as_deref().unwrap_or("(none)")));
    let remedy = "Weir never forces a deletion, as the process may still run: if the node is lost, delete it or \
                  taint it node.kubernetes.io/out-of-service; otherwise check the pod's finalizers";
    (!stuck.is_empty()).then(|| {
        Why::new("PodStuckTerminating", format!("{} is stuck terminating. {remedy}", some_of(names)))
    })
}
