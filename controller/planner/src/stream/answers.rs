//! What a pass asks, and what it has found out and tried so far.

use weir_shared::{condition::Why, management::ClusterFacts};

use super::{
    inputs::{Attempts, Others},
    recheck::Look,
    transient::TransientError,
};

/// Each costs a call, or several.
#[derive(Debug, PartialEq)]
pub enum Question {
    /// The resource, as the API server has it now.
    Resource,
    Broker,
    /// What the broker holds under the super stream's names.
    Look(Listing),
    Detail(Detail),
}

/// What a look leaves out, as few rounds need it.
#[derive(Debug, PartialEq)]
pub enum Detail {
    Others,
    Nodes,
    Publishers,
    /// Of these partitions.
    LastOffsets(Vec<String>),
    /// What its consumers need it to keep.
    Needs,
}

impl From<Detail> for Question {
    fn from(detail: Detail) -> Self {
        Self::Detail(detail)
    }
}

/// How old a listing of the vhost's queues may be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Listing {
    /// It may have been made for a neighbour, since the last one that this super stream used. That will do to find that
    /// nothing has changed, and for nothing else.
    Shared,
    Fresh,
}

/// Why a reference leads to no broker.
#[derive(Clone, Debug)]
pub enum NoBroker {
    /// What it names no longer exists, or may not be used.
    Gone(Why),
    /// That exists, but does not lead to a broker as it is.
    Unusable(Why),
}

#[derive(Default)]
pub(super) struct Answers {
    pub broker: Option<Result<(), NoBroker>>,
    pub cluster: Option<ClusterFacts>,
    /// This round's, with how old its listing is.
    pub look: Option<(Look, Listing)>,
    pub others: Option<Others>,
    /// Whether the resource has been read since that look.
    pub is_resource_reread: bool,
    /// Whether the broker has answered any call within [`SILENCE_TIMEOUT`](super::transient::SILENCE_TIMEOUT).
    pub is_broker_answering: bool,
    /// A call to the broker that has ended the pass.
    pub interruption: Option<TransientError>,
    pub attempts: Attempts,
}

impl Answers {
    pub(super) fn note_look(&mut self, look: Look, listing: Listing) {
        self.attempts.has_seen_a_part =
            look.as_ref().is_ok_and(|observed| observed.exchange.is_some() || !observed.queues.is_empty());
        self.others = None;
        self.look = Some((look, listing));
    }

    /// After a round of writes, all is read anew.
    pub(super) fn begin_round(&mut self) {
        self.attempts.rounds += 1;
        self.look = None;
        self.others = None;
        self.is_resource_reread = false;
    }
}
