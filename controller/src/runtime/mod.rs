//! What any reconciler needs: a client, caches, a work queue, events, and leader election.

pub(crate) mod api;
pub(crate) mod backoff;
pub(crate) mod cache;
pub(crate) mod client;
pub(crate) mod errors;
pub(crate) mod events;
pub(crate) mod fence;
pub(crate) mod leader;
pub(crate) mod queue;
pub(crate) mod shares;
pub(crate) mod unreadable;
pub(crate) mod watches;
