//! The SuperStreamConsumer reconciler: the planner's executor, run against the real cluster.

mod caches;
mod dry_run;
mod environment;
mod observe;
pub mod plan;
mod resources;
mod write;

use std::{sync::Arc, time::Duration};

use caches::Caches;
use environment::Live;
use jiff::Timestamp;
use observe::Observer;
use weir_planner::{execute::Executor, requeue::Requeue};
use weir_shared::object::Address;

use crate::{
    cli::Options,
    metrics::Metrics,
    readers::Poller,
    runtime::{
        api::{Cluster, MAX_CALLS, StepError},
        cache::Cache,
        events::Recorder,
        queue::{Next, Reconciler},
    },
    stream::KnownStream,
};

pub(crate) struct Consumers {
    live: Live,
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
        let observer = Observer { cluster, caches, poller, options: options.clone() };
        let live = Live { observer, recorder, metrics, queue: Arc::default() };
        Self { live, resync: options.consumer_resync.unwrap_or(options.resync) }
    }

    pub(crate) fn wake_readers_of(&self, stream: &Address) {
        for consumer in self.live.observer.caches.consumers.by_index(stream) {
            self.live.queue.wake(&consumer.address);
        }
    }

    /// Runs until it is dropped.
    pub(crate) async fn run(self: Arc<Self>) {
        let Live { observer: Observer { cluster, caches, poller, .. }, recorder, metrics, queue } =
            &self.live;
        let work = async {
            // A pass over half-filled caches would report pods as missing that are there.
            caches.listed().await;
            queue.clone().run(self.clone(), metrics.clone()).await;
        };
        let wake = |consumer: &Address| queue.wake(consumer);
        tokio::join!(work, poller.run(recorder, wake), caches.watch(cluster, wake));
    }
}

impl Reconciler for Consumers {
    const NAME: &'static str = "consumers";
    /// More would only wait for the client's share of calls, each holding its pods in memory.
    const MAX_PASSES: usize = MAX_CALLS;
    type State = Executor;

    async fn reconcile(&self, address: &Address, executor: &mut Executor) -> Result<Next, StepError> {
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
