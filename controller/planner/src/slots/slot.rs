//! A numbered place for one pod.

use std::collections::HashMap;

use weir_shared::consumer::PodTemplate;

use crate::{objects::Pod, plan::Stop, progress::health::Health};

#[derive(Debug, Default)]
pub struct Layout<'a> {
    pub slots: Vec<Slot<'a>>,
    /// Pods that belong in no slot.
    pub surplus: Vec<Stop<'a>>,
}

impl Layout<'_> {
    /// Empty for a Balanced consumer, whose partitions the broker assigns.
    pub fn pods_by_partition(&self) -> HashMap<&str, &Pod> {
        self.slots.iter().filter_map(|slot| slot.partition().zip(slot.pod)).collect()
    }
}

#[derive(Debug)]
pub struct Slot<'a> {
    pub number: u32,
    pub wanted: PodTemplate<'a>,
    /// What the last good spec would run here, where that is something else.
    pub last_good: Option<PodTemplate<'a>>,
    /// In any state.
    pub pod: Option<&'a Pod>,
    pub health: Health,
    /// A pod that is not this slot's, and holds its name or its partition.
    pub blocker: Option<&'a Pod>,
}

impl<'a> Slot<'a> {
    pub fn live_pod(&self) -> Option<&'a Pod> {
        self.pod.filter(|pod| pod.is_live())
    }

    pub fn is_ready(&self) -> bool {
        self.pod.is_some_and(Pod::is_ready)
    }

    pub fn is_available(&self) -> bool {
        self.health == Health::Available
    }

    pub fn is_current(&self) -> bool {
        self.live_pod().is_some_and(|pod| pod.revision == self.wanted.revision)
    }

    /// Whether the newest spec has shown here that it works.
    pub fn is_proven(&self) -> bool {
        self.is_current() && self.is_available()
    }

    /// Whether its pod runs another revision, and nobody has stopped it yet.
    pub fn is_outdated(&self) -> bool {
        self.pod.is_some_and(|pod| !pod.is_terminating() && pod.revision != self.wanted.revision)
    }

    /// Absent for a Balanced slot.
    pub fn partition(&self) -> Option<&str> {
        self.wanted.routing_key.map(|_| self.wanted.reads.as_str())
    }
}
