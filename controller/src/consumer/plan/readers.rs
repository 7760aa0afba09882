//! Joins what the broker sees to the pods.

use std::{collections::HashMap, net::IpAddr};

use jiff::SignedDuration;
use weir_shared::{consumer::Consumer, stream::Topology};

use super::{Observed, Pod, slots::Slot, step::Alarm};
use crate::readers::{Reading, Subscription};

/// Longer than the broker takes to notice that a client has died without a word.
const OUTLASTS_A_DEAD_CLIENT: SignedDuration = SignedDuration::from_secs(150);

/// One partition, as the broker sees this consumer read it.
#[derive(Clone, Debug, PartialEq)]
pub struct PartitionState {
    pub name: String,
    /// The pod that reads it, or should.
    pub pod: Option<String>,
    pub active_readers: usize,
    /// Unknown without a reader, and for one that speaks AMQP.
    pub lag: Option<u64>,
}

pub struct Readers<'a> {
    /// This consumer's subscriptions on each partition, in order; or why the broker cannot tell.
    subscriptions: Result<Vec<(String, Vec<&'a Subscription>)>, &'a str>,
    position: HashMap<String, usize>,
    pods: HashMap<IpAddr, &'a Pod>,
    /// Whether the broker shows any of the pods by its own address.
    sees_addresses: bool,
}

impl<'a> Readers<'a> {
    pub fn of(observed: &'a Observed, consumer: &Consumer, topology: &Topology, alarm: &mut Alarm) -> Self {
        let running = observed.own_pods().filter(|pod| !pod.is_finished);
        let pods: HashMap<_, _> =
            running.flat_map(|pod| pod.addresses.iter().map(move |it| (*it, pod))).collect();
        let is_ours = |subscription: &&Subscription| {
            subscription.name.as_ref() == Some(&consumer.consumer_name)
                || subscription.peer.is_some_and(|peer| pods.contains_key(&peer))
        };
        let subscriptions: Result<Vec<(String, Vec<&Subscription>)>, &str> = match &observed.reading {
            Reading::Pending => Err("the broker has not been asked yet"),
            Reading::Failed(remedy) => Err(remedy.as_str()),
            Reading::Taken { stale_at, .. } if alarm.has_come(*stale_at) => {
                Err("the broker has not answered for a while: check its load, and the SuperStream's status")
            }
            Reading::Taken { by_stream, .. } => {
                let ours =
                    |name: &String| by_stream.get(name).into_iter().flatten().filter(is_ours).collect();
                Ok(topology.partitions().map(|name| (name.clone(), ours(&name))).collect())
            }
        };
        let mut peers = subscriptions.iter().flatten().flat_map(|(_, it)| it).filter_map(|it| it.peer);
        let sees_addresses = peers.any(|peer| pods.contains_key(&peer));
        Self { subscriptions, position: topology.partitions().zip(0..).collect(), pods, sees_addresses }
    }

    /// Whether `pod` has subscribed to its partition, or to any if it has none; unknown if the broker
    /// cannot tell. A standby counts, as there may be more pods than partitions.
    pub fn shows(&self, pod: &Pod, partition: Option<&str>, alarm: &mut Alarm) -> Option<bool> {
        let all = self.subscriptions.as_ref().ok()?;
        let relevant = match partition {
            Some(partition) => self.position.get(partition).map_or(&all[..0], |at| &all[*at..=*at]),
            None => all,
        };
        // A subscription that is older than the pod is its predecessor's, whatever its name and address.
        let is_its_own = |subscription: &&Subscription| {
            let seen_after = subscription.first_seen.duration_since(pod.created_at);
            match self.pod_at(subscription) {
                Some(found) => found.uid == pod.uid && !seen_after.is_negative(),
                // Something may hide the address. Then only the time tells, and a pod's is rounded down.
                None if self.sees_addresses || seen_after.as_secs() < 1 => false,
                None if partition.is_some() && !subscription.predates_us => true,
                // It could be from a pod that is gone.
                None => alarm.has_passed(subscription.first_seen, OUTLASTS_A_DEAD_CLIENT),
            }
        };
        Some(relevant.iter().flat_map(|(_, it)| it).any(is_its_own))
    }

    /// False only if the broker shows that the consumer has no subscription at all.
    pub fn may_read(&self) -> bool {
        self.subscriptions
            .as_ref()
            .map_or(true, |all| all.iter().any(|(_, subscriptions)| !subscriptions.is_empty()))
    }

    fn pod_at(&self, subscription: &Subscription) -> Option<&'a Pod> {
        self.pods.get(&subscription.peer?).copied()
    }

    pub fn partitions(&self, slots: &[Slot]) -> Result<Vec<PartitionState>, &'a str> {
        let assigned: HashMap<&str, &Pod> =
            slots.iter().filter_map(|slot| slot.partition().zip(slot.pod)).collect();
        let state = |(name, subscriptions): &(String, Vec<&Subscription>)| {
            let active = || subscriptions.iter().filter(|subscription| subscription.is_active);
            let pod =
                assigned.get(name.as_str()).copied().or_else(|| active().find_map(|it| self.pod_at(it)));
            PartitionState {
                name: name.clone(),
                pod: pod.map(|pod| pod.name.clone()),
                active_readers: active().count(),
                lag: active().filter_map(|subscription| subscription.lag).max(),
            }
        };
        self.subscriptions.as_ref().map(|all| all.iter().map(state).collect()).map_err(|remedy| *remedy)
    }
}
