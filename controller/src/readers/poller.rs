//! Keeps one poll going for each vhost that a consumer reads.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use futures::{StreamExt, stream::FuturesUnordered};
use jiff::Timestamp;
use tokio::{
    sync::Notify,
    time::{Instant, MissedTickBehavior, timeout},
};
use weir_broker::{Broker, Connection};
use weir_planner::progress::reading::Reading;
use weir_shared::object::Address;

use super::poll::{self, History, Interest};
use crate::runtime::events::{Recorder, Regarding};

/// A reading outlives one slow poll, and no more.
const STALE_AFTER_POLLS: u32 = 2;
const STALE_ALLOWANCE: Duration = Duration::from_secs(10);
/// A timer and the wall clock may differ a little, and a consumer must not be woken too early.
const CLOCK_MARGIN: Duration = Duration::from_millis(100);
const OFFSET_ATTEMPTS: u8 = 5;

/// One user's view of one vhost.
type View = (Arc<Connection>, String);

pub struct Poller {
    interval: Duration,
    state: Mutex<State>,
    news: Notify,
}

#[derive(Default)]
struct State {
    /// Each SuperStream's broker and vhost, as its reconciler last resolved them.
    sources: HashMap<Address, (Broker, String)>,
    interests: HashMap<Address, Interest>,
    /// The new consumers whose stored offsets are yet to be checked, with the attempts left.
    newcomers: HashMap<Address, (Regarding, u8)>,
    vhosts: HashMap<View, Vhost>,
}

#[derive(Default)]
struct Vhost {
    reading: Reading,
    history: History,
    is_polling: bool,
    /// Whether it has ever been polled. The first poll does not wait for the tick.
    has_begun: bool,
}

struct Job {
    view: View,
    broker: Broker,
    consumers: Vec<Address>,
    interests: Vec<Interest>,
}

impl Poller {
    pub fn new(interval: Duration) -> Self {
        Self { interval, state: Mutex::default(), news: Notify::new() }
    }

    pub fn set_source(&self, stream: &Address, source: Option<(Broker, String)>) {
        let mut state = self.state();
        let previous = state.sources.remove(stream);
        if let Some(source) = source {
            state.sources.insert(stream.clone(), source);
            if previous.is_none() {
                self.news.notify_one();
            }
        }
    }

    /// Whether that SuperStream was last resolved to this broker, as any user.
    pub fn has_source(&self, stream: &Address, broker: &Broker) -> bool {
        self.state()
            .sources
            .get(stream)
            .is_some_and(|(its, _)| its.connection.endpoint.url == broker.connection.endpoint.url)
    }

    /// Whether the interest is new. A reading that came before it woke nobody on this consumer's behalf.
    pub fn set_interest(&self, consumer: &Address, interest: Interest) -> bool {
        let is_new = self.state().interests.insert(consumer.clone(), interest).is_none();
        if is_new {
            self.news.notify_one();
        }
        is_new
    }

    pub fn remove_interest(&self, consumer: &Address) {
        let mut state = self.state();
        state.interests.remove(consumer);
        state.newcomers.remove(consumer);
    }

    /// Has a new consumer's stored offsets checked, before its pods can store any.
    pub fn check_offsets(&self, consumer: &Address, object: Regarding) {
        self.state().newcomers.insert(consumer.clone(), (object, OFFSET_ATTEMPTS));
        self.news.notify_one();
    }

    pub fn reading(&self, stream: &Address) -> Reading {
        let state = self.state();
        let Some((broker, vhost)) = state.sources.get(stream) else { return Reading::Pending };
        state
            .vhosts
            .get(&(broker.connection.clone(), vhost.clone()))
            .map(|it| it.reading.clone())
            .unwrap_or_default()
    }

    /// Polls until it is dropped, calling `wake` for each consumer whose reading has changed or gone stale.
    pub async fn run(&self, recorder: &Recorder, wake: impl Fn(&Address)) {
        let mut ticks = tokio::time::interval_at(Instant::now(), self.interval);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let (mut polls, mut checks) = (FuturesUnordered::new(), FuturesUnordered::new());
        loop {
            let is_tick = tokio::select! {
                _ = ticks.tick() => true,
                () = self.news.notified() => false,
                Some(()) = polls.next() => continue,
                Some(()) = checks.next() => continue,
            };
            let mut state = self.state();
            polls.extend(state.due_jobs(is_tick).into_iter().map(|job| self.poll(job, &wake)));
            checks.extend(state.due_checks(is_tick).into_iter().map(|check| self.check(recorder, check)));
        }
    }

