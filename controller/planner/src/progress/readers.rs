//! Joins what the broker sees to the pods.

use std::{
    collections::{HashMap, HashSet},
    net::IpAddr,
    sync::Arc,
};

use jiff::{SignedDuration, Timestamp};
use weir_shared::stream::Topology;

use super::{partition::PartitionState, words::Oddity};
use crate::{
    monitor::{
        target::{Reader, Tenure},
        view::{Subscription, Subscriptions},
    },
    objects::Pod,
    requeue::after,
    snapshot::Pods,
};

/// Longer than the broker takes to notice that a client has died without a word.
pub const DEAD_CLIENT_TIMEOUT: SignedDuration = SignedDuration::from_secs(150);

const ANONYMOUS: &str = "a partition is read over AMQP 1.0, for which the broker shows no name and no address, so Weir \
                         cannot tell whose reader it is: read over the stream protocol or AMQP 0-9-1 to be seen";

pub(crate) struct Readers<'a> {
    /// This consumer's subscriptions on each partition, in order; or why the broker cannot tell.
    subscriptions: Result<Vec<(String, Vec<&'a Subscription>)>, &'a str>,
    position: HashMap<String, usize>,
    /// The partitions on which the only reader that may be this consumer's has no name and no address.
    uncertain: HashSet<String>,
    pods: HashMap<IpAddr, &'a Pod>,
    /// Whether the broker shows any of the pods by its own address.
    sees_addresses: bool,
}

/// Whether the broker shows a subscription from a pod. Ordered from the most certain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Subscribed {
    Yes,
    /// One subscription may be its own or a dead pod's. It is its own if it is still there at this moment.
    IfStillThere(Timestamp),
    No,
    Unknown,
}

impl<'a> Readers<'a> {
    pub(crate) fn join(
        listed: &'a Subscriptions,
        pods: Pods<'a>,
        consumer_name: &str,
        namesakes_pods: &[(String, Arc<Pod>)],
        topology: &Topology,
    ) -> Self {
        let has_pods = pods.own().any(|pod| !pod.is_finished);
        let running = pods.own().filter(|pod| !pod.is_finished);
        let pods: HashMap<_, _> =
            running.flat_map(|pod| pod.addresses.iter().map(move |address| (*address, pod))).collect();
        let is_from_a_pod = |it: &Subscription| it.peer.is_some_and(|peer| pods.contains_key(&peer));
        // Another consumer of this name stores over our offsets, though its client may send no name.
        let namesakes = namesakes_pods.iter().filter(|(_, pod)| !pod.is_finished);
        let namesakes: HashSet<IpAddr> =
            namesakes.flat_map(|(_, pod)| pod.addresses.iter().copied()).collect();
        let is_a_namesakes =
            |it: &Subscription| it.name.is_none() && it.peer.is_some_and(|peer| namesakes.contains(&peer));
        let is_ours = |it: &&Subscription| {
            it.name.as_deref() == Some(consumer_name) || is_from_a_pod(it) || is_a_namesakes(it)
        };
        let mut uncertain = HashSet::new();
        let subscriptions: Result<Vec<(String, Vec<&Subscription>)>, &str> = match listed {
            Subscriptions::Pending => Err("the broker has not been asked yet"),
            Subscriptions::Failed(remedy) => Err(remedy),
            Subscriptions::Overdue => {
                Err("the broker has not answered for a minute: check its load, and the SuperStream's status")
            }
            Subscriptions::Listed(by_stream) => {
                let on = |name: &str| by_stream.get(name).into_iter().flatten();
                let unread: Vec<String> =
                    topology.partitions().filter(|name| !on(name).any(|it| is_ours(&it))).collect();
                let may_be_read = |name: &&String| has_pods && on(name).any(Subscription::is_anonymous);
                uncertain.extend(unread.iter().filter(may_be_read).cloned());
                // A partition that certainly has no reader is the more urgent news.
                if !uncertain.is_empty() && uncertain.len() == unread.len() {
                    Err(ANONYMOUS)
                } else {
                    Ok(topology
                        .partitions()
                        .map(|name| (name.clone(), on(&name).filter(is_ours).collect()))
                        .collect())
                }
            }
        };
        let mut all = subscriptions.iter().flatten().flat_map(|(_, subscriptions)| subscriptions);
        let sees_addresses = all.any(|subscription| is_from_a_pod(subscription));
        Self {
            subscriptions,
            position: topology.partitions().zip(0..).collect(),
            uncertain,
            pods,
            sees_addresses,
        }
    }

    /// Whether `pod` has subscribed to its partition, or to any if it has none. A standby counts, as there
    /// may be more pods than partitions.
    pub(crate) fn subscribed(&self, pod: &Pod, partition: Option<&str>) -> Subscribed {
        let Ok(all) = &self.subscriptions else { return Subscribed::Unknown };
        let relevant = match partition {
            Some(partition) => self.position.get(partition).map_or(&all[..0], |at| &all[*at..=*at]),
            None => all,
        };
        let subscriptions = relevant.iter().flat_map(|(_, subscriptions)| subscriptions);
        let answers = subscriptions.map(|it| self.is_from(it, pod, partition.is_some()));
        answers.min().unwrap_or(Subscribed::No)
    }

