//! The SuperStreamConsumer reconciler: the planner's executor, run against the real cluster.

mod caches;
mod dry_run;
mod environment;
mod observe;
pub mod plan;
mod quota;
mod resources;
mod write;

use std::{sync::Arc, time::Duration};

use caches::Caches;
use environment::Live;
use jiff::Timestamp;
use observe::Observer;
pub(crate) use resources::consumer::WatchedConsumer;
use weir_planner::{execute::Executor, requeue::Requeue};
use weir_shared::object::Address;

use crate::{
    cli::Options,
    metrics::Metrics,
    readers::{Meter, Poller},
    runtime::{
        api::Cluster,
        cache::Cache,
        errors::StepError,
        events::Recorder,
        queue::{Next, Reconciler, WorkQueue},
        unreadable,
    },
    stream::KnownStream,
};

pub(crate) struct Consumers {
    live: Live,
    queue: Arc<WorkQueue>,
    resync: Duration,
}

impl Consumers {
    pub(crate) fn new(
        cluster: Cluster,
        recorder: Recorder,
        streams: Arc<Cache<KnownStream>>,
        poller: Arc<Poller>,
        metrics: Arc<Metrics>,
        options: &Options,
    ) -> Self {
        let caches = Caches { streams, ..Caches::default() };
        let meter = Meter::new(options.poll_interval, poller.clone());
        let observer = Observer { cluster, caches, poller, meter, options: options.clone() };
        let live = Live { observer, recorder, metrics };
        Self { live, queue: Arc::default(), resync: options.consumer_resync.unwrap_or(options.resync) }
    }

    pub(crate) fn wake_readers_of(&self, stream: &Address) {
        for consumer in self.live.observer.caches.consumers.by_index(stream) {
            self.queue.wake(&consumer.address);
        }
    }

    /// Runs until it is dropped.
    pub(crate) async fn run(self: Arc<Self>) {
        let Live { observer: Observer { cluster, caches, poller, meter, .. }, recorder, metrics } =
            &self.live;
        let queue = &self.queue;
        let work = async {
            // A pass over half-filled caches would report pods as missing that are there.
            caches.listed().await;
            queue.clone().run(self.clone(), metrics.clone()).await;
        };
        let wake = |consumer: &Address| queue.wake(consumer);
        let health = cluster.watch_health.follow(|| caches.consumers.addresses().iter().for_each(wake));
        tokio::join!(
            work,
            health,
            poller.run(recorder, wake),
            meter.run(recorder, wake),
            caches.watch(cluster, wake)
        );
    }
}

impl Reconciler for Consumers {
    const NAME: &'static str = "consumers";
    /// More would only wait for the namespace's share of calls, each holding its pods in memory.
    const MAX_PASSES: Option<usize> = Some(16);
    type State = Executor;

    async fn reconcile(&self, address: &Address, executor: &mut Executor) -> Result<Next, StepError> {
        let Live { observer, metrics, .. } = &self.live;
        if let Some(known) = observer.caches.consumers.get(address)
            && let Err(status) = &known.status
        {
            let conditions =
                unreadable::report::<WatchedConsumer>(&observer.cluster, &known.metadata, status).await?;
            metrics.objects.set_stalled(address, &conditions);
            return Ok(Next::Within(self.resync));
        }
        Ok(match executor.reconcile(&self.live, address).await? {
            Some(Requeue::At(moment)) => {
                let wait = Duration::try_from(moment.duration_since(Timestamp::now())).unwrap_or_default();
                Next::Within(wait.min(self.resync))
            }
            Some(Requeue::Never) => Next::Within(self.resync),
            None => {
                self.live.forget(address);
                Next::Never
            }
        })
    }
}
