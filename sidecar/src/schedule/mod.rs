//! Which message of a partition is sent when, and up to where all are handled. Nothing here does I/O, or reads a clock.

mod ledger;
mod pace;
mod rejections;
mod scheduler;
#[cfg(test)]
mod tests;
mod window;

pub(crate) use scheduler::{Letter, Limits, Scheduler};
