//! The real monitor and its task, against a fake broker under paused time.

mod acting;
mod cost;
mod fake;
mod letters;
mod log;
mod loss;
mod pace;
mod proof;
mod rig;
mod starts;
mod wrong_nodes;
