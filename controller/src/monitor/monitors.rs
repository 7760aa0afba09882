//! Which consumer belongs to which vhost's monitor, and the task of each.

use std::{collections::HashMap, sync::Arc, time::Duration};

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use tokio::{
    sync::Notify,
    task::{JoinError, JoinSet},
};
use weir_planner::monitor::{
    self, Follower, Host, Monitor, News,
    target::{Subject, Target},
    view::View,
};
use weir_shared::{admission::Kind, object::ObjectKey};

use super::vhost::{Key, Vhost};
use crate::{
    clock,
    runtime::events::{Recorder, Regarding},
};

/// A consumer is followed on the stream that it reads, and apart from that on the one that takes its dead letters.
pub(crate) struct Monitors {
    pub partitions: MonitorSet,
    pub letters: MonitorSet,
}

impl Monitors {
    pub(crate) fn new(interval: Duration) -> Self {
        Self { partitions: MonitorSet::new(interval), letters: MonitorSet::new(interval) }
    }

    pub(crate) fn set_source(&self, stream: &ObjectKey, source: Option<Vhost>) {
        self.letters.set_source(stream, source.clone());
        self.partitions.set_source(stream, source);
    }

    /// Runs the tasks until it is dropped, calling `wake` for each consumer whose view has changed.
    pub(crate) async fn run(
        &self,
        recorder: &Recorder,
        wake: impl Fn(&ObjectKey) + Clone + Send + Sync + 'static,
    ) {
        tokio::join!(self.partitions.run(recorder, wake.clone()), self.letters.run(recorder, wake));
    }
}

pub(crate) struct MonitorSet {
    interval: SignedDuration,
    state: Mutex<State>,
    has_unstarted: Notify,
}

#[derive(Default)]
struct State {
    /// Each SuperStream's vhost, as its reconciler last resolved it.
    sources: HashMap<ObjectKey, Vhost>,
    /// Each consumer's SuperStream, and the task that follows it.
    homes: HashMap<ObjectKey, (ObjectKey, Arc<Task>)>,
    tasks: HashMap<Key, Arc<Task>>,
    unstarted: Vec<Arc<Task>>,
}

struct Task {
    vhost: Vhost,
    monitor: Mutex<Monitor>,
    changed: Notify,
    ended: Notify,
}

impl MonitorSet {
    fn new(interval: Duration) -> Self {
        let interval = interval.try_into().unwrap_or(SignedDuration::MAX);
        Self { interval, state: Mutex::default(), has_unstarted: Notify::new() }
    }

    /// What is known of the stream's consumers goes with them, so a new password costs them no figure.
    fn set_source(&self, stream: &ObjectKey, source: Option<Vhost>) {
        let state = &mut *self.state.lock();
        let key = source.as_ref().and_then(Vhost::key);
        let before = match source {
            Some(vhost) => state.sources.insert(stream.clone(), vhost),
            None => state.sources.remove(stream),
        };
        if before.and_then(|vhost| vhost.key()) == key {
            return;
        }
        let readers = state.homes.iter().filter(|(_, (home, _))| home == stream);
        for consumer in Vec::from_iter(readers.map(|(consumer, _)| consumer.clone())) {
            if let Some(follower) = state.evict(&consumer) {
                let task = self.admit(state, &consumer, stream);
                task.monitor.lock().take_over(follower, clock::now());
                task.changed.notify_one();
            }
        }
    }

    pub(crate) fn source(&self, stream: &ObjectKey) -> Option<Vhost> {
        self.state.lock().sources.get(stream).cloned()
    }

    /// Follows the consumer as its latest plan asks, or no longer.
    pub(crate) fn follow(&self, consumer: &ObjectKey, target: Option<Target>) {
        let state = &mut *self.state.lock();
        let Some(target) = target else { return drop(state.evict(consumer)) };
        let task = match state.homes.get(consumer) {
            Some((stream, task)) if *stream == target.subject.stream => task.clone(),
            _ => {
                state.evict(consumer);
                self.admit(state, consumer, &target.subject.stream)
            }
        };
        if task.monitor.lock().follow(target, clock::now()) {
            task.changed.notify_one();
        }
    }

    pub(crate) fn view(&self, subject: &Subject, now: Timestamp) -> View {
        let state = self.state.lock();
        let home = state.homes.get(&subject.consumer);
        home.map(|(_, task)| task.monitor.lock().view(subject, now)).unwrap_or_default()
    }

    /// Whether every figure of the consumer is from a poll that began at `moment` or later.
    pub(crate) fn is_measured_since(&self, subject: &Subject, moment: Timestamp) -> bool {
        let state = self.state.lock();
        let home = state.homes.get(&subject.consumer);
        home.is_some_and(|(_, task)| task.monitor.lock().is_measured_since(subject, moment))
    }

    /// Gives the consumer the task of its stream's vhost.
    fn admit(&self, state: &mut State, consumer: &ObjectKey, stream: &ObjectKey) -> Arc<Task> {
        let vhost = state.sources.get(stream).cloned().unwrap_or_default();
        let task = state.tasks.entry(vhost.key()).or_insert_with(|| {
            let monitor = Mutex::new(Monitor::new(self.interval));
            let task = Arc::new(Task { vhost, monitor, changed: Notify::new(), ended: Notify::new() });
            state.unstarted.push(task.clone());
            self.has_unstarted.notify_one();
            task
        });
        state.homes.insert(consumer.clone(), (stream.clone(), task.clone()));
        task.clone()
    }

    async fn run(&self, recorder: &Recorder, wake: impl Fn(&ObjectKey) + Clone + Send + Sync + 'static) {
        let mut running = JoinSet::new();
        loop {
            for task in std::mem::take(&mut self.state.lock().unstarted) {
                running.spawn(Running { task, recorder: recorder.clone(), wake: wake.clone() }.until_ended());
            }
            tokio::select! {
                () = self.has_unstarted.notified() => {}
                // A restart is better than a vhost that nobody watches.
                Some(ended) = running.join_next() => {
                    if let Err(Ok(panic)) = ended.map_err(JoinError::try_into_panic) {
                        std::panic::resume_unwind(panic);
                    }
                }
            }
        }
    }
}

impl State {
    /// Takes the consumer from its task, which ends with its last consumer.
    fn evict(&mut self, consumer: &ObjectKey) -> Option<Follower> {
        let (_, task) = self.homes.remove(consumer)?;
        let mut monitor = task.monitor.lock();
        let follower = monitor.give_up(consumer);
        if monitor.is_empty() {
            self.tasks.remove(&task.vhost.key());
            task.ended.notify_one();
        }
        follower
    }
}

struct Running<W> {
    task: Arc<Task>,
    recorder: Recorder,
    wake: W,
}

impl<W: Fn(&ObjectKey)> Running<W> {
    async fn until_ended(self) {
        let Task { vhost, monitor, ended, .. } = &*self.task;
        tokio::select! {
            never = monitor::run(monitor, vhost, &self) => match never {},
            () = ended.notified() => self.tell(monitor.lock().take_news(clock::now())),
        }
    }
}

impl<W: Fn(&ObjectKey)> Host for Running<W> {
    async fn changed(&self) {
        self.task.changed.notified().await;
    }

    fn tell(&self, news: News) {
        news.changed.iter().for_each(&self.wake);
        for (subject, event) in news.events {
            let (key, uid) = (subject.consumer.clone(), subject.uid.clone());
            self.recorder.record(&Regarding { kind: Kind::SuperStreamConsumer, key, uid }, event);
        }
    }
}
