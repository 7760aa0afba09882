//! A limit on work at once that no namespace can use up.
//!
//! A namespace's first piece of work takes a permit from one pool, and its further ones from another. So a
//! namespace whose calls hang can slow the others to one piece at a time, and cannot stop them.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// This many namespaces must hang at once before another waits.
const FIRST_PERMITS: usize = 32;

pub(crate) struct Shares {
    all: Permits,
    max_each: usize,
    namespaces: Mutex<HashMap<String, Weak<Permits>>>,
}

struct Permits {
    first: Arc<Semaphore>,
    further: Arc<Semaphore>,
}

impl Permits {
    fn new(first: usize, further: usize) -> Self {
        Self { first: Arc::new(Semaphore::new(first)), further: Arc::new(Semaphore::new(further)) }
    }
}

/// The permit is free again when this is dropped.
pub(crate) struct Permit {
    _permits: [Option<OwnedSemaphorePermit>; 2],
    _namespace: Arc<Permits>,
}

impl Shares {
    /// One namespace may have `max_each` permits, and all together twice that beyond their first.
    pub(crate) fn new(max_each: usize) -> Self {
        Self { all: Permits::new(FIRST_PERMITS, 2 * max_each), max_each, namespaces: Mutex::default() }
    }

    pub(crate) async fn take(&self, namespace: &str) -> Permit {
        let own = self.permits_of(namespace);
        let permits = tokio::select! {
            biased;
            permits = both(&own.first, &self.all.first) => permits,
            permits = both(&own.further, &self.all.further) => permits,
        };
        Permit { _permits: permits, _namespace: own }
    }

    fn permits_of(&self, namespace: &str) -> Arc<Permits> {
        let mut namespaces = self.namespaces.lock();
        if let Some(permits) = namespaces.get(namespace).and_then(Weak::upgrade) {
            return permits;
        }
        let permits = Arc::new(Permits::new(1, self.max_each.saturating_sub(1)));
        namespaces.retain(|_, permits| permits.strong_count() > 0);
        namespaces.insert(namespace.to_owned(), Arc::downgrade(&permits));
        permits
    }
}

/// Neither semaphore is ever closed.
async fn both(own: &Arc<Semaphore>, common: &Arc<Semaphore>) -> [Option<OwnedSemaphorePermit>; 2] {
    [own.clone().acquire_owned().await.ok(), common.clone().acquire_owned().await.ok()]
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn busy_namespaces_leave_a_place_for_another() {
        let shares = Shares::new(4);
        let take_all =
            |namespace| Vec::from_iter(std::iter::from_fn(|| shares.take(namespace).now_or_never()));
        let mut taken = ["a", "b", "c", "d"].map(take_all);
        assert_eq!(taken.each_ref().map(Vec::len), [4, 4, 3, 1]);
        taken[0].clear();
        assert_eq!(take_all("d").len(), 3);
    }
}
