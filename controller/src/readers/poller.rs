//! Keeps one poll going for each vhost that a consumer reads.

use std::{
    collections::{HashMap, HashSet},
    convert::Infallible,
    sync::Arc,
    time::Duration,
};

use futures::{StreamExt, stream::FuturesUnordered};
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::{
    sync::Notify,
    time::{Instant, MissedTickBehavior, sleep},
};
use weir_broker::{Broker, Connection, Row};
use weir_planner::progress::reading::Reading;
use weir_shared::object::Address;

use super::{
    hurry,
    poll::{self, History, Interest},
};
use crate::runtime::events::{Recorder, Regarding};

/// A reading outlives one slow poll, and no more, unless the next poll only waits for its turn.
const STALE_AFTER_POLLS: u32 = 2;
const STALE_ALLOWANCE: Duration = Duration::from_secs(10);
/// A reading is renewed this long before it goes stale, and its consumers are woken this long after.
const STALE_MARGIN: Duration = Duration::from_secs(2);
const OFFSET_ATTEMPTS: u8 = 5;

/// One user's view of one vhost.
type View = (Arc<Connection>, String);

pub(crate) struct Poller {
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
    /// The consumers whose releases wait for the broker's word, each with when that stops being urgent.
    hurried: HashMap<Address, Timestamp>,
    vhosts: HashMap<View, Vhost>,
}

#[derive(Default)]
struct Vhost {
    reading: Reading,
    history: History,
    consumers: HashSet<Address>,
    is_polling: bool,
    /// Whether it has ever been polled. The first poll does not wait for the tick.
    has_begun: bool,
}

struct Job {
    view: View,
    broker: Broker,
    consumers: HashSet<Address>,
    interests: Vec<Interest>,
    is_hurried: bool,
}

impl Poller {
    pub(crate) fn new(interval: Duration) -> Self {
        Self { interval, state: Mutex::default(), news: Notify::new() }
    }

    pub(crate) fn set_source(&self, stream: &Address, source: Option<(Broker, String)>) {
        let mut state = self.state.lock();
        let previous = state.sources.remove(stream);
        if let Some(source) = source {
            state.sources.insert(stream.clone(), source);
            if previous.is_none() {
                self.news.notify_one();
            }
        }
    }

    pub(crate) fn source(&self, stream: &Address) -> Option<(Broker, String)> {
        self.state.lock().sources.get(stream).cloned()
    }

    pub(crate) fn set_interest(&self, consumer: &Address, interest: Interest) {
        if self.state.lock().interests.insert(consumer.clone(), interest).is_none() {
            self.news.notify_one();
        }
    }

    pub(crate) fn remove_interest(&self, consumer: &Address) {
        let mut state = self.state.lock();
        state.interests.remove(consumer);
        state.newcomers.remove(consumer);
        state.hurried.remove(consumer);
    }

    /// Has the consumer's broker asked between the polls too, until that moment.
    pub(crate) fn set_hurry(&self, consumer: &Address, until: Option<Timestamp>) {
        let mut state = self.state.lock();
        let before = state.hurried.remove(consumer);
        state.hurried.extend(until.map(|until| (consumer.clone(), until)));
        if until > before {
            self.news.notify_one();
        }
    }

    pub(crate) fn is_hurried(&self, consumer: &Address) -> bool {
        self.state.lock().is_hurried(consumer)
    }

    /// Has a new consumer's stored offsets checked, before its pods can store any.
    pub(crate) fn check_offsets(&self, consumer: &Address, object: Regarding) {
        self.state.lock().newcomers.insert(consumer.clone(), (object, OFFSET_ATTEMPTS));
        self.news.notify_one();
    }

    pub(crate) fn reading(&self, stream: &Address) -> Reading {
        let state = self.state.lock();
        let Some((broker, vhost)) = state.sources.get(stream) else { return Reading::Pending };
        state
            .vhosts
            .get(&(broker.connection.clone(), vhost.clone()))
            .map(|it| it.reading.clone())
            .unwrap_or_default()
    }

