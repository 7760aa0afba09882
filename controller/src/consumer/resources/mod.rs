//! Each kind of object around a consumer: how it is read, and how it is written.

pub(crate) mod claim;
pub(crate) mod consumer;
pub(crate) mod owned;
pub(crate) mod ownership;
pub(crate) mod pod;
pub(crate) mod queue;
pub(crate) mod reset;
pub(crate) mod revision;
