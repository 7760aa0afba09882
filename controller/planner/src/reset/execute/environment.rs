//! All that an OffsetReset's passes need of the world.

use std::sync::Arc;

use jiff::Timestamp;
use weir_shared::{event::Event, object::ObjectKey, reset::OffsetResetStatus};

use crate::{
    broker::WritableBroker,
    consumer,
    driver::{CallError, Host, Observation},
    reset::context::Object,
};

pub struct Snapshot {
    pub now: Timestamp,
    pub key: ObjectKey,
    /// A cached one lacks the partitions of its status.
    pub reset: Arc<Object>,
    pub is_cached: bool,
    /// The resets of its consumer, from the cache.
    pub others: Vec<Arc<Object>>,
}

impl Snapshot {
    pub fn consumer_key(&self) -> ObjectKey {
        ObjectKey::new(&self.key.namespace, self.reset.consumer().unwrap_or_default())
    }

    /// Only a read counts, as time in which the reset cannot even be read is no time spent trying.
    pub(crate) fn seen_storing_at(&self) -> Option<Timestamp> {
        let is_storing = self.reset.status.as_ref().is_some_and(|status| status.storing_since.is_some());
        (is_storing && !self.is_cached).then_some(self.now)
    }
}

impl Observation for Snapshot {
    const READING: &'static str = "read the reset";

    fn uid(&self) -> &str {
        &self.reset.uid
    }

    fn is_cached(&self) -> bool {
        self.is_cached
    }
}

pub trait Environment: Host<Snapshot = Snapshot> {
    type Broker: WritableBroker;

    /// The consumer and its pods, as the API server has them now.
    fn read_consumer(
        &self,
        key: &ObjectKey,
    ) -> impl Future<Output = Result<Option<consumer::input::Snapshot>, Self::Error>>;

    /// The vhost of this SuperStream, once that has reached its broker.
    fn broker_of(&self, stream: &ObjectKey) -> Option<Self::Broker>;

    /// By compare-and-swap.
    fn write_status(
        &self,
        snapshot: &Snapshot,
        status: &OffsetResetStatus,
    ) -> impl Future<Output = Result<(), Self::Error>>;

    /// The same for the finalizer. It gives the reset as it then is.
    fn set_finalizer(
        &self,
        snapshot: &Snapshot,
        is_wanted: bool,
    ) -> impl Future<Output = Result<Snapshot, Self::Error>>;

    /// Says in status that it cannot be read, and leaves the rest of it alone.
    fn report_unreadable(&self, key: &ObjectKey) -> impl Future<Output = Result<(), CallError<Self::Error>>>;

    /// Records an event on the reset's consumer, or on the reset if there is none.
    fn tell_consumer(&self, snapshot: &Snapshot, event: Event);
}
