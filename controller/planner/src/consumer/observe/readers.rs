//! Joins what the broker sees to the pods.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    net::IpAddr,
    ops::Range,
};

use jiff::{SignedDuration, Timestamp};

use crate::{
    consumer::{context::Context, input::Pod},
    driver::after,
    monitor::{
        target::{ActiveReader, Reader},
        view::{Subscription, Subscriptions},
    },
};

/// Longer than the broker takes to notice that a client has died without a word.
pub const DEAD_CLIENT_TIMEOUT: SignedDuration = SignedDuration::from_secs(150);

const ANONYMOUS: &str = "a partition is read over AMQP 1.0, for which the broker shows no name and no address, so Weir \
                         cannot tell whose reader it is: read over the stream protocol or AMQP 0-9-1 to be seen";

pub(crate) struct Readers<'a> {
    /// This consumer's subscriptions on each partition, by position; or why the broker cannot tell.
    subscriptions: Result<Vec<Vec<&'a Subscription>>, &'a str>,
    /// The partitions on which the only reader that may be this consumer's has no name and no address.
    uncertain: BTreeSet<u32>,
    pods: HashMap<IpAddr, &'a Pod>,
    /// Whether the broker shows any of the pods by its own address.
    sees_addresses: bool,
    hands_over: bool,
}

/// What the broker's list says of one partition.
pub(super) struct Subscribers {
    pub active: usize,
    /// The pod that reads it, or should.
    pub pod: Option<String>,
    /// Unknown without a reader, and for one that speaks AMQP.
    pub undelivered: Option<u64>,
    pub reader: Reader,
}

