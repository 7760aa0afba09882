//! What any reconciler needs: a client, caches, a work queue, events, and leader election.

pub mod api;
pub mod backoff;
pub mod cache;
pub mod events;
pub mod leader;
pub mod queue;
