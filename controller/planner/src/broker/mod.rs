//! A vhost of a broker, as the monitor, the resets and the barriers use it.
//!
//! One address stands for several nodes, and any of them can be wrong. A leader that is cut off takes stores that it
//! will lose, and a replica that is catching up lacks the newest messages. So whatever acts on an answer first finds
//! [`current`] nodes.

pub mod current;
pub(crate) mod moves;
pub mod offsets;
pub mod seek;
#[cfg(test)]
mod tests;
mod traits;
mod trial;

pub use traits::{Answers, Broker, MAX_NODES, Node, WritableBroker};
