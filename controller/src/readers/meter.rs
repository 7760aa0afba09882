//! Keeps one poll of stored offsets going for each vhost, over the stream protocol.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use futures::{StreamExt, stream::FuturesUnordered};
use parking_lot::Mutex;
use tokio::{
    sync::Notify,
    time::{Instant, MissedTickBehavior},
};
use weir_broker::{
    Broker, Connection,
    stream::{Error, Probe},
};
use weir_planner::progress::{
    offsets::{Measure, Offsets},
    track::{Track, interrupt_held},
};
use weir_shared::{object::Address, stream::Topology};

use super::{
    explain::explain,
    hurry,
    measure::{self, Polled, Target},
    poller::Poller,
    start::Starter,
};
use crate::runtime::events::Recorder;

/// For each consumer. A peek costs the broker about 4 ms, and 1000 busy partitions are each measured within 40 s.
const PEEKS_PER_SECOND: f64 = 25.0;

type View = (Arc<Connection>, String);

pub(crate) struct Meter {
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
    /// Whether a tick has come since its last poll began.
    is_due: bool,
}

/// What one connection to a vhost is to do.
struct Job {
    broker: Broker,
    polls: Vec<Address>,
    /// The consumers for which only proofs are sought.
    hurried: Vec<Address>,
}

impl Meter {
    pub(crate) fn new(interval: Duration, poller: Arc<Poller>) -> Self {
        Self { interval, poller, consumers: Mutex::default(), news: Notify::new() }
    }

    pub(crate) fn set_target(&self, consumer: &Address, target: Option<Target>) {
        let mut consumers = self.consumers.lock();
        let Some(target) = target.map(Arc::new) else { return drop(consumers.remove(consumer)) };
        match consumers.get_mut(consumer).filter(|known| continues(&known.target, &target)) {
            Some(known) if !self.poller.is_hurried(consumer) => return known.renew(target),
            Some(known) => known.renew(target),
            None => {
                let (tracks, offsets) = Default::default();
                let metered = Metered { target, tracks, offsets, has_just_failed: false, is_due: false };
                consumers.insert(consumer.clone(), metered);
            }
        }
        self.news.notify_one();
    }

    /// What is known of a deleted consumer or super stream says nothing of its successor.
    pub(crate) fn offsets(&self, consumer: &Address, uid: &str, topology: &Topology) -> Offsets {
        let consumers = self.consumers.lock();
        let known = consumers.get(consumer).filter(|it| holds_for(&it.target, uid, topology));
        known.map(|it| it.offsets.clone()).unwrap_or_default()
    }

    /// Polls until it is dropped, calling `wake` for each consumer of which there is news.
    pub(crate) async fn run(&self, recorder: &Recorder, wake: impl Fn(&Address)) {
        let mut ticks = tokio::time::interval(self.interval);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let (mut polls, mut busy) = (FuturesUnordered::new(), HashSet::new());
        loop {
            let is_tick = tokio::select! {
                _ = ticks.tick() => true,
                () = self.news.notified() => false,
                Some((view, was_hurried)) = polls.next() => {
                    busy.remove(&view);
                    if was_hurried { false } else { continue }
                }
            };
            for (view, job) in self.due(is_tick, &wake) {
                if busy.insert(view.clone()) {
                    polls.push(self.work(view, job, recorder, &wake));
                }
            }
        }
    }

    /// Between ticks, only the consumers that have never been polled or have missed a tick, and the hurried.
    fn due(&self, is_tick: bool, wake: &impl Fn(&Address)) -> HashMap<View, Job> {
        let mut due = HashMap::new();
        for (consumer, metered) in self.consumers.lock().iter_mut() {
            let Some((broker, vhost)) = self.poller.source(&metered.target.interest.stream) else {
                if metered.offsets != Offsets::Pending {
                    (metered.offsets, metered.tracks) = Default::default();
                    wake(consumer);
                }
                continue;
            };
            metered.is_due |= is_tick;
            let is_due = metered.is_due || metered.offsets == Offsets::Pending;
            if is_due || (self.poller.is_hurried(consumer) && metered.awaits_proof()) {
                let view = (broker.connection.clone(), vhost);
                let job = due.entry(view).or_insert(Job { broker, polls: Vec::new(), hurried: Vec::new() });
                if is_due { &mut job.polls } else { &mut job.hurried }.push(consumer.clone());
            }
        }
        due
    }

