//! A monitor's task on the fake broker, polling every five seconds.
//!
//! The consumer `app` reads `s-0` as `ours`, and is stuck after 20 seconds.

use std::{cell::RefCell, rc::Rc, sync::Arc, time::Duration};

use futures::{FutureExt, future::LocalBoxFuture};
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use tokio::{
    runtime::{self, Runtime},
    sync::Notify,
};
use weir_shared::{
    consumer::{Progress, Restart},
    event::Event,
    object::ObjectKey,
    stream::Topology,
};

use super::{
    fake::{Calls, Cluster, Fake},
    log::Log,
};
use crate::{
    broker::Broker,
    monitor::{
        self, Host, Monitor, News,
        target::{Reader, Subject, Target, Watch},
        view::{Backlog, Figures, Measure, Pace, View},
    },
    testing::at,
};

pub(super) const INTERVAL: SignedDuration = SignedDuration::from_secs(5);

#[derive(Default)]
struct Outside {
    changed: Notify,
    wakes: RefCell<Vec<ObjectKey>>,
    events: RefCell<Vec<Event>>,
}

impl Host for Outside {
    async fn changed(&self) {
        self.changed.notified().await;
    }

    fn tell(&self, news: News) {
        self.wakes.borrow_mut().extend(news.changed);
        self.events.borrow_mut().extend(news.events.into_iter().map(|(_, event)| event));
    }
}

pub(super) struct Rig {
    task: LocalBoxFuture<'static, ()>,
    runtime: Runtime,
    pub fake: Fake,
    monitor: Rc<Mutex<Monitor>>,
    outside: Rc<Outside>,
    /// That of `app`. The monitor hears of a change before time passes again.
    pub target: Target,
    has_polled: bool,
}

/// A consumer of the super stream `stream`, whose program has stored.
pub(super) fn target(consumer: &str, stream: &str, partitions: usize) -> Target {
    let routing_keys = (0..partitions).map(|key| key.to_string()).collect();
    let subject = Subject {
        consumer: ObjectKey::new("ns", consumer),
        uid: consumer.to_owned(),
        name: if consumer == "app" { "ours" } else { consumer }.to_owned(),
        stream: ObjectKey::new("ns", stream),
        topology: Arc::new(Topology {
            name: stream.into(),
            vhost: "/".into(),
            routing_keys,
            naming: Default::default(),
        }),
    };
    let progress =
        Progress { stuck_after: SignedDuration::from_secs(20), tolerance: 0, restart: Restart::Never };
    let watch =
        Watch { readers: vec![Reader::Since(at(-9)); partitions], has_stored: true, ..Watch::new(progress) };
    Target { lists_readers: true, ..Target::new(Arc::new(subject), Some(watch)) }
}

/// `s-0` is there, and empty.
pub(super) fn empty() -> Rig {
    let runtime = runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
    let fake = runtime.block_on(async { Fake::new() });
    fake.cluster().streams.insert("s-0".to_owned(), Log::default());
    let (task, monitor, outside) = lead(&fake);
    Rig { task, runtime, fake, monitor, outside, target: target("app", "s", 1), has_polled: false }
}

/// The messages from 0 to 99 are there, each in a chunk of its own, and this offset is stored at 100.
pub(super) fn stored(offset: u64) -> Rig {
    empty().publishes(100).stores(offset)
}

fn lead(fake: &Fake) -> (LocalBoxFuture<'static, ()>, Rc<Mutex<Monitor>>, Rc<Outside>) {
    let (monitor, outside) = (Rc::new(Mutex::new(Monitor::new(INTERVAL))), Rc::<Outside>::default());
    let (fake, its_monitor, host) = (fake.clone(), monitor.clone(), outside.clone());
    let task = async move { match monitor::run(&its_monitor, &fake, &*host).await {} };
    (task.boxed_local(), monitor, outside)
}

impl Rig {
    pub(super) fn now(&self) -> Timestamp {
        self.runtime.block_on(async { self.fake.now() })
    }

    /// Runs `work` on the broker. The monitor rests meanwhile.
    pub(super) fn run<T>(&self, work: impl AsyncFnOnce(&Fake) -> T) -> T {
        self.runtime.block_on(work(&self.fake))
    }

