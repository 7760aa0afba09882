//! What a vhost's broker sees of its consumers: who reads, and how far each has come.
//!
//! ```text
//!             Target                              View
//! a plan ──────────────►  Monitor  ─────────────────────────────► the next plan
//!                          │   ▲
//!                 the jobs │   │ what each has found
//!             that are due ▼   │
//!            reads:  list the subscriptions; poll the offsets; list the names; see where a program began
//!            writes: store a start; nudge the standbys; recheck a stream that seems to have shrunk
//! ```
//!
//! [`Monitor`] holds all the state, and does no I/O. [`run`] is the task of one vhost. It runs the jobs side by side, so
//! none holds up a job of another kind. A plan only ever takes the latest view, so a slow broker delays no pod.
//!
//! The monitor knows when it last confirmed each figure. A view shows none that is over a minute old.

mod backlog;
mod chores;
mod follower;
mod memory;
mod motion;
mod poll;
pub(crate) mod proof;
mod report;
mod schedule;
pub(crate) mod starts;
mod state;
mod subscriptions;
pub mod target;
mod task;
#[cfg(test)]
mod tests;
mod track;
mod trend;
pub mod view;

pub use follower::Follower;
pub use poll::Connections;
pub use schedule::{Chore, Job, Scope};
pub use state::{Monitor, News};
#[cfg(test)]
pub(crate) use task::perform;
pub use task::{Host, run};
