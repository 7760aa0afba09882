//! Every decision about a super stream. Nothing here does I/O.

mod deletion;
#[cfg(test)]
mod properties;
mod retention;
mod status;
mod topology;

use std::collections::{BTreeSet, HashMap};

pub use deletion::deletion;
pub use retention::{is_our_policy, retention};
use serde_json::Value;
pub use status::{Outcome, explain, status};
pub use topology::{foreign_marks, topology};
use weir_shared::object::Address;

use crate::broker::{self, Binding, Exchange, Policy, Queue};

/// What the broker holds under a super stream's names.
#[derive(Debug, Default)]
pub struct Observed {
    pub exchange: Option<Exchange>,
    /// The queues that have a partition's name.
    pub queues: HashMap<String, Queue>,
    pub bindings: Vec<Binding>,
    /// Weir's policies for this super stream; read only where they can matter.
    pub policies: Option<Result<Vec<Policy>, broker::Error>>,
    /// The other SuperStreams that have marked a part, and still claim it.
    pub rivals: BTreeSet<Address>,
}

/// One write to the broker. Each is harmless to repeat.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    DeclareExchange { arguments: Value },
    DeclareStream { name: String, arguments: Value },
    Bind { stream: String, key: String, arguments: Value },
    PutPolicy(Policy),
    DeletePolicy(String),
    DeleteExchange,
    DeleteStream(String),
}
