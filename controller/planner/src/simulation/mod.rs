//! Seeded histories of edits, accidents, faults and crashes, run through the real driver and the real planners.
//!
//! The promises are checked against the simulated cluster and broker, never against a planner's own record.
//! `WEIR_SEED=n` runs one history and prints it; `WEIR_HISTORIES=n` runs more.

mod checked;
mod consumers;
mod failure;
mod seeds;
mod streams;
