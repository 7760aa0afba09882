//! A table of small examples for each stage, and a simulation of the whole.

mod advancing;
mod barrier;
mod execute;
mod fixture;
mod guards;
mod holds;
mod monitor;
mod owned;
mod pipeline;
mod progress;
mod release;
mod reset;
mod seek;
mod simulation;
mod slots;
mod status;
