//! All that a SuperStream's passes need of the world.

use std::{collections::HashSet, time::Duration};

use jiff::Timestamp;
use weir_shared::{
    management::{Binding, ClusterFacts, Error, Exchange, Nodes, Policy, Queue},
    object::ObjectKey,
    stream::{Stream, SuperStreamStatus, Topology},
};

use crate::{
    consumer::retention::Need,
    driver::{CallError, Host},
    stream::{
        answers::{Listing, NoBroker},
        inputs::{MarkOwner, Publishers, UnclaimedAdopter},
        reservation::ReserveError,
        snapshot::Snapshot,
        write::Write,
    },
};

pub trait Environment: Host<Snapshot = Snapshot> {
    type Broker: ManagementApi;

    /// By compare-and-swap. It gives the resource as it then is.
    fn write_status(
        &self,
        snapshot: &Snapshot,
        status: &SuperStreamStatus,
    ) -> impl Future<Output = Result<Snapshot, Self::Error>>;

    /// The same for the finalizer.
    fn set_finalizer(
        &self,
        snapshot: &Snapshot,
        is_wanted: bool,
    ) -> impl Future<Output = Result<Snapshot, Self::Error>>;

    /// Says in status that it cannot be read, and leaves the rest of it alone.
    fn report_unreadable(
        &self,
        snapshot: &Snapshot,
    ) -> impl Future<Output = Result<(), CallError<Self::Error>>>;

    /// Finds the vhost that the spec leads to. That makes no call to the broker.
    fn connect(
        &self,
        key: &ObjectKey,
        stream: &Stream,
    ) -> impl Future<Output = Result<Result<Self::Broker, NoBroker>, CallError<Self::Error>>>;

    /// The queues of these names, from a listing that serves all the vhost's super streams. It also tells how old that
    /// has turned out to be.
    fn shared_queues(
        &self,
        broker: &Self::Broker,
        names: &HashSet<String>,
        listing: Listing,
    ) -> impl Future<Output = (Result<Vec<Queue>, Error>, Listing)>;

    /// What has become of the SuperStream that a mark or a claim names.
    fn mark_owner(&self, mark: &ObjectKey) -> impl Future<Output = Result<MarkOwner, Self::Error>>;

    /// Those that have confirmed a super stream of this name in a vhost of this name, on whatever broker.
    fn unclaimed_adopters(&self, topology: &Topology) -> impl Future<Output = Vec<UnclaimedAdopter>>;

    /// That of each of its consumers, by figures from `since` or later.
    fn needs(&self, key: &ObjectKey, since: Timestamp) -> impl Future<Output = Vec<(ObjectKey, Need)>>;

    /// Has its consumers monitored on this broker.
    fn monitor_on(&self, key: &ObjectKey, broker: &Self::Broker);

    /// Shows a status to the metrics.
    fn publish(&self, key: &ObjectKey, status: &SuperStreamStatus);
}

/// One vhost of a broker. Any call may reach any of its nodes.
pub trait ManagementApi: Sized {
    /// How many streams may be made or deleted at once.
    const PARALLEL: usize;

    /// A digest of the broker's address.
    fn address(&self) -> String;

    fn cluster(&self) -> Option<ClusterFacts>;

    fn has_answered_within(&self, span: Duration) -> bool;

    /// The same vhost over a connection of its own, so that calls made one after another reach one node.
    fn reconnected(&self) -> Result<Self, Error>;

    fn exchange(&self, name: &str) -> impl Future<Output = Result<Option<Exchange>, Error>>;

    fn bindings_from(&self, exchange: &str) -> impl Future<Output = Result<Vec<Binding>, Error>>;

    fn queues(&self, names: &HashSet<String>) -> impl Future<Output = Result<Vec<Queue>, Error>>;

    fn policies(&self, is_wanted: impl Fn(&str) -> bool) -> impl Future<Output = Result<Vec<Policy>, Error>>;

    fn operator_policies(&self) -> impl Future<Output = Result<Vec<Policy>, Error>>;

    fn nodes(&self) -> impl Future<Output = Result<Nodes, Error>>;

    fn publishers(&self, partitions: &HashSet<String>) -> impl Future<Output = Result<Publishers, Error>>;

    /// The offset of each stream's last message, by the majority's word. The error is the remedy.
    fn last_offsets(&self, streams: &[String]) -> impl Future<Output = Result<Vec<Option<u64>>, String>>;

    /// Uses up offsets 0 and 1 of each stream.
    fn reserve(
        &self,
        streams: &[String],
        timeout: Option<Duration>,
    ) -> impl Future<Output = Result<(), ReserveError>>;

    /// `exchange` is the super stream's name.
    fn write(&self, exchange: &str, write: &Write) -> impl Future<Output = Result<(), Error>>;
}
