//! Every decision about an OffsetReset. A pass takes one step, and each is read back before another.
//!
//! ```text
//! check ──────────► stop ─────────────────────► record ─────────► store ─────────────► end
//! can the target    the consumer holds the      from and to, in   until the broker     Complete or Failed;
//! be met?           partitions; the pods and    status, under a   has them all         only then do the
//!                   the subscriptions are gone  finalizer                              pods return
//! ```
//!
//! Status tells the stage: `consumerUid` is set by the check, and `storingSince` with the record.

mod check;
mod context;
pub mod execute;
mod plan;
mod report;
mod scope;
mod stop;
mod store;
#[cfg(test)]
mod tests;
mod turn;

pub use context::Object;
pub use turn::not_waiting;
