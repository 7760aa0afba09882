//! Weir's controller: two reconcilers, each of which observes, plans without I/O, and applies.

mod backoff;
mod broker;
pub mod cli;
pub mod consumer;
mod kubernetes;
mod leader;
mod metrics;
pub mod notice;
pub mod readers;
mod service;
mod stream;
mod worker;

pub use service::{Error, run};
