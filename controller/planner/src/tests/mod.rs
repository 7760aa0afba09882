//! A table of small examples for each stage, and a simulation of the whole.

mod advancing;
mod execute;
mod fixture;
mod owned;
mod pipeline;
mod progress;
mod release;
mod simulation;
mod slots;
mod status;
mod track;
