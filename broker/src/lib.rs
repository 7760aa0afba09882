//! RabbitMQ's management API and stream protocol, and how to reach them.
//!
//! [`resolve`] turns a SuperStream's reference into a [`Broker`], whose methods are the calls that the controller makes.
//! The sidecar needs only a [`stream::Subscriber`].

mod client;
mod cluster;
mod connection;
mod connection_pool;
mod destination;
mod error;
mod keys;
mod lookup;
mod nodes;
mod publishers;
mod reply;
mod resolve;
pub mod stream;
mod subscriptions;
mod tls;
mod topology;
mod user;

pub use client::{Broker, Call, ConnectionPools, Hooks};
pub use connection::Connection;
pub use lookup::Unresolved;
pub use resolve::resolve;
