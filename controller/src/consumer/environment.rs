//! The real cluster, as a consumer's passes see it.

use std::{collections::HashMap, sync::Arc};

use jiff::Timestamp;
use weir_planner::{
    consumer::{
        execute::{Environment, Outcome},
        input::{Refusal, Snapshot},
        letters,
        plan::Plan,
        writes::{Start, Write},
    },
    driver::{Failure, Host},
};
use weir_shared::{admission::Kind, consumer::SuperStreamConsumerStatus, event::Event, object::ObjectKey};

use super::{dry_run, observe::Observer, write};
use crate::{
    clock,
    metrics::Metrics,
    runtime::{
        errors::failure,
        events::{Recorder, Regarding},
    },
};

pub(crate) struct Live {
    pub observer: Observer,
    pub recorder: Recorder,
    pub metrics: Arc<Metrics>,
}

impl Live {
    pub(crate) fn forget(&self, consumer: &ObjectKey) {
        self.observer.monitors.partitions.follow(consumer, None);
        self.observer.monitors.letters.follow(consumer, None);
        self.observer.sources.forget(consumer);
        self.metrics.objects.forget_consumer(consumer);
    }
}

impl Host for Live {
    type Snapshot = Snapshot;
    type Error = kube::Error;

    fn now(&self) -> Timestamp {
        clock::now()
    }

    fn explain(&self, error: &kube::Error) -> Option<Failure> {
        failure(error)
    }

    fn cached(&self, key: &ObjectKey) -> Option<Snapshot> {
        self.observer.cached(key)
    }

    async fn read(&self, key: &ObjectKey) -> kube::Result<Option<Snapshot>> {
        self.observer.read(key, None).await
    }

    fn record(&self, snapshot: &Snapshot, events: Vec<Event>) {
        let regarding = regarding(snapshot);
        for event in events {
            self.recorder.record(&regarding, event);
        }
    }
}

impl Environment for Live {
    async fn read_reusing(&self, cached: &Snapshot) -> kube::Result<Option<Snapshot>> {
        self.observer.read(&cached.key, Some(cached)).await
    }

    async fn zones(&self, nodes: &[&str]) -> kube::Result<HashMap<String, String>> {
        self.observer.zones(nodes).await
    }

    async fn dry_run(&self, snapshot: &Snapshot, alike: &[&Start<'_>]) -> kube::Result<Option<Refusal>> {
        dry_run::refusal_of(&self.observer.api_client, snapshot, alike).await
    }

    async fn write(&self, snapshot: &Snapshot, write: Write<'_>) -> kube::Result<Outcome> {
        write::make(&self.observer.api_client, snapshot, write).await
    }

    fn publish(&self, snapshot: &Snapshot, plan: &Plan) {
        self.metrics.objects.set_consumer(&snapshot.key, &plan.status, plan.progress.clone());
        self.observer.monitors.partitions.follow(&snapshot.key, plan.target(snapshot));
        self.observer.monitors.letters.follow(&snapshot.key, letters::target(snapshot, &plan.status));
    }

    fn publish_status(&self, snapshot: &Snapshot, status: &SuperStreamConsumerStatus) {
        self.metrics.objects.set_stalled(&snapshot.key, &status.conditions);
        if status.measured_at.is_none() {
            self.metrics.objects.withdraw_figures(&snapshot.key);
        }
    }
}

fn regarding(snapshot: &Snapshot) -> Regarding {
    Regarding { kind: Kind::SuperStreamConsumer, key: snapshot.key.clone(), uid: snapshot.uid.clone() }
}
