//! The real cluster, as a SuperStream's passes see it.

use std::{
    collections::HashSet,
    sync::Arc,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use parking_lot::Mutex;
use weir_broker::{ConnectionPools, Unresolved};
use weir_planner::{
    consumer::retention::Need,
    driver::{Failure, Host, Observation},
    stream::{
        execute::{Environment, Listing, NoBroker},
        inputs::{MarkOwner, UnclaimedAdopter},
        snapshot::{FINALIZER, Snapshot},
    },
};
use weir_shared::{
    admission::Kind,
    event::Event,
    management::{Error, Queue},
    object::{ObjectKey, Stored},
    stream::{Stream, SuperStream, SuperStreamStatus, Topology},
};

use super::{
    known::{KnownStream, place},
    listing::{Listings, Share},
    management::Management,
    needs::Needs,
    others,
};
use crate::{
    clock,
    metrics::Metrics,
    monitor::Monitors,
    runtime::{
        api::ApiClient,
        cache::Cache,
        errors::{StepError, failure},
        events::{Recorder, Regarding},
        unreadable,
    },
};

/// What the passes over all SuperStreams have in common.
pub(crate) struct Shared {
    pub cache: Arc<Cache<KnownStream>>,
    pub api_client: ApiClient,
    pub recorder: Recorder,
    pub pools: ConnectionPools,
    pub listings: Listings,
    pub monitors: Arc<Monitors>,
    pub metrics: Arc<Metrics>,
    /// Absent if this controller serves none.
    pub consumers: Option<Arc<dyn Needs>>,
}

/// For one SuperStream.
pub(crate) struct Live {
    shared: Arc<Shared>,
    share: tokio::sync::Mutex<Option<Share>>,
    /// When the last listing of this pass was made.
    listed_at: Mutex<Option<Instant>>,
}

impl Live {
    pub(super) fn new(shared: Arc<Shared>) -> Self {
        Self { shared, share: Default::default(), listed_at: Mutex::default() }
    }

    /// Of the last listing that the pass has used. A pass that has used none gets a whole resync.
    pub(super) fn take_listing_age(&mut self) -> Duration {
        self.listed_at.get_mut().take().map_or(Duration::ZERO, |listed_at| listed_at.elapsed())
    }

    fn snapshot(&self, object: Stored<SuperStream>, is_cached: bool) -> Snapshot {
        let namespace = object.metadata.namespace.as_deref().unwrap_or_default();
        let obstacle =
            self.shared.api_client.watch_health.obstacle(namespace, Some(Kind::SuperStream.plural()));
        Snapshot::new(object, is_cached, obstacle)
    }
}

impl Host for Live {
    type Error = kube::Error;
    type Snapshot = Snapshot;

    fn now(&self) -> Timestamp {
        clock::now()
    }

    fn explain(&self, error: &kube::Error) -> Option<Failure> {
        failure(error)
    }

    fn cached(&self, key: &ObjectKey) -> Option<Snapshot> {
        Some(self.snapshot(self.shared.cache.get(key)?.object.clone(), true))
    }

    async fn read(&self, key: &ObjectKey) -> kube::Result<Option<Snapshot>> {
        let object = self.shared.api_client.api(&key.namespace).get_opt(&key.name).await?;
        Ok(object.map(|object| self.snapshot(object, false)))
    }

    fn record(&self, snapshot: &Snapshot, events: Vec<Event>) {
        let regarding =
            Regarding { kind: Kind::SuperStream, key: snapshot.key.clone(), uid: snapshot.uid().to_owned() };
        for event in events {
            self.shared.recorder.record(&regarding, event);
        }
    }
}

impl Environment for Live {
    type Broker = Management;

    async fn write_status(&self, snapshot: &Snapshot, status: &SuperStreamStatus) -> kube::Result<Snapshot> {
        let written = self.shared.api_client.write_status(&snapshot.object.metadata, status).await?;
        Ok(self.snapshot(written, false))
    }

    async fn set_finalizer(&self, snapshot: &Snapshot, is_wanted: bool) -> kube::Result<Snapshot> {
        let written =
            self.shared.api_client.set_finalizer(&snapshot.object.metadata, FINALIZER, is_wanted).await?;
        Ok(self.snapshot(written, false))
    }

    async fn report_unreadable(&self, snapshot: &Snapshot) -> Result<(), StepError> {
        let Stored { metadata, status, .. } = &snapshot.object;
        let conditions =
            unreadable::report::<Stored<SuperStream>>(&self.shared.api_client, metadata, status).await?;
        self.publish(&snapshot.key, &SuperStreamStatus { conditions, ..Default::default() });
        Ok(())
    }

    async fn connect(
        &self,
        key: &ObjectKey,
        stream: &Stream,
    ) -> Result<Result<Management, NoBroker>, StepError> {
        let Shared { api_client, pools, monitors, .. } = &*self.shared;
        let no_broker =
            match weir_broker::resolve(&api_client.client, pools, &stream.broker, &key.namespace).await {
                Ok(broker) => return Ok(Ok(Management { broker, vhost: stream.topology.vhost.clone() })),
                Err(Unresolved::Api { object, source }) => {
                    return Err(StepError::new(format!("read {object}"), source));
                }
                Err(Unresolved::Gone(why)) => NoBroker::Gone(why),
                Err(Unresolved::Unusable(why)) => NoBroker::Unusable(why),
            };
        monitors.set_source(key, None);
        Ok(Err(no_broker))
    }

    async fn shared_queues(
        &self,
        Management { broker, vhost }: &Management,
        names: &HashSet<String>,
        listing: Listing,
    ) -> (Result<Vec<Queue>, Error>, Listing) {
        let asked_at = Instant::now();
        let mut kept = self.share.lock().await;
        let joined = self.shared.listings.join(kept.take(), broker, vhost, names);
        let share = kept.insert(joined);
        let since = if listing == Listing::Shared { share.listed_at } else { asked_at };
        let queues = share.queues(broker, since).await;
        *self.listed_at.lock() = Some(share.listed_at);
        (queues, if share.listed_at >= asked_at { Listing::Fresh } else { Listing::Shared })
    }

    async fn mark_owner(&self, mark: &ObjectKey) -> kube::Result<MarkOwner> {
        others::mark_owner(&self.shared.api_client, mark).await
    }

    async fn unclaimed_adopters(&self, topology: &Topology) -> Vec<UnclaimedAdopter> {
        self.shared.cache.listed().await;
        let streams = self.shared.cache.by_index(&place(topology));
        streams.iter().filter_map(|stream| others::unclaimed_adopter(stream)).collect()
    }

    async fn needs(&self, key: &ObjectKey, since: Timestamp) -> Vec<(ObjectKey, Need)> {
        match &self.shared.consumers {
            Some(consumers) => consumers.needs(key, since).await,
            None => Vec::new(),
        }
    }

    fn monitor_on(&self, key: &ObjectKey, broker: &Management) {
        self.shared.monitors.set_source(key, Some(broker.for_monitor()));
    }

    fn publish(&self, key: &ObjectKey, status: &SuperStreamStatus) {
        self.shared.metrics.objects.set_stream(key, status);
    }
}
