//! The SuperStreamConsumer reconciler: the planner's driver, run against the real cluster.

mod caches;
mod dry_run;
mod environment;
mod facts;
mod observe;
mod quota;
mod resources;
mod sources;
mod turns;
mod write;

use std::{sync::Arc, time::Duration};

use caches::Caches;
use environment::Live;
use futures::future::BoxFuture;
use jiff::Timestamp;
use resources::consumer::WatchedConsumer;
use sources::Sources;
use turns::Turns;
use weir_planner::{
    consumer::{execute::ConsumerReconciler, retention::Need},
    driver::{Driver, Pace},
};
use weir_shared::object::ObjectKey;

use crate::{
    cli::Options,
    clock,
    metrics::Metrics,
    monitor::Monitors,
    runtime::{
        api::ApiClient,
        cache::Cache,
        errors::StepError,
        events::Recorder,
        queue::{Next, Reconciler, WorkQueue},
        unreadable,
    },
    stream::{KnownStream, Needs},
};

pub(crate) use observe::Observer;
pub(crate) use resources::reset as stored_reset;

pub(crate) struct Consumers {
    live: Live,
    queue: Arc<WorkQueue>,
    turns: Turns,
    resync: Duration,
}

impl Consumers {
    pub(crate) fn new(
        api_client: ApiClient,
        recorder: Recorder,
        streams: Arc<Cache<KnownStream>>,
        monitors: Arc<Monitors>,
        metrics: Arc<Metrics>,
        options: &Options,
        sidecar_image: String,
    ) -> Self {
        let caches = Caches { streams, ..Caches::default() };
        let resync = options.consumer_resync.unwrap_or(options.resync);
        let observer = Observer {
            api_client,
            caches,
            monitors,
            sources: Sources::new(resync),
            options: options.clone(),
            sidecar_image,
        };
        Self {
            live: Live { observer, recorder, metrics },
            queue: Arc::default(),
            turns: Turns::default(),
            resync,
        }
    }

    pub(crate) fn wake_readers_of(&self, stream: &ObjectKey) {
        for consumer in self.live.observer.caches.consumers.by_index(stream) {
            self.queue.wake(&consumer.key);
        }
    }

    pub(crate) fn wake(&self, consumer: &ObjectKey) {
        self.queue.wake(consumer);
    }

    pub(crate) fn observer(&self) -> &Observer {
        &self.live.observer
    }

    /// Runs until it is dropped, telling `changed` of each consumer that has changed, or whose pods have.
    pub(crate) async fn run(self: Arc<Self>, changed: impl Fn(&ObjectKey)) {
        let Live { observer: Observer { api_client, caches, monitors, .. }, recorder, metrics } = &self.live;
        let queue = &self.queue;
        let work = async {
            // A pass over half-filled caches would report pods as missing that are there.
            caches.listed().await;
            queue.clone().run(self.clone(), metrics.clone()).await;
        };
        let wake = |consumer: &ObjectKey| queue.wake(consumer);
        let health = api_client.watch_health.follow(|| caches.consumers.keys().iter().for_each(wake));
        tokio::join!(
            work,
            health,
            monitors.run(recorder, {
                let queue = queue.clone();
                move |consumer| queue.wake(consumer)
            }),
            caches.watch(api_client, |consumer| {
                wake(consumer);
                changed(consumer);
            })
        );
    }
}

impl Needs for Consumers {
    fn needs<'a>(&'a self, stream: &'a ObjectKey, since: Timestamp) -> BoxFuture<'a, Vec<(ObjectKey, Need)>> {
        Box::pin(self.observer().needs(stream, since))
    }
}

impl Reconciler for Consumers {
    const NAME: &'static str = "consumers";
    /// More would only wait for the namespace's share of calls, each holding its pods in memory.
    const MAX_PASSES: Option<usize> = Some(16);
    type State = Driver<ConsumerReconciler>;

    async fn reconcile(&self, object_key: &ObjectKey, driver: &mut Self::State) -> Result<Next, StepError> {
        let Live { observer, metrics, .. } = &self.live;
        let mut _turn = None;
        if let Some(known) = observer.caches.consumers.get(object_key) {
            if let Err(status) = &known.status {
                let conditions =
                    unreadable::report::<WatchedConsumer>(&observer.api_client, &known.metadata, status)
                        .await?;
                metrics.objects.set_stalled(object_key, &conditions);
                metrics.objects.withdraw_figures(object_key);
                return Ok(Next::Within(self.resync));
            }
            observer.sources.refresh(&observer.api_client, &known).await;
            let stream = known.stream().and_then(|stream| observer.caches.streams.get(stream));
            // A consumer that may not read its stream must not be able to hold up those that may.
            let may_start = stream.is_none() || facts::may_read(stream.as_deref(), &object_key.namespace);
            if let Some(key) = known.reader_key.as_ref().filter(|_| may_start) {
                _turn = Some(self.turns.take(key).await);
            }
        }
        let Some(sleep) = driver.reconcile(&self.live, object_key).await? else {
            self.live.forget(object_key);
            return Ok(Next::Never);
        };
        let wait = match sleep.pace {
            // A consumer's back-offs are in its plan, and come as wake-ups.
            Pace::AtOnce | Pace::Soon | Pace::Retry => Duration::ZERO,
            Pace::Idle => self.resync.min(observer.sources.due_in(object_key)),
        };
        Ok(Next::Within(wait.min(clock::time_until(sleep.wake_up))))
    }
}
