//! The real cluster, as an OffsetReset's passes see it.

use std::sync::Arc;

use jiff::Timestamp;
use kube::core::ObjectMeta;
use weir_planner::{
    consumer,
    driver::{Failure, Host},
    reset::{
        Object,
        execute::{Environment, Snapshot},
    },
};
use weir_shared::{
    admission::Kind,
    event::Event,
    object::{ObjectKey, Stored},
    reset::{OffsetReset, OffsetResetStatus},
};

use crate::{
    clock,
    consumer::{
        Consumers,
        stored_reset::{self, FINALIZER},
    },
    monitor::Vhost,
    runtime::{
        errors::{StepError, failure},
        events::{Recorder, Regarding},
        unreadable,
    },
};

pub(crate) struct Live {
    pub consumers: Arc<Consumers>,
    pub recorder: Recorder,
}

impl Live {
    fn snapshot(&self, key: &ObjectKey, reset: Arc<Object>, is_cached: bool) -> Snapshot {
        let mut snapshot =
            Snapshot { now: clock::now(), key: key.clone(), reset, is_cached, others: Vec::new() };
        snapshot.others = self.consumers.observer().caches.resets.by_index(&snapshot.consumer_key());
        snapshot
    }

    async fn get(&self, key: &ObjectKey) -> kube::Result<Option<Stored<OffsetReset>>> {
        self.consumers.observer().api_client.api(&key.namespace).get_opt(&key.name).await
    }
}

/// What a compare-and-swap needs.
fn metadata(Snapshot { key, reset, .. }: &Snapshot) -> ObjectMeta {
    ObjectMeta {
        name: Some(key.name.clone()),
        namespace: Some(key.namespace.clone()),
        resource_version: Some(reset.version.clone()),
        finalizers: Some(reset.other_finalizers.clone()),
        ..ObjectMeta::default()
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
        Some(self.snapshot(key, self.consumers.observer().caches.resets.get(key)?, true))
    }

    async fn read(&self, key: &ObjectKey) -> kube::Result<Option<Snapshot>> {
        Ok(self
            .get(key)
            .await?
            .map(|stored| self.snapshot(key, Arc::new(stored_reset::read(&stored)), false)))
    }

    fn record(&self, snapshot: &Snapshot, events: Vec<Event>) {
        let regarding =
            Regarding { kind: Kind::OffsetReset, key: snapshot.key.clone(), uid: snapshot.reset.uid.clone() };
        for event in events {
            self.recorder.record(&regarding, event);
        }
    }
}

impl Environment for Live {
    type Broker = Vhost;

    async fn read_consumer(&self, key: &ObjectKey) -> kube::Result<Option<consumer::input::Snapshot>> {
        self.consumers.observer().read(key, None).await
    }

    fn broker_of(&self, stream: &ObjectKey) -> Option<Vhost> {
        self.consumers.observer().monitors.partitions.source(stream)
    }

    async fn write_status(&self, snapshot: &Snapshot, status: &OffsetResetStatus) -> kube::Result<()> {
        let api_client = &self.consumers.observer().api_client;
        api_client.write_status::<Stored<OffsetReset>>(&metadata(snapshot), status).await.map(drop)
    }

    async fn set_finalizer(&self, snapshot: &Snapshot, is_wanted: bool) -> kube::Result<Snapshot> {
        let written = self
            .consumers
            .observer()
            .api_client
            .set_finalizer(&metadata(snapshot), FINALIZER, is_wanted)
            .await?;
        Ok(self.snapshot(&snapshot.key, Arc::new(stored_reset::read(&written)), false))
    }

    async fn report_unreadable(&self, key: &ObjectKey) -> Result<(), StepError> {
        let stored = self.get(key).await.map_err(|source| StepError::new("read the reset", source))?;
        // It may have been corrected meanwhile.
        let Some(stored) = stored.filter(|stored| stored_reset::read(stored).status.is_none()) else {
            return Ok(());
        };
        let api_client = &self.consumers.observer().api_client;
        unreadable::report::<Stored<OffsetReset>>(api_client, &stored.metadata, &stored.status)
            .await
            .map(drop)
    }

    fn tell_consumer(&self, snapshot: &Snapshot, event: Event) {
        let key = snapshot.consumer_key();
        match self
            .consumers
            .observer()
            .caches
            .consumers
            .get(&key)
            .and_then(|known| known.metadata.uid.clone())
        {
            Some(uid) => {
                self.recorder.record(&Regarding { kind: Kind::SuperStreamConsumer, key, uid }, event)
            }
            None => self.record(snapshot, vec![event]),
        }
    }
}