    fn is_from(&self, subscription: &Subscription, pod: &Pod, has_own_partition: bool) -> Subscribed {
        let is_after_pod = |seen: Timestamp| seen.duration_since(pod.created_at).as_secs() >= 1;
        match self.pod_at(subscription) {
            Some(found) if found.uid != pod.uid || predates(subscription, pod) => Subscribed::No,
            // It may be that of a dead pod which had the same address.
            Some(_) if subscription.earliest.is_some_and(|earliest| earliest < pod.created_at) => {
                Subscribed::IfStillThere(after(pod.created_at, DEAD_CLIENT_TIMEOUT))
            }
            Some(_) => Subscribed::Yes,
            // Something may hide the address. Then only the time tells, and a pod's is rounded down.
            None if self.sees_addresses || !is_after_pod(subscription.first_seen) => Subscribed::No,
            None if has_own_partition && subscription.earliest.is_some_and(is_after_pod) => Subscribed::Yes,
            None => Subscribed::IfStillThere(after(subscription.first_seen, DEAD_CLIENT_TIMEOUT)),
        }
    }

    /// False only if the broker shows that the consumer has no subscription at all.
    pub(crate) fn may_read(&self) -> bool {
        let Ok(all) = &self.subscriptions else { return true };
        all.iter().any(|(_, subscriptions)| !subscriptions.is_empty())
    }

    /// An AMQP reader has no lag, and its tag is no name that offsets are stored under.
    pub(crate) fn oddity(&self, consumer_name: &str) -> Option<Oddity> {
        let all = || self.subscriptions.iter().flatten().flat_map(|(_, subscriptions)| subscriptions);
        let names = || all().filter(|it| it.lag.is_some()).filter_map(|it| it.name.as_deref());
        match names().min() {
            Some(other) if names().all(|name| name != consumer_name) => {
                Some(Oddity::OtherName(other.to_owned()))
            }
            _ => all().any(|it| it.has_filter).then_some(Oddity::Filter),
        }
    }

    /// Who reads each partition, in order. Empty if the broker cannot tell.
    pub(crate) fn each(&self, assigned: &HashMap<&str, &Pod>, is_balanced: bool) -> Vec<Reader> {
        let reader = |(name, subscriptions): &(String, Vec<&Subscription>)| {
            let active = subscriptions.iter().filter(|it| it.is_active).max_by_key(|it| it.first_seen);
            let pod = assigned.get(name.as_str()).copied().or_else(|| self.subscriber(active?));
            match active {
                _ if self.uncertain.contains(name) => Reader::Unknown,
                _ if pod.is_some_and(Pod::is_terminating) => Reader::Stopping,
                Some(active) => Reader::Since(active.first_seen),
                None if is_balanced && !subscriptions.is_empty() => Reader::Standbys(subscriptions.len()),
                None => Reader::Absent,
            }
        };
        self.subscriptions.iter().flatten().map(reader).collect()
    }

    /// The tenure of each partition's active Balanced reader, in order. Empty if the broker cannot tell.
    pub(crate) fn tenures(&self) -> Vec<Option<Tenure>> {
        let tenure = |(_, subscriptions): &(String, Vec<&Subscription>)| {
            let active = subscriptions.iter().filter(|it| it.is_active).max_by_key(|it| it.first_seen)?;
            let pod = self.subscriber(active).map(|pod| (pod.number, pod.created_at));
            Some(Tenure { pod, since: active.first_seen, follows_handover: true })
        };
        self.subscriptions.iter().flatten().map(tenure).collect()
    }

    /// When each pod that the broker shows by its address last subscribed, by the pod's number.
    pub(crate) fn last_subscribed(&self) -> HashMap<u32, Timestamp> {
        let mut latest = HashMap::new();
        for subscription in self.subscriptions.iter().flatten().flat_map(|(_, subscriptions)| subscriptions) {
            if let Some(pod) = self.subscriber(subscription) {
                let at = latest.entry(pod.number).or_insert(subscription.first_seen);
                *at = subscription.first_seen.max(*at);
            }
        }
        latest
    }

    fn pod_at(&self, subscription: &Subscription) -> Option<&'a Pod> {
        self.pods.get(&subscription.peer?).copied()
    }

    /// Nothing if the subscription is older than the pod that has its address now.
    fn subscriber(&self, subscription: &Subscription) -> Option<&'a Pod> {
        self.pod_at(subscription).filter(|pod| !predates(subscription, pod))
    }

    /// The state of each partition, or why the broker cannot tell. `assigned` has the pod that should read
    /// each partition, where there is one.
    pub(crate) fn partitions(&self, assigned: &HashMap<&str, &Pod>) -> Result<Vec<PartitionState>, &'a str> {
        let state = |(name, subscriptions): &(String, Vec<&Subscription>)| {
            let active = || subscriptions.iter().filter(|subscription| subscription.is_active);
            let pod =
                assigned.get(name.as_str()).copied().or_else(|| active().find_map(|it| self.subscriber(it)));
            PartitionState {
                name: name.clone(),
                pod: pod.map(|pod| pod.name.clone()),
                active_readers: active().count(),
                lag: active().filter_map(|subscription| subscription.lag).max(),
            }
        };
        let all = self.subscriptions.as_ref().map_err(|remedy| *remedy)?;
        Ok(all.iter().filter(|(name, _)| !self.uncertain.contains(name)).map(state).collect())
    }
}

/// A subscription that is older than the pod is its predecessor's, whatever its name and address.
fn predates(subscription: &Subscription, pod: &Pod) -> bool {
    subscription.first_seen < pod.created_at
}
