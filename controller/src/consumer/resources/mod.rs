//! Each kind of object around a consumer: how it is read, and how it is written.

pub mod claim;
pub mod consumer;
pub mod owned;
mod ownership;
pub mod pod;
pub mod queue;
pub mod reset;
pub mod revision;
