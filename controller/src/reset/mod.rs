//! The OffsetReset reconciler: the planner's driver, run against the real cluster and broker.

mod environment;

use std::{sync::Arc, time::Duration};

use environment::Live;
use weir_planner::{
    driver::Driver,
    reset::{self, Object, execute::ResetReconciler},
};
use weir_shared::object::ObjectKey;

use crate::{
    consumer::Consumers,
    metrics::Metrics,
    runtime::{
        backoff::Backoff,
        errors::StepError,
        events::Recorder,
        queue::{Next, Reconciler, WorkQueue},
    },
};

/// Nothing tells when a subscription ends or a store arrives, so the broker is asked again, soon at first.
const FIRST_RETRY: Duration = Duration::from_millis(50);

pub(crate) struct Resets {
    live: Live,
    queue: Arc<WorkQueue>,
}

impl Resets {
    pub(crate) fn new(consumers: Arc<Consumers>, recorder: Recorder) -> Self {
        Self { live: Live { consumers, recorder }, queue: Arc::default() }
    }

    pub(crate) fn wake_those_of(&self, consumer: &ObjectKey) {
        for reset in reset::not_waiting(&self.live.consumers.observer().caches.resets.by_index(consumer)) {
            self.queue.wake(&ObjectKey::new(&consumer.namespace, &reset.name));
        }
    }

    /// Runs until it is dropped.
    pub(crate) async fn run(self: Arc<Self>, metrics: Arc<Metrics>) {
        let observer = self.live.consumers.observer();
        let watch = observer.caches.resets.watch(&observer.api_client, |key, old, new| {
            self.queue.wake(key);
            let standing = |reset: &Object| (reset.request(), reset.has_ended());
            if old.map(standing) != new.map(standing) {
                for consumer in old.into_iter().chain(new).filter_map(Object::consumer) {
                    let consumer = ObjectKey::new(&key.namespace, consumer);
                    self.live.consumers.wake(&consumer);
                    self.wake_those_of(&consumer);
                }
            }
        });
        let work = async {
            // A half-filled cache would not show that a consumer name is shared.
            observer.caches.listed().await;
            self.queue.clone().run(self.clone(), metrics).await;
        };
        tokio::join!(watch, work);
    }
}

impl Reconciler for Resets {
    const NAME: &'static str = "resets";
    const MAX_PASSES: Option<usize> = Some(4);
    type State = (Driver<ResetReconciler>, Backoff);

    async fn reconcile(
        &self,
        key: &ObjectKey,
        (driver, backoff): &mut Self::State,
    ) -> Result<Next, StepError> {
        let poll_interval = self.live.consumers.observer().options.poll_interval;
        Ok(match driver.reconcile(&self.live, key).await? {
            Some(sleep) => Next::Within(backoff.wait_after(sleep, FIRST_RETRY, poll_interval, poll_interval)),
            None => Next::Never,
        })
    }
}
