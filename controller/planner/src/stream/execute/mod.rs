//! A SuperStream's side of the driver: it answers the plan's questions, and makes its writes.

mod apply;
mod environment;
mod observe;
mod reconciler;

pub use environment::{Environment, ManagementApi};
pub use reconciler::StreamReconciler;

pub use super::answers::{Listing, NoBroker};
