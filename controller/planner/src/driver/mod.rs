//! What a pass over an object is, whatever its kind.
//!
//! ```text
//!                       ┌─ a question ─► ask ─┐
//! a snapshot ─► plan ───┤                     ├─► plan again, on this snapshot or a newer one; or sleep
//!                       └─ a plan ─────► act ─┘
//! ```
//!
//! The driver also puts a call that keeps failing into status, and sleeps no longer than the plan's [`Clock`] allows.

mod clock;
mod failure;
mod log;
mod pass;
mod reconciler;

pub(crate) use clock::after;
pub use clock::{Clock, WakeUp};
pub use failure::{CallError, Failure, FailureKind, Obstacle, Step};
pub(crate) use log::log_reported;
pub use pass::{Driver, Sleep};
pub use reconciler::{Host, Next, Observation, Pace, Reconciler};
