//! The SuperStream reconciler. Every decision is in [`plan`]; the rest reads and writes.

mod apply;
mod barrier;
mod delete;
mod keep;
mod known;
mod listing;
mod needs;
mod observe;
mod others;
mod pass;
mod plan;
mod reservation;
mod resource;

use std::{sync::Arc, time::Duration};

use keep::Progress;
use resource::{Context, Resource};
use weir_broker::{Call, ConnectionPools, Hooks};
use weir_planner::driver::FailureStreak;
use weir_shared::object::ObjectKey;

use crate::{
    metrics::Metrics,
    monitor::Monitors,
    runtime::{
        api::Cluster,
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
    context: Context,
    resync: Duration,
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
        cluster: Cluster,
        recorder: Recorder,
        monitors: Arc<Monitors>,
        metrics: Arc<Metrics>,
        cache: Arc<Cache<KnownStream>>,
        consumers: Option<Arc<dyn Needs>>,
        resync: Duration,
    ) -> Self {
        let pool =
            ConnectionPools::new(BrokerHooks { fence: cluster.fence.clone(), metrics: metrics.clone() });
        Self {
            context: Context {
                cache,
                consumers,
                cluster,
                recorder,
                pool,
                listings: Default::default(),
                monitors,
                metrics,
            },
            resync,
        }
    }

    /// Runs until it is dropped, telling `changed` of every change to a SuperStream.
    pub(crate) async fn run(self: Arc<Self>, changed: impl Fn(&ObjectKey)) {
        let (Context { cache, cluster, metrics, .. }, queue) =
            (&self.context, Arc::new(WorkQueue::default()));
        let watch = cache.watch(cluster, |address, old, new| {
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
                queue.wake(address);
            }
            changed(address);
        });
        let health = cluster.watch_health.follow(|| cache.keys().iter().for_each(|it| queue.wake(it)));
        tokio::join!(watch, health, queue.clone().run(self.clone(), metrics.clone()));
    }
}

impl Reconciler for Streams {
    const NAME: &'static str = "streams";
    /// A pass may wait long for its broker, which has a limit of its own.
    const MAX_PASSES: Option<usize> = None;
    type State = (keep::State, Backoff, FailureStreak);

    async fn reconcile(
        &self,
        address: &ObjectKey,
        (state, backoff, failures): &mut Self::State,
    ) -> Result<Next, StepError> {
        let Some(known) = self.context.cache.get(address) else {
            self.context.monitors.set_source(address, None);
            self.context.metrics.objects.forget_stream(address);
            return Ok(Next::Never);
        };
        let resource = Resource { context: &self.context, address, object: known.object.clone() };
        let progress = pass::run(resource, state, failures).await?;
        if progress != Progress::Failed {
            backoff.reset();
        }
        Ok(Next::Within(match progress {
            Progress::Failed => {
                backoff.next(FIRST_RETRY, self.resync).min(state.reservation.time_to_last_try())
            }
            Progress::Unfinished => FIRST_RETRY,
            // Counted from the listing, so that the super streams of a vhost come to need the next one together.
            Progress::Settled => {
                let age = state.share.as_ref().map_or(Duration::ZERO, |share| share.listed_at.elapsed());
                self.resync.mul_f64(1.0 + fastrand::f64() / 10.0).saturating_sub(age).max(FIRST_RETRY)
            }
        }))
    }
}