    /// Tells whether one of the consumers is hurried, and so may need more at once.
    async fn work(
        &self,
        view: View,
        job: Job,
        recorder: &Recorder,
        wake: &impl Fn(&Address),
    ) -> (View, bool) {
        let mut probe = Probe::connect(&job.broker, &view.1).await;
        for consumer in &job.polls {
            if self.poll(consumer, &job.broker, &mut probe, recorder).await {
                wake(consumer);
            }
        }
        let began = Instant::now();
        if let Ok(mut probe) = probe {
            for consumer in &job.hurried {
                match self.seek_proofs(consumer, &mut probe).await {
                    Ok(true) => wake(consumer),
                    Ok(false) => {}
                    // The next poll reports it, if it lasts.
                    Err(_) => break,
                }
            }
            probe.close().await;
        }
        let is_hurried = job.polls.iter().chain(&job.hurried).any(|it| self.poller.is_hurried(it));
        if is_hurried {
            hurry::pause(began, self.interval).await;
        }
        (view.clone(), is_hurried || !job.hurried.is_empty())
    }

    /// Tells whether there is news.
    async fn poll(
        &self,
        consumer: &Address,
        broker: &Broker,
        probe: &mut Result<Probe<'_>, Error>,
        recorder: &Recorder,
    ) -> bool {
        let budget = (self.interval.as_secs_f64() * PEEKS_PER_SECOND) as usize;
        let taken = self.consumers.lock().get_mut(consumer).map(|it| {
            it.is_due = false;
            it.lend()
        });
        let Some((target, mut tracks)) = taken else { return false };
        let mut polled = match probe {
            Ok(probe) => {
                let (interest, addresses) = (&target.interest, &target.addresses);
                let starter = Starter { broker, interest, addresses, checks_name: tracks.is_empty() };
                match starter.store(probe, || self.due_starts(consumer, &target)).await {
                    Ok(started) => measure::poll(probe, &target, &mut tracks, budget, started).await,
                    Err(error) => Err(error),
                }
            }
            Err(error) => Err(error.clone()),
        };
        match &mut polled {
            Ok(polled) => polled.events.drain(..).for_each(|event| recorder.record(&target.object, event)),
            Err(error) => *probe = Err(error.clone()),
        }
        self.give_back(consumer, &target, tracks, |metered| metered.note(polled))
    }

    /// Tells whether there is news.
    async fn seek_proofs(&self, consumer: &Address, probe: &mut Probe<'_>) -> Result<bool, Error> {
        let Some((target, mut tracks)) = self.consumers.lock().get_mut(consumer).map(Metered::lend) else {
            return Ok(false);
        };
        let found = measure::proofs(probe, &target, &mut tracks).await;
        let figures = found.as_deref().unwrap_or_default();
        let is_news = self.give_back(consumer, &target, tracks, |metered| metered.note_proofs(figures));
        found.map(|_| is_news)
    }

    /// What was found out about `target` is dropped if that has been replaced meanwhile.
    fn give_back(
        &self,
        consumer: &Address,
        target: &Target,
        tracks: Vec<Track>,
        note: impl FnOnce(&mut Metered) -> bool,
    ) -> bool {
        let mut consumers = self.consumers.lock();
        let Some(metered) = consumers.get_mut(consumer).filter(|it| continues(target, &it.target)) else {
            return false;
        };
        metered.tracks = tracks;
        let is_news = note(metered);
        interrupt_held(&mut metered.tracks, &mut metered.offsets, &metered.target.watch);
        is_news
    }

    /// By the latest plan, which may be newer than `target`.
    fn due_starts(&self, consumer: &Address, target: &Target) -> Vec<String> {
        let consumers = self.consumers.lock();
        let latest = consumers.get(consumer).filter(|it| continues(target, &it.target));
        let positions = latest.into_iter().flat_map(|it| &it.target.watch.starts);
        positions.filter_map(|position| target.interest.topology.partition(*position as usize)).collect()
    }
}

impl Metered {
    fn lend(&mut self) -> (Arc<Target>, Vec<Track>) {
        (self.target.clone(), std::mem::take(&mut self.tracks))
    }

    fn renew(&mut self, target: Arc<Target>) {
        interrupt_held(&mut self.tracks, &mut self.offsets, &target.watch);
        self.target = target;
    }

    fn awaits_proof(&self) -> bool {
        matches!(self.offsets, Offsets::Taken(_)) && !measure::unproven(&self.target, &self.tracks).is_empty()
    }

    /// Whether there is news.
    fn note_proofs(&mut self, figures: &[(usize, Measure)]) -> bool {
        let Offsets::Taken(before) = self.offsets.clone() else { return false };
        let mut measures = before.to_vec();
        for (index, figure) in figures {
            if let Some(Ok(measure)) = measures.get_mut(*index) {
                *measure = Measure { start_obstacle: measure.start_obstacle, ..*figure };
            }
        }
        let is_news = measures != *before;
        self.offsets = Offsets::Taken(Arc::new(measures));
        is_news
    }

    /// Whether there is news. One failure is none, as it may be one node's or one connection's.
    fn note(&mut self, polled: Result<Polled, Error>) -> bool {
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
