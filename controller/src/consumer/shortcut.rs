//! Two ways to a consumer's pods without a list. A list grows with the pods, and the API server may hold it for 100 ms.

use std::{sync::Arc, time::Duration};

use futures::future::try_join_all;
use tokio::time::timeout;
use weir_planner::{
    objects::{Pod, Revision},
    snapshot::{Freshness, Snapshot},
};
use weir_shared::object::Address;

use super::{caches::Caches, resources::pod};
use crate::runtime::api::Cluster;

/// If the watch is further behind than this, a list is the quicker way.
const MARK_TIMEOUT: Duration = Duration::from_secs(1);

/// Each has a cached snapshot that misses nothing that the executor has written.
#[derive(Clone, Copy)]
pub(crate) enum Shortcut<'a> {
    Reuse(&'a Snapshot),
    /// Writes a mark on the pod, and takes the pods from the cache once that shows it.
    Mark(&'a Snapshot, &'a Pod),
}

impl<'a> Shortcut<'a> {
    pub(crate) fn seen(self) -> &'a Snapshot {
        match self {
            Self::Reuse(seen) | Self::Mark(seen, _) => seen,
        }
    }
}

pub(crate) struct Owned {
    pub pods: Vec<Arc<Pod>>,
    pub revisions: Vec<Arc<Revision>>,
    pub freshness: Freshness,
}

/// Nothing, if there is no shortcut or it has failed. The list that takes its place reports any lasting trouble.
pub(crate) async fn take(
    shortcut: Option<Shortcut<'_>>,
    cluster: &Cluster,
    caches: &Caches,
) -> Option<Owned> {
    match shortcut? {
        Shortcut::Reuse(Snapshot { pods, revisions, .. }) => {
            Some(Owned { pods: pods.clone(), revisions: revisions.clone(), freshness: Freshness::Complete })
        }
        Shortcut::Mark(seen, pod) => {
            let names = Vec::from_iter(
                seen.revisions.iter().map(|it| Address::new(&seen.address.namespace, &it.name)),
            );
            let revisions = try_join_all(names.iter().map(|name| caches.revisions.read(cluster, name)));
            let (pods, revisions) =
                tokio::join!(pods_at_mark(cluster, caches, &seen.address, pod), revisions);
            let revisions = revisions.ok()?.into_iter().flatten().collect();
            Some(Owned { pods: pods?, revisions, freshness: Freshness::Fresh })
        }
    }
}

async fn pods_at_mark(
    cluster: &Cluster,
    caches: &Caches,
    consumer: &Address,
    pod: &Pod,
) -> Option<Vec<Arc<Pod>>> {
    let mark = format!("{:016x}", fastrand::u64(..));
    let is_shown = caches.pods.marked(mark.clone());
    let caught_up = async { pod::mark(cluster, &consumer.namespace, pod, &mark).await && is_shown.await };
    (timeout(MARK_TIMEOUT, caught_up).await == Ok(true)).then(|| caches.pods.by_index(consumer))
}