    pub(super) fn and(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    pub(super) fn broker(self, change: impl FnOnce(&mut Cluster)) -> Self {
        change(&mut self.fake.cluster());
        self
    }

    pub(super) fn on(self, stream: &str, change: impl FnOnce(&mut Log, Timestamp)) -> Self {
        let now = self.now();
        self.broker(|cluster| change(cluster.streams.entry(stream.to_owned()).or_default(), now))
    }

    /// Each message is a chunk of its own.
    pub(super) fn publishes(self, count: usize) -> Self {
        self.on("s-0", |log, now| (0..count).for_each(|_| log.publish(1, now)))
    }

    pub(super) fn stores(self, offset: u64) -> Self {
        self.on("s-0", |log, now| log.store("ours", offset, now))
    }

    pub(super) fn others_store(self, times: usize) -> Self {
        self.on("s-0", |log, now| (0..times).for_each(|_| log.store("theirs", 0, now)))
    }

    /// A plan changes the watch.
    pub(super) fn watch(mut self, change: impl FnOnce(&mut Watch)) -> Self {
        change(self.target.watch.as_mut().unwrap());
        if self.has_polled {
            self.follow(self.target.clone());
        }
        self
    }

    pub(super) fn read(self, reader: Reader) -> Self {
        self.watch(|watch| watch.readers.fill(reader))
    }

    pub(super) fn follow(&self, target: Target) {
        let now = self.now();
        if self.monitor.lock().follow(target, now) {
            self.outside.changed.notify_one();
        }
    }

    /// Another replica leads, and remembers nothing.
    pub(super) fn new_leader(mut self) -> Self {
        (self.task, self.monitor, self.outside) = lead(&self.fake);
        self.and(|it| it.has_polled = false)
    }

    /// The Secret has changed, so another monitor takes the consumer over.
    pub(super) fn new_password(self) -> Self {
        let follower = self.monitor.lock().give_up(&self.target.subject.consumer).unwrap();
        let rig = self.new_leader();
        rig.monitor.lock().take_over(follower, rig.now());
        rig
    }

    pub(super) fn passes(mut self, span: Duration) -> Self {
        self.follow(self.target.clone());
        self.runtime.block_on(async { drop(tokio::time::timeout(span, &mut self.task).await) });
        self.and(|it| it.has_polled = true)
    }

    /// It stops half way between two polls. The first comes at once.
    pub(super) fn polls(self, count: u64) -> Self {
        let millis = 5000 * count - if self.has_polled { 0 } else { 2500 };
        self.passes(Duration::from_millis(millis))
    }

    pub(super) fn view_of(&self, target: &Target) -> View {
        let now = self.now();
        self.monitor.lock().view(&target.subject, now)
    }

    pub(super) fn view(&self) -> View {
        self.view_of(&self.target)
    }

    pub(super) fn measure(&self) -> Measure {
        *self.view().figures(0).latest().unwrap()
    }

    /// Since this was last asked.
    pub(super) fn calls(&self) -> Calls {
        std::mem::take(&mut self.fake.cluster().calls)
    }

    /// Since this was last asked.
    pub(super) fn wakes(&self) -> Vec<String> {
        self.outside.wakes.take().into_iter().map(|key| key.name).collect()
    }

    pub(super) fn events(&self) -> Vec<Event> {
        self.outside.events.borrow().clone()
    }

    /// The first partition's figures, and the reasons of the events.
    pub(super) fn describe(self) -> String {
        let events = self.events().into_iter().map(|event| format!("{:?}", event.reason));
        Vec::from_iter([describe(self.view().figures(0))].into_iter().chain(events)).join(", ")
    }
}

pub(super) fn describe(figures: &Figures) -> String {
    let measure = match figures {
        Figures::Unknown(cause) => return format!("unknown: {cause:?}"),
        Figures::Unconfirmed { last: None, .. } => return "pending".to_owned(),
        Figures::Unconfirmed { last: Some(measure), .. } | Figures::Confirmed(measure) => measure,
    };
    let mut words = vec![match measure.backlog {
        Backlog::Waiting { first, count, .. } => format!("{count} from {first}"),
        other => format!("{other:?}"),
    }];
    let flags = [
        (measure.is_stuck(), "stuck"),
        (matches!(measure.pace, Pace::NotMoving(_)), "not moving"),
        (measure.pace == Pace::FallingBehind, "falling behind"),
        (measure.is_unread, "unread"),
        (measure.is_near_retention, "near"),
        (figures.is_unconfirmed(), "unconfirmed"),
    ];
    words.extend(flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, word)| word.to_owned()));
    words.extend(measure.loss.map(|loss| format!("lost by {:?}", loss.cause)));
    words.join(", ")
}
