//! `peek`, `set-aside` and `redrive`. They run in the consumer's sidecar, so they use the tenant's login, and a message
//! passes through no log, event or status.

mod couriers;
mod exec;
mod host;
pub(crate) mod peek;
pub(crate) mod redrive;
mod render;
pub(crate) mod set_aside;
mod target;
