//! Runs a monitor for each vhost that a consumer reads. `weir_planner::monitor` has all that one does.

pub(crate) mod explain;
mod monitors;
mod vhost;

pub(crate) use monitors::Monitors;
pub(crate) use vhost::Vhost;
