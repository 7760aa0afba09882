//! All that a consumer's passes need of the world.

use std::collections::HashMap;

use serde_json::Value;
use weir_shared::consumer::SuperStreamConsumerStatus;

use crate::{
    consumer::{
        input::{Refusal, Snapshot},
        plan::Plan,
        writes::{Start, Write},
    },
    driver::Host,
};

pub trait Environment: Host<Snapshot = Snapshot> {
    /// As [`Host::read`], but with the pods and the revisions of `cached`.
    fn read_reusing(&self, cached: &Snapshot) -> impl Future<Output = Result<Option<Snapshot>, Self::Error>>;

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
