//! Every decision of the controller. This crate has no client, no runtime and no clock of its own.
//!
//! Each of the three kinds, [`stream`], [`consumer`] and [`reset`], has a pure `plan`, and a trait `Environment` with
//! the calls that it needs. One [`driver`] runs them all. The controller gives it the real cluster and broker, and
//! the simulation gives it faulty ones.
//!
//! The [`monitor`] tells a consumer's plan who reads each partition and how far, by way of [`broker`].

pub mod broker;
pub mod consumer;
pub mod driver;
pub mod monitor;
pub mod reset;
#[cfg(test)]
mod simulation;
pub mod stream;
#[cfg(test)]
mod testing;
