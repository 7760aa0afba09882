//! The real cluster, as the planner's executor sees it.

use std::{collections::HashMap, sync::Arc};

use jiff::Timestamp;
use weir_planner::{
    execute::{Environment, Failure, Outcome},
    objects::Pod,
    plan::{Plan, Start, Write},
    snapshot::Snapshot,
    state::Refusal,
};
use weir_shared::{
    admission::Kind, consumer::SuperStreamConsumerStatus, event::Event, object::Address, reason::Reason,
};

use super::{dry_run, observe::Observer, shortcut::Shortcut, write};
use crate::{
    metrics::Metrics,
    readers::{Interest, Target},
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
    pub(crate) fn forget(&self, consumer: &Address) {
        self.observer.poller.remove_interest(consumer);
        self.observer.meter.set_target(consumer, None);
        self.observer.sources.forget(consumer);
        self.metrics.objects.forget_consumer(consumer);
    }

    fn target(&self, snapshot: &Snapshot, plan: &Plan) -> Option<Target> {
        Some(Target {
            object: regarding(snapshot),
            interest: Interest::of(snapshot)?,
            addresses: snapshot
                .pods
                .iter()
                .filter(|pod| pod.owner_uid == snapshot.uid)
                .flat_map(|pod| pod.addresses.clone())
                .collect(),
            name_refusal: snapshot
                .stream
                .name_obstacle
                .clone()
                .filter(|why| why.reason == Reason::NameNotAllowed),
            watch: plan.watch.clone()?,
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
        self.observer.read(address, reusable.map(Shortcut::Reuse)).await
    }

    async fn read_marked(&self, seen: &Snapshot, pod: &Pod) -> kube::Result<Option<Snapshot>> {
        self.observer.read(&seen.address, Some(Shortcut::Mark(seen, pod))).await
    }

    async fn zones(&self, nodes: &[&str]) -> kube::Result<HashMap<String, String>> {
        self.observer.zones(nodes).await
    }

    async fn dry_run(&self, snapshot: &Snapshot, alike: &[&Start<'_>]) -> kube::Result<Option<Refusal>> {
        dry_run::refusal_of(&self.observer.cluster, snapshot, alike).await
    }

    async fn write(&self, snapshot: &Snapshot, write: Write<'_>) -> kube::Result<Outcome> {
        let outcome = write::make(&self.observer.cluster, snapshot, write).await?;
        let is_first_release = snapshot.status.update_progress.is_none()
            && matches!(write, Write::Status(update) if update.status.update_progress.is_some());
        // With startFrom the name may have an offset by now, so the meter checks before it stores that.
        if is_first_release && snapshot.spec.as_ref().is_ok_and(|consumer| !consumer.starts_from_first) {
            self.observer.poller.check_offsets(&snapshot.address, regarding(snapshot));
        }
        Ok(outcome)
    }

    fn publish(&self, snapshot: &Snapshot, plan: &Plan) {
        let (address, poller) = (&snapshot.address, &self.observer.poller);
        self.metrics.objects.set_consumer(address, &plan.status, plan.progress.clone());
        poller.set_hurry(address, plan.hurry_until);
        self.observer.meter.set_target(address, self.target(snapshot, plan));
        match Interest::of(snapshot).filter(|_| !snapshot.is_suspended) {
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
