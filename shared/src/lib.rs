//! Weir's resources, their defaults and their rules. Nothing here does I/O.
//!
//! A spec arrives as any JSON at all. [`stream::Stream::parse`] and [`consumer::Consumer::parse`] turn it
//! into a type that cannot be invalid, or into every fault it has. The webhook reports the faults through
//! [`admission`]; the controller plans from the types.

pub mod admission;
#[cfg(test)]
mod bulk_tests;
pub mod condition;
pub mod consumer;
pub mod crd;
mod defaults;
mod definition;
pub mod digest;
mod draft;
pub mod event;
pub mod fault;
#[cfg(test)]
mod fuzz;
pub mod json_text;
mod kind;
pub mod listen;
pub mod management;
pub mod metadata;
pub mod naming;
mod numbers;
pub mod object;
pub mod partition;
pub mod pod_spec;
pub mod reason;
pub mod reset;
pub mod shape;
pub mod sidecar;
pub mod stream;
pub mod text;
pub mod units;
pub mod usage;
