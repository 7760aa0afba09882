//! The work queue. Each object has a task of its own, so that no object waits for another, and none is
//! reconciled twice at once.

use std::{collections::HashMap, sync::Arc, time::Duration};

use futures::FutureExt;
use parking_lot::Mutex;
use tokio::{
    sync::Notify,
    task::{JoinError, JoinSet},
    time::{Instant, sleep, timeout},
};
use tracing::Instrument;
use weir_shared::object::ObjectKey;

use super::{
    backoff::Backoff,
    errors::{StepError, describe},
    shares::Shares,
};
use crate::metrics::Metrics;

const FIRST_RETRY: Duration = Duration::from_millis(50);
const MAX_RETRY: Duration = Duration::from_secs(15);

pub(crate) enum Next {
    /// Again when woken, and at the latest after this long.
    Within(Duration),
    /// The object no longer exists.
    Never,
}

pub(crate) trait Reconciler: Send + Sync + 'static {
    const NAME: &'static str;
    /// How many passes one namespace may have under way at once, if there is a limit.
    const MAX_PASSES: Option<usize>;
    /// Kept from one pass over an object to the next.
    type State: Default + Send;

    fn reconcile(
        &self,
        key: &ObjectKey,
        state: &mut Self::State,
    ) -> impl Future<Output = Result<Next, StepError>> + Send;
}

#[derive(Default)]
pub(crate) struct WorkQueue {
    workers: Mutex<Workers>,
    has_unstarted: Notify,
}

#[derive(Default)]
struct Workers {
    wakers: HashMap<ObjectKey, Arc<Notify>>,
    unstarted: Vec<(ObjectKey, Arc<Notify>)>,
}

impl WorkQueue {
    /// Has the object reconciled soon. Any number of calls during a pass cause one more pass.
    pub(crate) fn wake(&self, key: &ObjectKey) {
        let mut workers = self.workers.lock();
        match workers.wakers.get(key) {
            Some(waker) => waker.notify_one(),
            None => {
                let waker = Arc::new(Notify::new());
                workers.wakers.insert(key.clone(), waker.clone());
                workers.unstarted.push((key.clone(), waker));
                self.has_unstarted.notify_one();
            }
        }
    }

    /// Runs the workers until it is dropped.
    pub(crate) async fn run<R: Reconciler>(self: Arc<Self>, reconciler: Arc<R>, metrics: Arc<Metrics>) {
        let shared = Arc::new(Shared { reconciler, metrics, passes: R::MAX_PASSES.map(Shares::new) });
        let mut tasks = JoinSet::new();
        loop {
            for (key, waker) in std::mem::take(&mut self.workers.lock().unstarted) {
                tasks.spawn(self.clone().work(shared.clone(), key, waker));
            }
            tokio::select! {
                () = self.has_unstarted.notified() => {}
                // A restart is better than an object that nobody reconciles.
                Some(ended) = tasks.join_next() => {
                    if let Err(Ok(panic)) = ended.map_err(JoinError::try_into_panic) {
                        std::panic::resume_unwind(panic);
                    }
                }
            }
        }
    }

    async fn work<R: Reconciler>(
        self: Arc<Self>,
        shared: Arc<Shared<R>>,
        key: ObjectKey,
        waker: Arc<Notify>,
    ) {
        let (mut state, mut backoff) = (R::State::default(), Backoff::default());
        for pass in 1_u64.. {
            // At this level the span is there whatever the log level, so that a warning names its object.
            let span = tracing::error_span!("reconcile", controller = R::NAME, object = %key, pass);
            // Boxed, so that a worker at rest does not keep the room that a pass takes.
            match Box::pin(shared.pass(&key, &mut state).instrument(span)).await {
                Some(Next::Never) if self.retire(&key, &waker) => return,
                Some(Next::Never) => {}
                Some(Next::Within(wait)) => {
                    backoff.reset();
                    timeout(wait, waker.notified()).await.unwrap_or_default();
                }
                None => {
                    // A wake cuts the wait short, or a failing budget would delay a pod's replacement.
                    sleep(FIRST_RETRY).await;
                    let wait = backoff.next(FIRST_RETRY, MAX_RETRY).saturating_sub(FIRST_RETRY);
                    timeout(wait, waker.notified()).await.unwrap_or_default();
                }
            }
        }
    }

    /// Ends a worker, unless it was woken meanwhile.
    fn retire(&self, key: &ObjectKey, waker: &Notify) -> bool {
        let mut workers = self.workers.lock();
        waker.notified().now_or_never().is_none() && workers.wakers.remove(key).is_some()
    }
}

/// What the workers of one queue have in common.
struct Shared<R> {
    reconciler: Arc<R>,
    metrics: Arc<Metrics>,
    passes: Option<Shares>,
}

impl<R: Reconciler> Shared<R> {
    /// Nothing, if the pass failed.
    async fn pass(&self, key: &ObjectKey, state: &mut R::State) -> Option<Next> {
        let _permit = match &self.passes {
            Some(shares) => Some(shares.take(&key.namespace).await),
            None => None,
        };
        let began = Instant::now();
        let outcome = self.reconciler.reconcile(key, state).await;
        let has_failed = match &outcome {
            Ok(_) => false,
            // Losing a compare-and-swap is part of normal work.
            Err(error @ StepError { source: kube::Error::Api(status), .. }) if status.is_conflict() => {
                tracing::debug!("{error}, as it has changed; will retry");
                false
            }
            Err(error) => {
                tracing::warn!(error = describe(&error.source), "{error}; will retry");
                true
            }
        };
        self.metrics.record_reconcile(R::NAME, has_failed, began.elapsed());
        outcome.ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `gone` no longer exists, and `bad` panics once that is known.
    #[derive(Default)]
    struct Fragile(Notify);

    impl Reconciler for Fragile {
        const NAME: &'static str = "test";
        const MAX_PASSES: Option<usize> = None;
        type State = ();

        async fn reconcile(&self, key: &ObjectKey, (): &mut ()) -> Result<Next, StepError> {
            if key.name == "bad" {
                self.0.notified().await;
                // The queue sees the other worker end first.
                sleep(FIRST_RETRY).await;
                panic!("a bug");
            }
            self.0.notify_one();
            Ok(Next::Never)
        }
    }

    #[tokio::test]
    async fn a_panic_is_noticed_after_another_object_has_gone() {
        let queue = Arc::new(WorkQueue::default());
        queue.wake(&ObjectKey::new("ns", "bad"));
        queue.wake(&ObjectKey::new("ns", "gone"));
        let run = tokio::spawn(queue.run(Arc::new(Fragile::default()), Arc::new(Metrics::new())));
        assert!(timeout(Duration::from_secs(60), run).await.unwrap().unwrap_err().is_panic());
    }
}