    /// Polls until it is dropped, calling `wake` for each consumer whose reading has changed or gone stale.
    pub(crate) async fn run(&self, recorder: &Recorder, wake: impl Fn(&Address)) {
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
            let mut state = self.state.lock();
            polls.extend(state.due_jobs(is_tick, &wake).into_iter().map(|job| self.poll(job, &wake)));
            checks.extend(state.due_checks(is_tick).into_iter().map(|check| self.check(recorder, check)));
        }
    }

    async fn poll(&self, job: Job, wake: &impl Fn(&Address)) {
        let began = Instant::now();
        let rows = tokio::select! {
            rows = poll::rows(&job.broker, &job.view.1, &job.interests) => rows,
            never = self.mind_last_reading(&job, wake) => match never {},
        };
        self.note(&job.view, rows, wake);
        if job.is_hurried {
            hurry::pause(began, self.interval).await;
            self.news.notify_one();
        }
        self.state.lock().vhosts.entry(job.view).and_modify(|vhost| vhost.is_polling = false);
    }

    fn note(&self, view: &View, rows: Result<Vec<Row>, String>, wake: &impl Fn(&Address)) {
        let mut state = self.state.lock();
        let Some(vhost) = state.vhosts.get_mut(view) else { return };
        let now = Timestamp::now();
        let stale_at = self.stale_at(now);
        let reading = rows.map_or_else(Reading::Failed, |rows| Reading::Taken {
            by_stream: vhost.history.date(rows, now).into(),
            stale_at,
        });
        let is_news = reading.is_news(&vhost.reading, now);
        vhost.reading = reading;
        if is_news {
            vhost.consumers.iter().for_each(wake);
        }
    }

    fn stale_at(&self, now: Timestamp) -> Timestamp {
        now.checked_add(self.interval * STALE_AFTER_POLLS + STALE_ALLOWANCE).unwrap_or(now)
    }

    /// Runs beside a poll. While the broker answers other calls, the delay is Weir's own, and the last reading
    /// stays good. Otherwise it goes stale, and the consumers are woken to say so.
    async fn mind_last_reading(&self, job: &Job, wake: &impl Fn(&Address)) -> Infallible {
        while let Some(stale_at) = self.with_expiry(&job.view, |stale_at| *stale_at) {
            let left = Duration::try_from(stale_at.duration_since(Timestamp::now())).unwrap_or_default();
            sleep(left.saturating_sub(STALE_MARGIN)).await;
            // Once it has been stale, some consumer may have seen that, and only a new reading is news to it.
            if !job.broker.is_answering() || stale_at <= Timestamp::now() {
                sleep(2 * STALE_MARGIN).await;
                self.state
                    .lock()
                    .vhosts
                    .get(&job.view)
                    .into_iter()
                    .flat_map(|it| &it.consumers)
                    .for_each(wake);
                break;
            }
            self.with_expiry(&job.view, |stale_at| *stale_at = self.stale_at(Timestamp::now()));
        }
        std::future::pending().await
    }

    /// Nothing, unless the vhost has a reading that can go stale.
    fn with_expiry<T>(&self, view: &View, work: impl FnOnce(&mut Timestamp) -> T) -> Option<T> {
        match &mut self.state.lock().vhosts.get_mut(view)?.reading {
            Reading::Taken { stale_at, .. } => Some(work(stale_at)),
            Reading::Pending | Reading::Failed(_) => None,
        }
    }

    async fn check(&self, recorder: &Recorder, check: Check) {
        match poll::check_offsets(&check.broker, &check.interest).await {
            Ok(Some(event)) => recorder.record(&check.object, event),
            Err(_) if check.attempts > 1 => {
                drop(self.state.lock().newcomers.insert(check.consumer, (check.object, check.attempts - 1)))
            }
            Ok(None) | Err(_) => {}
        }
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
    fn is_hurried(&self, consumer: &Address) -> bool {
        self.hurried.get(consumer).is_some_and(|until| Timestamp::now() < *until)
    }

    fn jobs(&self) -> HashMap<View, Job> {
        let mut jobs = HashMap::new();
        for (consumer, interest) in &self.interests {
            let Some((broker, vhost)) = self.sources.get(&interest.stream) else { continue };
            let job = jobs.entry((broker.connection.clone(), vhost.clone())).or_insert_with_key(|view| Job {
                view: view.clone(),
                broker: broker.clone(),
                consumers: HashSet::new(),
                interests: Vec::new(),
                is_hurried: false,
            });
            job.is_hurried |= self.is_hurried(consumer);
            job.consumers.insert(consumer.clone());
            job.interests.push(interest.clone());
        }
        jobs
    }

    /// Also wakes each consumer that has come to a vhost too late to hear of its reading.
    fn due_jobs(&mut self, is_tick: bool, wake: &impl Fn(&Address)) -> Vec<Job> {
        let jobs = self.jobs();
        self.vhosts.retain(|view, vhost| vhost.is_polling || jobs.contains_key(view));
        let mut due = Vec::new();
        for job in jobs.into_values() {
            let vhost = self.vhosts.entry(job.view.clone()).or_default();
            if vhost.reading != Reading::Pending {
                job.consumers.difference(&vhost.consumers).for_each(wake);
            }
            vhost.consumers.clone_from(&job.consumers);
            if !vhost.is_polling && (is_tick || job.is_hurried || !vhost.has_begun) {
                (vhost.is_polling, vhost.has_begun) = (true, true);
                due.push(job);
            }
        }
        due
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
