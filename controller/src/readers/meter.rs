//! Keeps one poll of stored offsets going for each vhost, over the stream protocol.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use futures::{StreamExt, stream::FuturesUnordered};
use tokio::{sync::Notify, time::MissedTickBehavior};
use weir_broker::{
    Broker, Connection,
    stream::{Error, Probe},
};
use weir_planner::progress::{offsets::Offsets, track::Track};
use weir_shared::{object::Address, stream::Topology};

use super::{
    explain::explain,
    measure::{self, Polled, Target},
    poller::Poller,
    start::Starter,
};
use crate::runtime::events::Recorder;

/// For each consumer. A peek costs the broker about 4 ms, and 1000 busy partitions are each measured within 40 s.
const PEEKS_PER_SECOND: f64 = 25.0;

type View = (Arc<Connection>, String);

pub struct Meter {
    interval: Duration,
    /// It knows each SuperStream's broker.
    poller: Arc<Poller>,
    consumers: Mutex<HashMap<Address, Metered>>,
    news: Notify,
}

struct Metered {
    target: Arc<Target>,
    /// Empty while a poll has them.
    tracks: Vec<Track>,
    offsets: Offsets,
    has_just_failed: bool,
}

impl Meter {
    pub fn new(interval: Duration, poller: Arc<Poller>) -> Self {
        Self { interval, poller, consumers: Mutex::default(), news: Notify::new() }
    }

    pub fn set_target(&self, consumer: &Address, target: Option<Target>) {
        let mut consumers = self.consumers();
        let Some(target) = target.map(Arc::new) else { return drop(consumers.remove(consumer)) };
        match consumers.get_mut(consumer).filter(|known| continues(&known.target, &target)) {
            Some(known) => known.target = target,
            None => {
                let metered =
                    Metered { target, tracks: Vec::new(), offsets: Offsets::Pending, has_just_failed: false };
                consumers.insert(consumer.clone(), metered);
                self.news.notify_one();
            }
        }
    }

    /// What is known of a deleted consumer or super stream says nothing of its successor.
    pub fn offsets(&self, consumer: &Address, uid: &str, topology: &Topology) -> Offsets {
        let consumers = self.consumers();
        let known = consumers.get(consumer).filter(|it| holds_for(&it.target, uid, topology));
        known.map(|it| it.offsets.clone()).unwrap_or_default()
    }

    /// Polls until it is dropped, calling `wake` for each consumer of which there is news.
    pub async fn run(&self, recorder: &Recorder, wake: impl Fn(&Address)) {
        let mut ticks = tokio::time::interval(self.interval);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let (mut polls, mut busy) = (FuturesUnordered::new(), HashSet::new());
        loop {
            let is_tick = tokio::select! {
                _ = ticks.tick() => true,
                () = self.news.notified() => false,
                Some(view) = polls.next() => {
                    busy.remove(&view);
                    continue;
                }
            };
            for (view, (broker, consumers)) in self.due(is_tick, &wake) {
                if busy.insert(view.clone()) {
                    polls.push(self.poll(view, broker, consumers, recorder, &wake));
                }
            }
        }
    }

    /// Between ticks, only the consumers that have never been polled.
    fn due(&self, is_tick: bool, wake: &impl Fn(&Address)) -> HashMap<View, (Broker, Vec<Address>)> {
        let mut due = HashMap::<_, (Broker, Vec<_>)>::new();
        for (consumer, metered) in self.consumers().iter_mut() {
            match self.poller.source(&metered.target.interest.stream) {
                Some((broker, vhost)) if is_tick || metered.offsets == Offsets::Pending => {
                    due.entry((broker.connection.clone(), vhost))
                        .or_insert((broker, Vec::new()))
                        .1
                        .push(consumer.clone());
                }
                None if metered.offsets != Offsets::Pending => {
                    (metered.offsets, metered.tracks) = Default::default();
                    wake(consumer);
                }
                _ => {}
            }
        }
        due
    }

    async fn poll(
        &self,
        view: View,
        broker: Broker,
        consumers: Vec<Address>,
        recorder: &Recorder,
        wake: &impl Fn(&Address),
    ) -> View {
        let budget = (self.interval.as_secs_f64() * PEEKS_PER_SECOND) as usize;
        let mut probe = Probe::connect(&broker, &view.1).await;
        for consumer in &consumers {
            let taken = self
                .consumers()
                .get_mut(consumer)
                .map(|it| (it.target.clone(), std::mem::take(&mut it.tracks)));
            let Some((target, mut tracks)) = taken else { continue };
            let mut polled = match &mut probe {
                Ok(probe) => {
                    let (interest, addresses) = (&target.interest, &target.addresses);
                    let starter =
                        Starter { broker: &broker, interest, addresses, checks_name: tracks.is_empty() };
                    match starter.store(probe, || self.due_starts(consumer, &target)).await {
                        Ok(started) => measure::poll(probe, &target, &mut tracks, budget, started).await,
                        Err(error) => Err(error),
                    }
                }
                Err(error) => Err(error.clone()),
            };
            match &mut polled {
                Ok(polled) => {
                    polled.events.drain(..).for_each(|event| recorder.record(&target.object, event))
                }
                Err(error) => probe = Err(error.clone()),
            }
            let mut known = self.consumers();
            if known
                .get_mut(consumer)
                .filter(|it| continues(&target, &it.target))
                .is_some_and(|it| it.note(tracks, polled))
            {
                wake(consumer);
            }
        }
        if let Ok(probe) = probe {
            probe.close().await;
        }
        view.clone()
    }

    /// By the latest plan, which may be newer than `target`.
    fn due_starts(&self, consumer: &Address, target: &Target) -> Vec<String> {
        let consumers = self.consumers();
        let latest = consumers.get(consumer).filter(|it| continues(target, &it.target));
        let positions = latest.into_iter().flat_map(|it| &it.target.watch.starts);
        positions.filter_map(|position| target.interest.topology.partition(*position as usize)).collect()
    }

    fn consumers(&self) -> MutexGuard<'_, HashMap<Address, Metered>> {
        self.consumers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Metered {
    /// Whether there is news. One failure is none, as it may be one node's or one connection's.
    fn note(&mut self, tracks: Vec<Track>, polled: Result<Polled, Error>) -> bool {
        self.tracks = tracks;
        let had_failed = std::mem::replace(&mut self.has_just_failed, polled.is_err());
        let offsets = match polled {
            Ok(polled) => Offsets::Taken(Arc::new(polled.measures)),
            Err(_) if !had_failed && matches!(self.offsets, Offsets::Taken(_)) => return false,
            Err(error) => {
                self.tracks.iter_mut().for_each(Track::interrupt);
                Offsets::Failed(explain(&error))
            }
        };
        std::mem::replace(&mut self.offsets, offsets) != self.offsets
    }
}

fn continues(old: &Target, new: &Target) -> bool {
    holds_for(old, &new.object.uid, &new.interest.topology)
}

/// Whether what is known of `old` holds for this consumer and topology, which may have more partitions.
fn holds_for(old: &Target, uid: &str, new: &Topology) -> bool {
    let Topology { name, vhost, routing_keys, .. } = &*old.interest.topology;
    old.object.uid == uid
        && (name, vhost) == (&new.name, &new.vhost)
        && new.routing_keys.starts_with(routing_keys)
}
