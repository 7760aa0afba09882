//! What RabbitMQ's management API says. The broker's client gives these, and the planner judges them.

mod error;
pub mod lenient;
mod objects;

pub use error::{Detail, Error, TlsFault};
pub use http::StatusCode;
pub use objects::{Binding, ClusterFacts, Exchange, Nodes, Policy, Publisher, Queue};
