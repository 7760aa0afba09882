//! What any reconciler needs: a client, caches, a work queue, events, and leader election.

pub mod api;
pub mod backoff;
pub mod cache;
pub mod client;
pub mod errors;
pub mod events;
pub mod fence;
pub mod leader;
pub mod queue;
pub mod shares;
pub mod unreadable;
pub mod watches;
