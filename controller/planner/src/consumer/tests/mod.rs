//! A table of small examples for each stage.

mod advancing;
mod barrier;
mod default_releases;
mod delivery;
mod execute;
pub(crate) mod fixture;
mod growth;
mod guards;
mod holds;
mod letters;
mod names;
mod owned;
mod pipeline;
mod progress;
mod retention;
mod rollout;
mod slots;
mod starts;
mod status;
