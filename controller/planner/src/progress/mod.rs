//! Whether the pods do their work: who reads, which pods are available, how far behind they are, and how many
//! that calls for.

pub mod autoscale;
pub(crate) mod health;
pub(crate) mod lag;
pub mod partition;
pub(crate) mod readers;
pub mod reading;
