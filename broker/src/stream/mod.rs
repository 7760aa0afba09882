//! The part of RabbitMQ's stream protocol that Weir needs.
//!
//! The controller's [`Probe`] asks for stored offsets and for the extent of streams, and peeks at the header of one chunk.
//! It can also store offsets, and nudge a group of standbys. It lives for under a minute, so it needs no heartbeats.
//!
//! The sidecar's [`Subscriber`] reads one partition for as long as its connection lasts. Its [`Publisher`] writes dead
//! letters, and its [`Browser`] reads and stores for the plugin's commands.

mod address;
mod browser;
mod error;
mod frame;
mod incoming;
mod login;
mod probe;
mod protocol;
mod publisher;
mod request;
mod session;
mod subscriber;
#[cfg(test)]
mod tests;

pub use browser::Browser;
pub use error::Error;
pub use frame::Delivery;
pub use login::Login;
pub use probe::Probe;
pub use publisher::Publisher;
pub use subscriber::{Command, Notice, Position, Subscriber, Subscription};
