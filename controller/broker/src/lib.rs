//! RabbitMQ's management API and stream protocol, and how to reach them.
//!
//! [`resolve`] turns a SuperStream's reference into a [`Broker`], whose methods are the calls that Weir makes.

mod client;
mod cluster;
mod connection;
mod destination;
mod error;
mod json;
mod line;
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

pub use client::{Broker, Call, Hooks, Pool};
pub use connection::{ClusterFacts, Connection};
pub use error::{Detail, Error, TlsFault};
pub use lookup::Unresolved;
pub use nodes::Nodes;
pub use publishers::Publisher;
pub use reqwest::StatusCode;
pub use resolve::resolve;
pub use topology::{Binding, Exchange, Policy, Queue};
