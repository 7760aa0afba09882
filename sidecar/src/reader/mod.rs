//! All that is decided about one partition: when to dial, where to begin, what to ask for, what to send and what to store.
//!
//! A [`Reader`] takes [`Event`]s, and gives [`Action`]s. It does no I/O and reads no clock, so the simulation runs the very
//! code that the shell does.

mod action;
mod guest;
mod inbox;
mod locator;
mod lookout;
mod machine;
mod order;
mod session;
mod storing;
mod turn;

pub(crate) use action::{Action, Asker, Errand, Event};
pub(crate) use inbox::ChunkLimits;
pub(crate) use machine::{Reader, Settings};
