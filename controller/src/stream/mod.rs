//! The SuperStream reconciler.

mod apply;
mod observe;
mod pass;
mod plan;

use std::{sync::Arc, time::Duration};

use weir_shared::{
    object::{Address, Stored},
    stream::{SuperStream, SuperStreamStatus, Topology},
};

use crate::{
    backoff::{Backoff, jittered},
    broker::Pool,
    kubernetes::{Cache, Cached, Cluster},
    metrics::Metrics,
    readers::Poller,
    worker::{Next, Reconciler, Workers},
};

const FIRST_RETRY: Duration = Duration::from_millis(500);

/// A SuperStream, with what its consumers go by worked out once.
pub struct KnownStream {
    pub object: Stored<SuperStream>,
    pub status: SuperStreamStatus,
    pub confirmed: Option<Arc<Topology>>,
}

impl Cached for KnownStream {
    type Watched = Stored<SuperStream>;
    const LABEL: Option<&'static str> = None;

    fn from_watched(object: Self::Watched) -> Option<Self> {
        let status: SuperStreamStatus = object.subject().status();
        Some(Self { confirmed: status.confirmed().map(Arc::new), status, object })
    }

    fn relatives(&self, _: &Address) -> Vec<Address> {
        self.confirmed.iter().map(|topology| place(topology)).collect()
    }
}

/// Where a super stream is on its broker, as a key of the cache.
fn place(topology: &Topology) -> Address {
    Address::new(&topology.vhost, &topology.name)
}

pub struct Streams {
    pub cache: Arc<Cache<KnownStream>>,
    cluster: Cluster,
    pool: Pool,
    poller: Arc<Poller>,
    metrics: Arc<Metrics>,
    resync: Duration,
}

impl Streams {
    pub fn new(cluster: Cluster, poller: Arc<Poller>, metrics: Arc<Metrics>, resync: Duration) -> Self {
        Self { cache: Arc::default(), cluster, pool: Pool::new(metrics.clone()), poller, metrics, resync }
    }

    /// Runs until it is dropped, telling `changed` of every change to a SuperStream.
    pub async fn run(self: Arc<Self>, changed: impl Fn(&Address)) {
        let workers = Arc::new(Workers::default());
        let watch = self.cache.watch(&self.cluster, |address, old, new| {
            // Our own write of a status must not cause another round of calls to the broker.
            let intent = |stream: &KnownStream| {
                let metadata = &stream.object.metadata;
                (metadata.uid.clone(), metadata.generation, metadata.annotations.clone())
            };
            if old.map(intent) != new.map(intent) {
                workers.wake(address);
            }
            changed(address);
        });
        tokio::join!(watch, workers.clone().run(self.clone(), self.metrics.clone()));
    }
}

impl Reconciler for Streams {
    const NAME: &'static str = "streams";
    /// A pass may wait long for its broker, which has a limit of its own.
    const MAX_PASSES: usize = tokio::sync::Semaphore::MAX_PERMITS;
    type Memory = Backoff;

    async fn reconcile(&self, address: &Address, backoff: &mut Backoff) -> kube::Result<Next> {
        let Some(known) = self.cache.get(address) else {
            self.poller.set_source(address, None);
            self.metrics.objects.forget_stream(address);
            return Ok(Next::Never);
        };
        let is_settled = pass::Pass::new(self, address, known.object.clone()).run().await?;
        if is_settled {
            backoff.reset();
        }
        Ok(Next::Within(if is_settled {
            jittered(self.resync)
        } else {
            backoff.next(FIRST_RETRY, self.resync)
        }))
    }
}
