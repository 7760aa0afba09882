//! What the brokers see of their readers and stored offsets. It is polled apart from reconciling, which only ever reads the
//! latest result, so a slow broker delays no pod.

mod measure;
mod meter;
mod poll;
mod poller;

pub(crate) use measure::Target;
pub(crate) use meter::Meter;
pub(crate) use poll::Interest;
pub(crate) use poller::Poller;
pub use weir_planner::progress::reading::{Reading, Subscription};
