//! The SuperStream reconciler: the planner's driver, run against the real cluster and broker.

mod environment;
mod known;
mod listing;
mod management;
mod needs;
mod others;

use std::{sync::Arc, time::Duration};

use environment::{Live, Shared};
use weir_broker::{Call, ConnectionPools, Hooks};
use weir_planner::{driver::Driver, stream::execute::StreamReconciler};
use weir_shared::object::ObjectKey;

use crate::{
    metrics::Metrics,
    monitor::Monitors,
    runtime::{
        api::ApiClient,
        backoff::Backoff,
        cache::Cache,
        errors::StepError,
        events::Recorder,
        fence::Fence,
        queue::{Next, Reconciler, WorkQueue},
    },
};

pub(crate) use known::KnownStream;
pub(crate) use needs::Needs;

const FIRST_RETRY: Duration = Duration::from_millis(500);

pub(crate) struct Streams {
    shared: Arc<Shared>,
    resync: Duration,
}

/// Kept from one pass over a SuperStream to the next.
#[derive(Default)]
pub(crate) struct State {
    driver: Driver<StreamReconciler>,
    live: Option<Live>,
    backoff: Backoff,
}

struct BrokerHooks {
    fence: Fence,
    metrics: Arc<Metrics>,
}

impl Hooks for BrokerHooks {
    fn may_write(&self) -> bool {
        self.fence.is_open()
    }

    fn on_call(&self, call: Call) {
        self.metrics.record_broker_call(call);
    }
}

impl Streams {
    pub(crate) fn new(
        api_client: ApiClient,
        recorder: Recorder,
        monitors: Arc<Monitors>,
        metrics: Arc<Metrics>,
        cache: Arc<Cache<KnownStream>>,
        consumers: Option<Arc<dyn Needs>>,
        resync: Duration,
    ) -> Self {
        let pools =
            ConnectionPools::new(BrokerHooks { fence: api_client.fence.clone(), metrics: metrics.clone() });
        Self {
            shared: Arc::new(Shared {
                cache,
                consumers,
                api_client,
                recorder,
                pools,
                listings: Default::default(),
                monitors,
                metrics,
            }),
            resync,
        }
    }

    /// Runs until it is dropped, telling `changed` of every change to a SuperStream.
    pub(crate) async fn run(self: Arc<Self>, changed: impl Fn(&ObjectKey)) {
        let Shared { cache, api_client, metrics, .. } = &*self.shared;
        let queue = Arc::new(WorkQueue::default());
        let watch = cache.watch(api_client, |key, old, new| {
            // Our own write of a status must not cause another round of calls to the broker.
            let intent = |stream: &KnownStream| {
                let metadata = &stream.object.metadata;
                (
                    metadata.uid.clone(),
                    metadata.generation,
                    metadata.annotations.clone(),
                    stream.status.is_some(),
                )
            };
            if old.map(intent) != new.map(intent) {
                queue.wake(key);
            }
            changed(key);
        });
        let health = api_client.watch_health.follow(|| cache.keys().iter().for_each(|it| queue.wake(it)));
        tokio::join!(watch, health, queue.clone().run(self.clone(), metrics.clone()));
    }
}

impl Reconciler for Streams {
    const NAME: &'static str = "streams";
    /// A pass may wait long for its broker, which has a limit of its own.
    const MAX_PASSES: Option<usize> = None;
    type State = State;

    async fn reconcile(
        &self,
        key: &ObjectKey,
        State { driver, live, backoff }: &mut State,
    ) -> Result<Next, StepError> {
        let live = live.get_or_insert_with(|| Live::new(self.shared.clone()));
        let Some(sleep) = driver.reconcile(live, key).await? else {
            self.shared.monitors.set_source(key, None);
            self.shared.metrics.objects.forget_stream(key);
            return Ok(Next::Never);
        };
        // Counted from the listing, so that the super streams of a vhost come to need the next one together.
        let resync =
            self.resync.mul_f64(1.0 + fastrand::f64() / 10.0).saturating_sub(live.take_listing_age());
        Ok(Next::Within(backoff.wait_after(sleep, FIRST_RETRY, self.resync, resync.max(FIRST_RETRY))))
    }
}
