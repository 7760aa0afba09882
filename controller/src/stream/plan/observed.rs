//! What the broker holds under a super stream's names.

use std::collections::HashMap;

use weir_broker::{Binding, Error, Exchange, Policy, Queue};

#[derive(Debug, Default)]
pub struct Observed {
    pub exchange: Option<Exchange>,
    /// The queues that have a partition's name.
    pub queues: HashMap<String, Queue>,
    pub bindings: Vec<Binding>,
    /// Weir's policies for this super stream; read only where they can matter.
    pub policies: Option<Result<Vec<Policy>, Error>>,
}
