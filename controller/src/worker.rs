//! One task for each object, so that no object waits for another, and none is reconciled twice at once.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use futures::FutureExt;
use tokio::{
    sync::{Notify, Semaphore},
    task::JoinSet,
    time::{Instant, sleep, timeout},
};
use weir_shared::object::Address;

use crate::{backoff::Backoff, kubernetes::describe, metrics::Metrics};

const FIRST_RETRY: Duration = Duration::from_millis(50);
const MAX_RETRY: Duration = Duration::from_secs(15);

pub enum Next {
    /// Again when woken, and at the latest after this long.
    Within(Duration),
    /// The object no longer exists.
    Never,
}

pub trait Reconciler: Send + Sync + 'static {
    const NAME: &'static str;
    /// How many passes may be under way at once.
    const MAX_PASSES: usize;
    /// Kept from one pass over an object to the next.
    type Memory: Default + Send;

    fn reconcile(
        &self,
        address: &Address,
        memory: &mut Self::Memory,
    ) -> impl Future<Output = kube::Result<Next>> + Send;
}

#[derive(Default)]
pub struct Workers {
    roster: Mutex<Roster>,
    hired: Notify,
}

#[derive(Default)]
struct Roster {
    bells: HashMap<Address, Arc<Notify>>,
    unstarted: Vec<(Address, Arc<Notify>)>,
}

impl Workers {
    /// Has the object reconciled soon. Any number of calls during a pass cause one more pass.
    pub fn wake(&self, address: &Address) {
        let mut roster = self.roster();
        match roster.bells.get(address) {
            Some(bell) => bell.notify_one(),
            None => {
                let bell = Arc::new(Notify::new());
                roster.bells.insert(address.clone(), bell.clone());
                roster.unstarted.push((address.clone(), bell));
                self.hired.notify_one();
            }
        }
    }

    /// Runs the workers until it is dropped.
    pub async fn run<R: Reconciler>(self: Arc<Self>, reconciler: Arc<R>, metrics: Arc<Metrics>) {
        let (mut tasks, passes) = (JoinSet::new(), Arc::new(Semaphore::new(R::MAX_PASSES)));
        loop {
            for (address, bell) in std::mem::take(&mut self.roster().unstarted) {
                tasks.spawn(self.clone().work(
                    reconciler.clone(),
                    metrics.clone(),
                    passes.clone(),
                    address,
                    bell,
                ));
            }
            tokio::select! {
                () = self.hired.notified() => {}
                // A restart is better than an object that nobody reconciles.
                Some(Err(error)) = tasks.join_next() => {
                    if let Ok(panic) = error.try_into_panic() {
                        std::panic::resume_unwind(panic);
                    }
                }
            }
        }
    }

    async fn work<R: Reconciler>(
        self: Arc<Self>,
        reconciler: Arc<R>,
        metrics: Arc<Metrics>,
        passes: Arc<Semaphore>,
        address: Address,
        bell: Arc<Notify>,
    ) {
        let (mut memory, mut backoff) = (R::Memory::default(), Backoff::default());
        loop {
            let (turn, began) = (passes.acquire().await, Instant::now());
            // Boxed, so that a worker at rest does not keep the room that a pass takes.
            let outcome = Box::pin(reconciler.reconcile(&address, &mut memory)).await;
            drop(turn);
            let is_race = matches!(&outcome, Err(kube::Error::Api(status)) if status.is_conflict());
            metrics.record_reconcile(R::NAME, outcome.is_err() && !is_race, began.elapsed());
            match outcome {
                Ok(Next::Never) if self.dismiss(&address, &bell) => return,
                Ok(Next::Never) => {}
                Ok(Next::Within(wait)) => {
                    backoff.reset();
                    timeout(wait, bell.notified()).await.unwrap_or_default();
                }
                Err(error) => {
                    if !is_race {
                        tracing::warn!(controller = R::NAME, object = %address, error = describe(&error), "will retry");
                    }
                    // A wake cuts the wait short, or a failing budget would delay a pod's replacement.
                    sleep(FIRST_RETRY).await;
                    let wait = backoff.next(FIRST_RETRY, MAX_RETRY).saturating_sub(FIRST_RETRY);
                    timeout(wait, bell.notified()).await.unwrap_or_default();
                }
            }
        }
    }

    /// Ends a worker, unless it was woken meanwhile.
    fn dismiss(&self, address: &Address, bell: &Notify) -> bool {
        let mut roster = self.roster();
        bell.notified().now_or_never().is_none() && roster.bells.remove(address).is_some()
    }

    fn roster(&self) -> MutexGuard<'_, Roster> {
        self.roster.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
