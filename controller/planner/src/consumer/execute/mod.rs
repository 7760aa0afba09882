//! A consumer's side of the driver: it answers the plan's questions, and makes its writes.

mod apply;
mod environment;
mod expectations;
mod narrate;
mod reconciler;

pub use environment::{Environment, Outcome};
pub use reconciler::ConsumerReconciler;
