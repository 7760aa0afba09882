//! Caches that follow the cluster at their own pace, and whom each change wakes.

use std::{collections::VecDeque, sync::Arc};

use weir_shared::stream::{AutoGrowth, Barrier, Topology};

use super::tenant::{Object, Owned};
use crate::{
    consumer::input::{Dependency, Pod, Queue, Revision},
    reset,
};

/// Every object of each kind, as the API server or the caches have them.
#[derive(Clone, Default)]
pub(crate) struct View {
    pub consumers: Vec<Arc<Object>>,
    pub streams: Vec<Arc<Topology>>,
    /// They come with the stream.
    pub barriers: Arc<[Barrier]>,
    pub growths: Arc<[AutoGrowth]>,
    pub pods: Vec<Arc<Pod>>,
    pub revisions: Vec<Arc<Revision>>,
    pub queues: Vec<Arc<Queue>>,
    pub owned: Vec<Arc<Owned>>,
    pub resets: Vec<Arc<reset::Object>>,
}

pub(crate) const KINDS: usize = 7;

#[derive(Default)]
pub(crate) struct Watches {
    pub cache: View,
    /// For each kind, in the order of a view's fields, the states that its watch has yet to deliver.
    pending: [VecDeque<Arc<View>>; KINDS],
    latest: Arc<View>,
}

impl Watches {
    /// As after a restart, when everything is listed.
    pub(crate) fn listing(truth: View) -> Self {
        Self { cache: truth.clone(), pending: Default::default(), latest: Arc::new(truth) }
    }

    pub(crate) fn publish(&mut self, truth: View) {
        let old = std::mem::replace(&mut self.latest, Arc::new(truth));
        let new = &self.latest;
        let has_changed = [
            differ(&old.consumers, &new.consumers),
            differ(&old.streams, &new.streams) || old.barriers != new.barriers,
            differ(&old.pods, &new.pods),
            differ(&old.revisions, &new.revisions),
            differ(&old.queues, &new.queues),
            differ(&old.owned, &new.owned),
            differ(&old.resets, &new.resets),
        ];
        for (pending, _) in self.pending.iter_mut().zip(has_changed).filter(|(_, has_changed)| *has_changed) {
            pending.push_back(new.clone());
        }
    }

    pub(crate) fn is_current(&self) -> bool {
        self.pending.iter().all(VecDeque::is_empty)
    }

    /// Delivers the next change of one kind, and gives the names of the consumers that it wakes.
    pub(crate) fn deliver(&mut self, kind: usize) -> Vec<String> {
        let (Some(next), cache) = (self.pending[kind].pop_front(), &mut self.cache) else {
            return Vec::new();
        };
        match kind {
            0 => deliver_consumers(cache, &next),
            1 => {
                (cache.streams, cache.barriers) = (next.streams.clone(), next.barriers.clone());
                cache.growths = next.growths.clone();
                cache.consumers.iter().map(|consumer| consumer.name.clone()).collect()
            }
            2 => dependents(&mut cache.pods, &next.pods),
            3 => dependents(&mut cache.revisions, &next.revisions),
            4 => dependents(&mut cache.queues, &next.queues),
            5 => dependents(&mut cache.owned, &next.owned),
            _ => {
                let changed = replace(&mut cache.resets, &next.resets);
                changed
                    .iter()
                    .filter(|it| it.request().is_some())
                    .filter_map(|it| it.consumer())
                    .map(str::to_owned)
                    .collect()
            }
        }
    }
}

fn differ<T>(old: &[Arc<T>], new: &[Arc<T>]) -> bool {
    !old.iter().map(Arc::as_ptr).eq(new.iter().map(Arc::as_ptr))
}

/// Updates `cache`, and gives the old and the new form of each object that has changed.
fn replace<T: PartialEq>(cache: &mut Vec<Arc<T>>, next: &[Arc<T>]) -> Vec<Arc<T>> {
    let old = std::mem::replace(cache, next.to_vec());
    let lacks = |all: &[Arc<T>], one: &Arc<T>| !all.iter().any(|it| Arc::ptr_eq(it, one) || it == one);
    old.iter().filter(|it| lacks(next, it)).chain(next.iter().filter(|it| lacks(&old, it))).cloned().collect()
}

fn dependents<T: Dependency + PartialEq>(cache: &mut Vec<Arc<T>>, next: &[Arc<T>]) -> Vec<String> {
    replace(cache, next).iter().flat_map(|object| object.consumers()).map(str::to_owned).collect()
}

/// A consumer that is gone also wakes those that stood in a queue with it.
fn deliver_consumers(cache: &mut View, next: &View) -> Vec<String> {
    let mut woken = Vec::new();
    for changed in replace(&mut cache.consumers, &next.consumers) {
        woken.push(changed.name.clone());
        if next.consumers.iter().all(|consumer| consumer.uid != changed.uid) {
            let queues = cache.queues.iter().map(|queue| queue.consumers());
            let members = queues.filter(|members| members.contains(&changed.name.as_str())).flatten();
            woken.extend(members.map(str::to_owned));
        }
    }
    woken
}
