//! The real cluster, as the planner's executor sees it.

use std::{collections::HashMap, sync::Arc};

use jiff::Timestamp;
use weir_planner::{
    execute::{Environment, Failure, Outcome},
    plan::{Plan, Start, Write},
    snapshot::Snapshot,
};
use weir_shared::{
    admission::Kind, consumer::SuperStreamConsumerStatus, event::Event, naming::allows_name, object::Address,
};

use super::{dry_run, observe::Observer, write};
use crate::{
    metrics::Metrics,
    readers::{Interest, Target},
    runtime::{
        errors::failure,
        events::{Recorder, Regarding},
    },
};

pub struct Live {
    pub observer: Observer,
    pub recorder: Recorder,
    pub metrics: Arc<Metrics>,
}

impl Live {
    pub fn forget(&self, consumer: &Address) {
        self.observer.poller.remove_interest(consumer);
        self.observer.meter.set_target(consumer, None);
        self.metrics.objects.forget_consumer(consumer);
    }

    fn target(&self, snapshot: &Snapshot, plan: &Plan) -> Option<Target> {
        let (consumer, watch) = (snapshot.spec.as_ref().ok()?, plan.watch.clone()?);
        let (stream, name) = (consumer.stream.clone(), consumer.consumer_name.clone());
        let annotations =
            self.observer.caches.streams.get(&stream).and_then(|it| it.object.metadata.annotations.clone());
        let is_name_allowed =
            allows_name(annotations.as_ref(), &stream.namespace, &snapshot.address.namespace, &name);
        Some(Target {
            object: regarding(snapshot),
            topology: snapshot.topology.clone().ok()?,
            stream,
            name,
            is_name_allowed,
            watch,
        })
    }
}

impl Environment for Live {
    type Error = kube::Error;

    fn now(&self) -> Timestamp {
        Timestamp::now()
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

    async fn dry_run(&self, snapshot: &Snapshot, alike: &[&Start<'_>]) -> kube::Result<Option<String>> {
        dry_run::refusal_of(&self.observer.cluster, snapshot, alike).await
    }

    async fn write(&self, snapshot: &Snapshot, write: Write<'_>) -> kube::Result<Outcome> {
        let outcome = write::make(&self.observer.cluster, snapshot, write).await?;
        let is_first_release = snapshot.status.update_progress.is_none()
            && matches!(write, Write::Status(update) if update.status.update_progress.is_some());
        if is_first_release {
            self.observer.poller.check_offsets(&snapshot.address, regarding(snapshot));
        }
        Ok(outcome)
    }

    fn publish(&self, snapshot: &Snapshot, plan: &Plan) {
        let (address, poller) = (&snapshot.address, &self.observer.poller);
        self.metrics.objects.set_consumer(address, &plan.status, plan.progress.clone());
        self.observer.meter.set_target(address, self.target(snapshot, plan));
        match interest(snapshot) {
            Some(interest) => poller.set_interest(address, interest),
            None => poller.remove_interest(address),
        }
    }

    fn publish_status(&self, snapshot: &Snapshot, status: &SuperStreamConsumerStatus) {
        self.metrics.objects.set_stalled(&snapshot.address, &status.conditions);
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

fn interest(snapshot: &Snapshot) -> Option<Interest> {
    let consumer = snapshot.spec.as_ref().ok().filter(|_| !snapshot.is_suspended)?;
    let topology = snapshot.topology.clone().ok()?;
    Some(Interest {
        stream: consumer.stream.clone(),
        topology,
        consumer_name: consumer.consumer_name.clone(),
    })
}
