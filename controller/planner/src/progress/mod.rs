//! Whether the pods do their work: who reads, which pods are available, how far behind they are, and how many
//! that calls for.

pub mod advancing;
pub(crate) mod autoscale;
pub(crate) mod consuming;
pub(crate) mod evidence;
pub(crate) mod figures;
pub mod heal;
pub(crate) mod health;
mod losses;
pub(crate) mod missed;
pub mod partition;
pub(crate) mod readers;
mod standstills;
pub(crate) mod words;

pub use readers::DEAD_CLIENT_TIMEOUT;
