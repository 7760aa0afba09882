//! RabbitMQ's management API.

mod client;
mod cluster;
mod connection;
mod subscriptions;
mod topology;

pub use client::{Broker, Connection, Error, Pool};
pub use connection::{Unresolved, resolve};
pub use subscriptions::Row;
pub use topology::{Binding, Exchange, Policy, Queue};
