//! An OffsetReset's side of the driver: it answers the plan's questions, and takes its step.

mod broker;
mod environment;
mod reconciler;

pub use environment::{Environment, Snapshot};
pub use reconciler::ResetReconciler;
