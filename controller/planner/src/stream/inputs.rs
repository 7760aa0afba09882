//! What a round is planned from.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use weir_shared::{
    management::{Binding, ClusterFacts, Error, Exchange, Nodes, Policy, Publisher, Queue},
    object::ObjectKey,
    stream::{Stream, SuperStreamStatus, Topology},
};

use super::write::Write;
use crate::consumer::retention::Need;

#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub me: &'a ObjectKey,
    pub stream: &'a Stream,
    pub status: &'a SuperStreamStatus,
    pub observed: &'a Observed,
    pub others: &'a Others,
    pub attempts: &'a Attempts,
    /// The value of its annotation `weir.dev/producers-restarted`.
    pub restarted_on: Option<&'a str>,
    /// That of `weir.dev/drop-unhandled`.
    pub may_drop: Option<&'a str>,
    pub now: Timestamp,
}

/// What the broker holds under a super stream's names.
#[derive(Debug, Default)]
pub(crate) struct Observed {
    /// The digest of the broker's address.
    pub address: String,
    pub exchange: Option<Exchange>,
    /// The queues that have a partition's name.
    pub queues: HashMap<String, Queue>,
    pub bindings: Vec<Binding>,
    /// Who stored each claim, from the first; not read once status says that this resource made every part.
    pub claims: Vec<Option<ObjectKey>>,
    /// Weir's policies for this super stream; read only where they can matter.
    pub policies: Option<Result<Vec<Policy>, Error>>,
    /// Why the operator policies of an older broker could not be read.
    pub operator_policy_error: Option<Error>,
    /// Read only before a write, and with bad news.
    pub nodes: Option<Nodes>,
    pub cluster: Option<ClusterFacts>,
    /// This and the next are read only to record a barrier.
    pub publishers: Option<Result<Publishers, Error>>,
    /// Of each partition's last message, from the first partition on. The error is the remedy.
    pub last_offsets: Option<Result<Vec<Option<u64>>, String>>,
    /// What each consumer needs; read only before a limit of retention is tightened.
    pub needs: Option<Vec<(ObjectKey, Need)>>,
}

#[derive(Debug)]
pub struct Publishers {
    pub shown: Vec<Publisher>,
    pub are_all_shown: bool,
}

impl Observed {
    pub(crate) fn claimant(&self) -> Option<&ObjectKey> {
        self.claims.last()?.as_ref()
    }
}

/// The other SuperStreams that may want the same super stream.
#[derive(Debug, Default)]
pub(crate) struct Others {
    /// Those that a mark or the last claim names.
    pub named: BTreeMap<ObjectKey, MarkOwner>,
    /// Those that adopted one of this name in this vhost, on whatever broker, and hold no claim.
    pub unclaimed_adopters: Vec<UnclaimedAdopter>,
}

#[derive(Debug)]
pub enum MarkOwner {
    Gone,
    /// It may not be read, or its spec is invalid. It may well still want its parts.
    Unknown,
    Keeps(Topology),
}

/// A SuperStream that has adopted a super stream, and holds no claim to it. Ordered from the oldest.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct UnclaimedAdopter {
    pub created_at: Option<Timestamp>,
    pub key: ObjectKey,
    pub is_ready: bool,
    /// Its user may not store a claim.
    pub is_refused: bool,
}

/// What this pass has tried so far.
#[derive(Debug, Default)]
pub(crate) struct Attempts {
    pub claim_refusal: Option<Error>,
    pub policy_error: Option<Error>,
    pub has_unbound: bool,
    /// Whether it has made every partition, so that none holds a message from before.
    pub has_made_all: bool,
    /// Since the last round of writes.
    pub has_reserved: bool,
    /// How many policies were to be written when it began to write them.
    pub policy_writes: Option<usize>,
    /// Of writes to the broker.
    pub rounds: usize,
    /// Whether its last look showed the exchange or a partition.
    pub has_seen_a_part: bool,
    /// Whether it has added or removed the finalizer.
    pub has_set_finalizer: bool,
    /// Those that it has written.
    pub checkpoints: Vec<SuperStreamStatus>,
}

impl Attempts {
    pub(super) fn note_build(&mut self, stream: &Stream, writes: &[Write]) {
        let declared = writes.iter().filter(|write| matches!(write, Write::DeclareStream { .. })).count();
        self.has_made_all |= declared == stream.topology.routing_keys.len();
        self.has_reserved = false;
        self.has_unbound |= writes.iter().any(|write| matches!(write, Write::Unbind { .. }));
    }
}
