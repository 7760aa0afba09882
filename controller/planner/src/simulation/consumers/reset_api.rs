//! The simulated API server, as an OffsetReset's environment. Any call may fail, and the world goes on before a write.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    sync::Arc,
};

use jiff::Timestamp;
use weir_shared::{event::Event, object::ObjectKey, reset::OffsetResetStatus};

use super::{
    broker::{Caller, Vhost, next_turn},
    resets,
    world::World,
};
use crate::{
    consumer::{self, input::Freshness},
    driver::{self, CallError, Host},
    reset::{
        Object,
        execute::{Environment, Snapshot},
    },
    simulation::failure::Failure,
};

pub(crate) struct ResetApi {
    pub world: Rc<RefCell<World>>,
    pub tenant: usize,
    /// The world's counter when the pass read its reset.
    pub read_at: Cell<u64>,
}

impl ResetApi {
    fn snapshot(&self, reset: Arc<Object>, is_cached: bool) -> Snapshot {
        let world = self.world.borrow();
        let others = world.watches.cache.resets.iter().filter(|other| other.consumer() == reset.consumer());
        let key = ObjectKey::new("ns", &reset.name);
        Snapshot { now: world.now, key, others: others.cloned().collect(), reset, is_cached }
    }

    fn call(&self) -> Result<(), Failure> {
        let world = &mut *self.world.borrow_mut();
        match if world.has_faults { world.rng.u8(..40) } else { u8::MAX } {
            0 => Err(Failure::NoAnswer),
            1 => Err(Failure::Forbidden),
            _ => Ok(()),
        }
    }

    /// Changes the reset by compare-and-swap.
    async fn write(
        &self,
        snapshot: &Snapshot,
        change: impl FnOnce(&mut World, &mut Object),
    ) -> Result<Arc<Object>, Failure> {
        self.call()?;
        next_turn().await;
        let world = &mut *self.world.borrow_mut();
        let resets = &world.tenants[self.tenant].resets;
        let at = resets
            .iter()
            .position(|reset| reset.version == snapshot.reset.version)
            .ok_or(Failure::Conflict)?;
        let mut reset = Object::clone(&resets[at]);
        change(world, &mut reset);
        Ok(resets::replace(world, self.tenant, at, reset))
    }
}

impl Host for ResetApi {
    type Error = Failure;
    type Snapshot = Snapshot;

    fn now(&self) -> Timestamp {
        self.world.borrow().now
    }

    fn explain(&self, error: &Failure) -> Option<driver::Failure> {
        error.explain()
    }

    /// As in the controller, the cache keeps no partitions.
    fn cached(&self, key: &ObjectKey) -> Option<Snapshot> {
        let mut reset = Object::clone(
            self.world.borrow().watches.cache.resets.iter().find(|reset| reset.name == key.name)?,
        );
        reset.status.as_mut()?.partitions.clear();
        Some(self.snapshot(Arc::new(reset), true))
    }

    async fn read(&self, key: &ObjectKey) -> Result<Option<Snapshot>, Failure> {
        self.call()?;
        self.read_at.set(self.world.borrow_mut().next_id());
        let reset = self.world.borrow().tenants[self.tenant]
            .resets
            .iter()
            .find(|reset| reset.name == key.name)
            .cloned();
        Ok(reset.map(|reset| self.snapshot(reset, false)))
    }

    fn record(&self, snapshot: &Snapshot, events: Vec<Event>) {
        self.world.borrow().tell(format_args!("{} records {events:?}", snapshot.key));
    }
}

impl Environment for ResetApi {
    type Broker = Vhost;

    async fn read_consumer(&self, _: &ObjectKey) -> Result<Option<consumer::input::Snapshot>, Failure> {
        self.call()?;
        let world = self.world.borrow();
        Ok(Some(world.snapshot(self.tenant, &world.truth(), Freshness::Fresh)))
    }

    fn broker_of(&self, _: &ObjectKey) -> Option<Vhost> {
        let caller = Caller::Reset { read_at: self.read_at.get() };
        Some(Vhost { world: self.world.clone(), tenant: self.tenant, caller })
    }

    async fn write_status(&self, snapshot: &Snapshot, status: &OffsetResetStatus) -> Result<(), Failure> {
        let change = |world: &mut World, reset: &mut Object| {
            world.tell(format_args!("{}: {} has {status:?}", self.tenant, reset.name));
            resets::check_status(world, self.tenant, reset, status, self.read_at.get());
            reset.status = Some(status.clone());
            if reset.has_ended() {
                world.disturb(self.tenant);
            }
        };
        self.write(snapshot, change).await.map(drop)
    }

    async fn set_finalizer(&self, snapshot: &Snapshot, is_wanted: bool) -> Result<Snapshot, Failure> {
        let written = self.write(snapshot, |_, reset| reset.has_finalizer = is_wanted).await?;
        Ok(self.snapshot(written, false))
    }

    async fn report_unreadable(&self, _: &ObjectKey) -> Result<(), CallError<Failure>> {
        unreachable!("every status can be read")
    }

    fn tell_consumer(&self, snapshot: &Snapshot, event: Event) {
        self.record(snapshot, vec![event]);
    }
}
