//! What a plan can write, and in which order.

mod batches;
mod stop;

pub use batches::{LastGood, OwnedUpdate, Scale, ScaleCause, Start, StartCause, StatusUpdate, Write, Writes};
pub use stop::{Change, RestartReason, Stop, StopCause};
