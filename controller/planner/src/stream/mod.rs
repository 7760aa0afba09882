//! Every decision about a SuperStream.
//!
//! A super stream is built, and deleted, in **rounds**. Each round is read back from the broker before the next is
//! planned, and every write is harmless to repeat. `pass` decides what a pass does next, `round` and `deletion` give
//! the writes of a round, and `recheck` decides whether to believe what was read.
//!
//! ```text
//! round:     growth ─► reference ─► adoption ─► layout ─► claim ─► health ─► topology ─► producers ─► retention ─► status
//! deletion:  the exchange ─► the streams ─► the policies
//! ```

mod adoption;
mod answers;
mod auto;
mod checkpoint;
mod claim;
pub(crate) mod deletion;
pub mod execute;
mod explain;
mod growth;
mod health;
pub mod inputs;
mod layout;
mod migrate;
mod nodes;
mod operator_policies;
mod pass;
mod plan;
mod policies;
mod producers;
mod recheck;
mod reference;
mod repair;
pub mod reservation;
mod retention;
mod round;
pub mod snapshot;
mod status;
#[cfg(test)]
mod tests;
mod tightening;
mod topology;
mod transient;
pub mod write;

pub use claim::is_unclaimed_adopter;
