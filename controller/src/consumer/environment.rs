//! The real cluster, as the planner's executor sees it.

use std::{collections::HashMap, sync::Arc};

use jiff::Timestamp;
use weir_planner::{
    execute::{Environment, Failure, Outcome},
    plan::{Plan, Start, Write},
    snapshot::Snapshot,
    state::Refusal,
};
use weir_shared::{admission::Kind, consumer::SuperStreamConsumerStatus, event::Event, object::Address};

use super::{dry_run, observe::Observer, write};
use crate::{
    metrics::Metrics,
    runtime::{
        clock,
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
    pub(crate) fn forget(&self, consumer: &Address) {
        self.observer.monitors.follow(consumer, None);
        self.observer.sources.forget(consumer);
        self.metrics.objects.forget_consumer(consumer);
    }
}

impl Environment for Live {
    type Error = kube::Error;

    fn now(&self) -> Timestamp {
        clock::now()
    }

    fn explain(&self, error: &kube::Error) -> Option<Failure> {
        failure(error)
    }

    fn cached(&self, address: &Address) -> Option<Snapshot> {
        self.observer.cached(address)
    }

    async fn read(&self, address: &Address, reusable: Option<&Snapshot>) -> kube::Result<Option<Snapshot>> {
        self.observer.read(address, reusable).await
    }

    async fn zones(&self, nodes: &[&str]) -> kube::Result<HashMap<String, String>> {
        self.observer.zones(nodes).await
    }

    async fn dry_run(&self, snapshot: &Snapshot, alike: &[&Start<'_>]) -> kube::Result<Option<Refusal>> {
        dry_run::refusal_of(&self.observer.cluster, snapshot, alike).await
    }

    async fn write(&self, snapshot: &Snapshot, write: Write<'_>) -> kube::Result<Outcome> {
        write::make(&self.observer.cluster, snapshot, write).await
    }

    fn publish(&self, snapshot: &Snapshot, plan: &Plan) {
        self.metrics.objects.set_consumer(&snapshot.address, &plan.status, plan.progress.clone());
        self.observer.monitors.follow(&snapshot.address, plan.target(snapshot));
    }

    fn publish_status(&self, snapshot: &Snapshot, status: &SuperStreamConsumerStatus) {
        self.metrics.objects.set_stalled(&snapshot.address, &status.conditions);
        if status.measured_at.is_none() {
            self.metrics.objects.withdraw_figures(&snapshot.address);
        }
    }

    fn record(&self, snapshot: &Snapshot, events: Vec<Event>) {
        let regarding = regarding(snapshot);
        for event in events {
            self.recorder.record(&regarding, event);
        }
    }
}

fn regarding(snapshot: &Snapshot) -> Regarding {
    Regarding {
        kind: Kind::SuperStreamConsumer,
        address: snapshot.address.clone(),
        uid: snapshot.uid.clone(),
    }
}
