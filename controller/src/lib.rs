//! Weir's controller: two reconcilers, each of which observes, plans without I/O, and applies.
//!
//! The consumer's decisions are in `weir-planner`, and the calls to RabbitMQ in `weir-broker`.

pub mod cli;
pub mod consumer;
mod metrics;
pub mod notice;
pub mod readers;
mod runtime;
mod service;
mod stream;

pub use service::{Error, run};
