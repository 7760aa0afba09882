//! The part of RabbitMQ's stream protocol that tells how far a consumer name has come.
//!
//! The management API cannot tell that. A [`Probe`] asks for stored offsets and for the extent of streams, and peeks at
//! the header of one chunk. It can also store offsets, and nudge a group of standbys. It lives for under a minute, so it
//! needs no heartbeats.

mod address;
mod error;
mod frame;
mod probe;
mod session;
#[cfg(test)]
mod tests;

pub use error::Error;
pub use probe::Probe;