    async fn poll(&self, job: Job, wake: &impl Fn(&Address)) {
        let began = Timestamp::now();
        let mut rows = std::pin::pin!(poll::rows(&job.broker, &job.view.1, &job.interests));
        let rows = match timeout(self.time_until_stale(&job.view), &mut rows).await {
            Ok(rows) => rows,
            Err(_) => {
                self.state().consumers_of(&job.view).iter().for_each(wake);
                rows.await
            }
        };
        let mut state = self.state();
        let Some(vhost) = state.vhosts.get_mut(&job.view) else { return };
        let now = Timestamp::now();
        let stale_at =
            began.checked_add(self.interval * STALE_AFTER_POLLS + STALE_ALLOWANCE).unwrap_or(began);
        let reading = rows.map_or_else(Reading::Failed, |rows| Reading::Taken {
            by_stream: vhost.history.date(rows, now).into(),
            stale_at,
        });
        let is_news = reading.is_news(&vhost.reading, now);
        (vhost.reading, vhost.is_polling) = (reading, false);
        if is_news {
            state.consumers_of(&job.view).iter().for_each(wake);
        }
    }

    fn time_until_stale(&self, view: &View) -> Duration {
        match self.state().vhosts.get(view).map(|vhost| &vhost.reading) {
            Some(Reading::Taken { stale_at, .. }) => {
                Duration::try_from(stale_at.duration_since(Timestamp::now())).unwrap_or_default()
                    + CLOCK_MARGIN
            }
            _ => Duration::MAX,
        }
    }

    async fn check(&self, recorder: &Recorder, check: Check) {
        match poll::check_offsets(&check.broker, &check.interest).await {
            Ok(Some(event)) => recorder.record(&check.object, event),
            Err(_) if check.attempts > 1 => {
                drop(self.state().newcomers.insert(check.consumer, (check.object, check.attempts - 1)))
            }
            Ok(None) | Err(_) => {}
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Check {
    consumer: Address,
    object: Regarding,
    attempts: u8,
    broker: Broker,
    interest: Interest,
}

impl State {
    fn jobs(&self) -> HashMap<View, Job> {
        let mut jobs = HashMap::new();
        for (consumer, interest) in &self.interests {
            let Some((broker, vhost)) = self.sources.get(&interest.stream) else { continue };
            let job = jobs.entry((broker.connection.clone(), vhost.clone())).or_insert_with_key(|view| Job {
                view: view.clone(),
                broker: broker.clone(),
                consumers: Vec::new(),
                interests: Vec::new(),
            });
            job.consumers.push(consumer.clone());
            job.interests.push(interest.clone());
        }
        jobs
    }

    /// Those who took an interest while a poll was under way are waiting for it too.
    fn consumers_of(&self, view: &View) -> Vec<Address> {
        self.jobs().remove(view).map_or(Vec::new(), |job| job.consumers)
    }

    fn due_jobs(&mut self, is_tick: bool) -> Vec<Job> {
        let jobs = self.jobs();
        self.vhosts.retain(|view, vhost| vhost.is_polling || jobs.contains_key(view));
        let is_due = |job: &Job| {
            let vhost = self.vhosts.entry(job.view.clone()).or_default();
            let is_due = !vhost.is_polling && (is_tick || !vhost.has_begun);
            (vhost.is_polling, vhost.has_begun) = (vhost.is_polling || is_due, true);
            is_due
        };
        jobs.into_values().filter(is_due).collect()
    }

    fn due_checks(&mut self, is_tick: bool) -> Vec<Check> {
        let mut checks = Vec::new();
        for (consumer, (object, attempts)) in std::mem::take(&mut self.newcomers) {
            let Some(interest) = self.interests.get(&consumer).cloned() else { continue };
            match self.sources.get(&interest.stream).filter(|_| is_tick || attempts == OFFSET_ATTEMPTS) {
                Some((broker, _)) => {
                    checks.push(Check { consumer, object, attempts, broker: broker.clone(), interest })
                }
                None => drop(self.newcomers.insert(consumer, (object, attempts))),
            }
        }
        checks
    }
}
