//! All that the executor needs of the world.

use std::collections::HashMap;

use jiff::Timestamp;
use serde_json::Value;
use weir_shared::{consumer::SuperStreamConsumerStatus, event::Event, object::ObjectKey};

use super::failure::Failure;
use crate::{
    plan::{Plan, Start, Write},
    snapshot::Snapshot,
    state::Refusal,
};

pub trait Environment {
    /// A call that got no verdict. A write that fails so may have been made all the same, or be made later.
    type Error;

    fn now(&self) -> Timestamp;

    /// What the error means for the consumer. A lost compare-and-swap means nothing.
    fn explain(&self, error: &Self::Error) -> Option<Failure>;

    /// The consumer as the caches have it, if they do.
    fn cached(&self, key: &ObjectKey) -> Option<Snapshot>;

    /// The consumer as the API server has it now. The pods and the revisions may be taken from `reusable`.
    fn read(
        &self,
        key: &ObjectKey,
        reusable: Option<&Snapshot>,
    ) -> impl Future<Output = Result<Option<Snapshot>, Self::Error>>;

    /// The zone of each of these nodes that has one.
    fn zones(&self, nodes: &[&str]) -> impl Future<Output = Result<HashMap<String, String>, Self::Error>>;

    /// Why these pods would not do once their predecessors are gone, if they would not. All have one spec.
    fn dry_run(
        &self,
        snapshot: &Snapshot,
        alike: &[&Start<'_>],
    ) -> impl Future<Output = Result<Option<Refusal>, Self::Error>>;

    fn write(
        &self,
        snapshot: &Snapshot,
        write: Write<'_>,
    ) -> impl Future<Output = Result<Outcome, Self::Error>>;

    /// Shows a plan to whatever follows the consumer, such as its metrics, before the plan is applied.
    fn publish(&self, snapshot: &Snapshot, plan: &Plan);

    /// The same for a status that no plan stands behind.
    fn publish_status(&self, snapshot: &Snapshot, status: &SuperStreamConsumerStatus);

    /// Records events without waiting for them. One may be lost.
    fn record(&self, snapshot: &Snapshot, events: Vec<Event>);
}

/// The API server's answer to a write.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Done,
    /// With the new pod's uid.
    Started(String),
    /// With the spec of an owned resource, as the API server stored it.
    Stored(Value),
    Refused(Refusal),
}

#[derive(Debug, thiserror::Error)]
#[error("cannot {step}")]
pub struct Error<E> {
    /// Such as "stop pod invoicing-0".
    pub step: String,
    pub source: E,
}

impl<E> Error<E> {
    pub fn new(step: impl Into<String>, source: E) -> Self {
        Self { step: step.into(), source }
    }
}
