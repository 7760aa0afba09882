//! A table of small examples for each stage, and a simulation of the whole.

mod advancing;
mod barrier;
mod default_releases;
mod execute;
mod fixture;
mod growth;
mod guards;
mod holds;
mod monitor;
mod names;
mod owned;
mod pipeline;
mod progress;
mod release;
mod reset;
mod retention;
mod seek;
mod simulation;
mod slots;
mod starts;
mod status;
