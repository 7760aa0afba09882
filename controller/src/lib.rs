//! Weir's controller: three reconcilers, each of which observes, plans without I/O, and applies.
//!
//! The decisions about consumers and resets are in `weir-planner`, and the calls to RabbitMQ in `weir-broker`.

pub mod cli;
mod clock;
mod consumer;
mod metrics;
mod monitor;
mod preflight;
mod reset;
mod runtime;
mod service;
mod stream;

pub use service::{Error, run};