/// What keeps a consumer's subscriptions from telling of its stored offsets.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum SubscriptionMismatch {
    OtherName(String),
    Filter,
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
    pub(crate) fn join(cx: &Context<'a, '_>) -> Self {
        let running = || cx.pods().own().filter(|pod| !pod.is_finished);
        let pods = HashMap::from_iter(
            running().flat_map(|pod| pod.addresses.iter().map(move |address| (*address, pod))),
        );
        let is_from_a_pod =
            |subscription: &Subscription| subscription.peer.is_some_and(|peer| pods.contains_key(&peer));
        // Another consumer of this name stores over our offsets, though its client may send no name.
        let namesakes = cx.snapshot.stream.namesakes_pods.iter().filter(|(_, pod)| !pod.is_finished);
        let namesakes =
            HashSet::<IpAddr>::from_iter(namesakes.flat_map(|(_, pod)| pod.addresses.iter().copied()));
        let is_ours = |subscription: &&Subscription| {
            is_from_a_pod(subscription)
                || match &subscription.name {
                    Some(name) => *name == cx.consumer.consumer_name,
                    None => subscription.peer.is_some_and(|peer| namesakes.contains(&peer)),
                }
        };
        let has_pods = running().next().is_some();
        let mut uncertain = BTreeSet::new();
        let subscriptions = by_stream(&cx.snapshot.view.subscriptions).and_then(|by_stream| {
            let mut ours = Vec::new();
            for (position, name) in cx.topology.positions().zip(cx.topology.partitions()) {
                let all = || by_stream.get(&name).into_iter().flatten();
                let here = Vec::from_iter(all().filter(is_ours));
                if here.is_empty() && has_pods && all().any(Subscription::is_anonymous) {
                    uncertain.insert(position);
                }
                ours.push(here);
            }
            // A partition that certainly has no reader is the more urgent news.
            let unread = ours.iter().filter(|here| here.is_empty()).count();
            if !uncertain.is_empty() && uncertain.len() == unread { Err(ANONYMOUS) } else { Ok(ours) }
        });
        let sees_addresses =
            subscriptions.iter().flatten().flatten().any(|subscription| is_from_a_pod(subscription));
        Self { subscriptions, uncertain, pods, sees_addresses, hands_over: cx.assigner.hands_over() }
    }

    /// Why the broker cannot tell who reads.
    pub(crate) fn obstacle(&self) -> Option<&'a str> {
        self.subscriptions.as_ref().err().copied()
    }

    fn all(&self) -> impl Iterator<Item = &'a Subscription> {
        self.subscriptions.iter().flatten().flatten().copied()
    }

    /// Whether `pod` has subscribed to any of these partitions. A standby counts, as there may be more pods than
    /// partitions.
    pub(crate) fn subscribed(&self, pod: &Pod, positions: Range<u32>) -> Subscribed {
        let Ok(all) = &self.subscriptions else { return Subscribed::Unknown };
        let subscriptions = positions.filter_map(|position| all.get(position as usize)).flatten();
        subscriptions.map(|subscription| self.is_from(subscription, pod)).min().unwrap_or(Subscribed::No)
    }

    fn is_from(&self, subscription: &Subscription, pod: &Pod) -> Subscribed {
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
            None if !self.hands_over && subscription.earliest.is_some_and(is_after_pod) => Subscribed::Yes,
            None => Subscribed::IfStillThere(after(subscription.first_seen, DEAD_CLIENT_TIMEOUT)),
        }
    }

    /// False only if the broker shows that the consumer has no subscription at all.
    pub(crate) fn may_read(&self) -> bool {
        self.subscriptions.is_err() || self.all().next().is_some()
    }

    /// An AMQP reader has no lag, and its tag is no name that offsets are stored under.
    pub(super) fn mismatch(&self, consumer_name: &str) -> Option<SubscriptionMismatch> {
        let streaming = || self.all().filter(|subscription| subscription.lag.is_some());
        let names = || streaming().filter_map(|subscription| subscription.name.as_deref());
        match names().min() {
            Some(other) if names().all(|name| name != consumer_name) => {
                Some(SubscriptionMismatch::OtherName(other.to_owned()))
            }
            _ => {
                self.all().any(|subscription| subscription.has_filter).then_some(SubscriptionMismatch::Filter)
            }
        }
    }

    /// Nothing, if the broker cannot tell. `own_pod` is the one that should read the partition, if it has one.
    pub(super) fn on(&self, position: u32, own_pod: Option<&Pod>) -> Option<Subscribers> {
        if self.uncertain.contains(&position) {
            return None;
        }
        let subscriptions = self.subscriptions.as_ref().ok()?.get(position as usize)?;
        let active = || subscriptions.iter().filter(|subscription| subscription.is_active);
        let newest = newest_active(subscriptions);
        let is_stopping = own_pod.or_else(|| self.subscriber(newest?)).is_some_and(Pod::is_terminating);
        let reader = match newest {
            _ if is_stopping => Reader::Stopping,
            Some(newest) => Reader::Since(newest.first_seen),
            None if self.hands_over && !subscriptions.is_empty() => Reader::Standbys(subscriptions.len()),
            None => Reader::Absent,
        };
        let pod = own_pod.or_else(|| active().find_map(|subscription| self.subscriber(subscription)));
        Some(Subscribers {
            active: active().count(),
            pod: pod.map(|pod| pod.name.clone()),
            undelivered: active().filter_map(|subscription| subscription.lag).max(),
            reader,
        })
    }

    /// Whom the broker has handed each partition to, by position. Empty if it cannot tell.
    pub(super) fn active_readers(&self) -> Vec<Option<ActiveReader>> {
        let reader = |subscriptions: &Vec<&Subscription>| {
            let active = newest_active(subscriptions)?;
            let pod = self.subscriber(active).map(|pod| (pod.number, pod.created_at));
            Some(ActiveReader { pod, since: active.first_seen, follows_handover: true })
        };
        self.subscriptions.iter().flatten().map(reader).collect()
    }

    /// When each pod that the broker shows by its address last subscribed, by the pod's number.
    pub(crate) fn last_subscribed(&self) -> HashMap<u32, Timestamp> {
        let mut latest = HashMap::new();
        for subscription in self.all() {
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
}

fn by_stream(listed: &Subscriptions) -> Result<&HashMap<String, Vec<Subscription>>, &str> {
    match listed {
        Subscriptions::Pending => Err("the broker has not been asked yet"),
        Subscriptions::Failed(remedy) => Err(remedy),
        Subscriptions::Overdue => {
            Err("the broker has not answered for a minute: check its load, and the SuperStream's status")
        }
        Subscriptions::Listed(by_stream) => Ok(by_stream),
    }
}

fn newest_active<'s>(subscriptions: &[&'s Subscription]) -> Option<&'s Subscription> {
    let active = subscriptions.iter().copied().filter(|subscription| subscription.is_active);
    active.max_by_key(|subscription| subscription.first_seen)
}

/// A subscription that is older than the pod is its predecessor's, whatever its name and address.
fn predates(subscription: &Subscription, pod: &Pod) -> bool {
    subscription.first_seen < pod.created_at
}
