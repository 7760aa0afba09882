//! A real cluster and a real broker on one machine, with Weir installed.
//!
//! A supervisor process owns every part. With real nodes it runs in private process, mount, host-name and
//! network namespaces that have no route out; with simulated nodes every part listens on loopback.

mod balancer;
pub mod binaries;
pub mod broker;
mod control_plane;
mod handle;
pub mod image;
pub mod install;
mod launch;
mod node;
mod nodes;
mod ports;
pub mod processes;
mod request;
mod resource_metrics;
pub mod simulator;
pub mod supervisor;
pub mod tools;

pub use handle::Lab;
pub use launch::{inside, start, stop};
pub use nodes::Nodes;
pub use ports::free_ports;
pub use request::{Purpose, Request, Setup};
