//! What a plan is made from.

mod digests;
mod memory;
mod objects;
mod snapshot;

pub use memory::Refusal;
pub(crate) use memory::{Backoff, Memory, Mutation, StabilizationWindow};
pub(crate) use objects::end_of_grace;
pub use objects::{Dependency, Member, OwnedKind, Pod, Queue, Requested, ResetRequest, Revision};
pub(crate) use snapshot::Pods;
pub use snapshot::{
    Freshness, LetterFacts, LetterStream, Membership, NameOwner, Namesake, Snapshot, SourceError, StreamFacts,
};
