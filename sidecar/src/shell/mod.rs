//! The sockets, the clock and the signals around the readers.

mod control;
mod handler;
mod letters;
mod log;
mod metrics;
mod partition;
mod service;

pub use service::{Error, run};
