//! The simulated API server, as a SuperStream's environment.

use std::{cell::RefCell, collections::HashSet, rc::Rc};

use jiff::Timestamp;
use serde_json::{Value, json};
use weir_shared::{
    condition::Why,
    event::Event,
    management::{Error, Queue},
    object::ObjectKey,
    reason::Reason,
    stream::{BrokerReference, Stream, SuperStreamStatus, Topology},
};

use super::{
    management::{Management, begin_call},
    promises,
    world::World,
};
use crate::{
    consumer::retention::Need,
    driver::{self, CallError, Host},
    simulation::failure::Failure,
    stream::{
        execute::{Environment, Listing, ManagementApi, NoBroker},
        inputs::{MarkOwner, UnclaimedAdopter},
        snapshot::{FINALIZER, Snapshot},
    },
};

pub(super) struct Api(pub Rc<RefCell<World>>);

fn snapshot(resource: &Value, is_cached: bool) -> Snapshot {
    Snapshot::new(serde_json::from_value(resource.clone()).unwrap(), is_cached, None)
}

impl Api {
    async fn call(&self) -> Result<(), Failure> {
        begin_call(&self.0).await;
        let world = &mut *self.0.borrow_mut();
        match world.meets_fault(30) {
            true if world.rng.bool() => Err(Failure::NoAnswer),
            true => Err(Failure::Forbidden),
            false => Ok(()),
        }
    }

    /// By compare-and-swap.
    async fn write(
        &self,
        seen: &Snapshot,
        change: impl FnOnce(&mut World) -> Option<Value>,
    ) -> Result<Snapshot, Failure> {
        self.0.borrow_mut().tried_writes += 1;
        self.call().await?;
        let world = &mut *self.0.borrow_mut();
        let version =
            world.resource.as_ref().and_then(|resource| resource["metadata"]["resourceVersion"].as_str());
        if version != seen.object.metadata.resource_version.as_deref() {
            return Err(Failure::Conflict);
        }
        let written = change(world).unwrap();
        world.note_write();
        if world.meets_fault(40) { Err(Failure::NoAnswer) } else { Ok(snapshot(&written, false)) }
    }
}

impl Host for Api {
    type Error = Failure;
    type Snapshot = Snapshot;

    fn now(&self) -> Timestamp {
        self.0.borrow().now
    }

    fn explain(&self, error: &Failure) -> Option<driver::Failure> {
        error.explain()
    }

    fn cached(&self, _: &ObjectKey) -> Option<Snapshot> {
        self.0.borrow().cached.as_ref().map(|resource| snapshot(resource, true))
    }

    async fn read(&self, _: &ObjectKey) -> Result<Option<Snapshot>, Failure> {
        self.call().await?;
        let world = &mut *self.0.borrow_mut();
        world.ledger.resource_read_at = world.next_id();
        Ok(world.resource.as_ref().map(|resource| snapshot(resource, false)))
    }

    fn record(&self, _: &Snapshot, events: Vec<Event>) {
        let world = &mut *self.0.borrow_mut();
        for event in events {
            world.tell(format_args!("{event:?}"));
            promises::check_event(world, &event);
        }
    }
}

impl Environment for Api {
    type Broker = Management;

    async fn write_status(&self, seen: &Snapshot, status: &SuperStreamStatus) -> Result<Snapshot, Failure> {
        let change = |world: &mut World| {
            world.tell(format_args!("status {}", json!(status)));
            promises::check_status(world, status);
            world.update(|resource| resource["status"] = json!(status))
        };
        self.write(seen, change).await
    }

    async fn set_finalizer(&self, seen: &Snapshot, is_wanted: bool) -> Result<Snapshot, Failure> {
        let finalizers = Value::from_iter(is_wanted.then_some(FINALIZER));
        let change = |world: &mut World| {
            world.tell(format_args!("finalizers {finalizers}"));
            world.update(|resource| resource["metadata"]["finalizers"] = finalizers)
        };
        self.write(seen, change).await
    }

    async fn report_unreadable(&self, _: &Snapshot) -> Result<(), CallError<Failure>> {
        unreachable!("every status can be read")
    }

    async fn connect(
        &self,
        _: &ObjectKey,
        stream: &Stream,
    ) -> Result<Result<Management, NoBroker>, CallError<Failure>> {
        self.call().await.map_err(|source| CallError::new("read the Secret", source))?;
        if self.0.borrow().lacks_secret {
            return Ok(Err(NoBroker::Unusable(Why::new(Reason::BrokerNotFound, "it may not be read"))));
        }
        let BrokerReference::Secret(secret) = &stream.broker else {
            unreachable!("no history names a cluster")
        };
        Ok(Ok(Management { world: self.0.clone(), secret: secret.name.clone(), node: None }))
    }

    async fn shared_queues(
        &self,
        broker: &Management,
        names: &HashSet<String>,
        _: Listing,
    ) -> (Result<Vec<Queue>, Error>, Listing) {
        let id = self.0.borrow_mut().next_id();
        self.0.borrow_mut().ledger.broker_read_at = id;
        (broker.queues(names).await, Listing::Fresh)
    }

    async fn mark_owner(&self, _: &ObjectKey) -> Result<MarkOwner, Failure> {
        unreachable!("there is no other SuperStream")
    }

    async fn unclaimed_adopters(&self, _: &Topology) -> Vec<UnclaimedAdopter> {
        Vec::new()
    }

    async fn needs(&self, _: &ObjectKey, _: Timestamp) -> Vec<(ObjectKey, Need)> {
        let world = &mut *self.0.borrow_mut();
        world.ledger.needs_read_at = world.next_id();
        vec![(ObjectKey::new("ns", "app"), Need::Known { oldest: None, has_backlog: world.has_backlog })]
    }

    fn monitor_on(&self, _: &ObjectKey, broker: &Management) {
        promises::check_monitoring(&self.0.borrow(), &broker.secret);
    }

    fn publish(&self, _: &ObjectKey, _: &SuperStreamStatus) {}
}
