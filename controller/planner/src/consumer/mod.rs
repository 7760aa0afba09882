//! Every decision about a SuperStreamConsumer.
//!
//! A consumer is a row of numbered **slots**, each of which should hold one pod. A **rollout**, which the manual calls a
//! release, moves the slots to a new spec, a few at a time. A **hold** keeps a partition without a pod. A partition is
//! known by its **position** among the stream's partitions.
//!
//! `pipeline` runs these stages in order. Each reads the results of those before it, and changes none of them.
//!
//! | Stage | Says |
//! |---|---|
//! | `checkpoint` | what earlier passes have decided and seen |
//! | `desired` | which spec the pods should run, and which rollout that is |
//! | `observe` | which slots there are, how healthy each is, which are held, and how each partition does |
//! | `rollout` | which state the rollout is in, and which pods it replaces now |
//! | `heal`, `refill`, `scale`, `volumes`, `owned` | which pods to restart, start or let go, and what else to write |
//! | `status` | all that in words, beside the next checkpoint |
//!
//! `execute` makes the plan's writes. Only `assignment` knows how PerPartition and Balanced differ.

pub(crate) mod assignment;
mod checkpoint;
mod context;
mod desired;
pub mod execute;
mod freshness;
mod heal;
pub mod input;
pub mod letters;
pub mod observe;
mod owned;
pub(crate) mod pipeline;
pub mod plan;
pub mod question;
mod refill;
mod restart_on;
pub mod retention;
mod rollout;
mod scale;
mod slot;
pub mod status;
#[cfg(test)]
pub(crate) mod tests;
mod unplanned;
mod volumes;
pub mod writes;
