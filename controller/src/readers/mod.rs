//! What the brokers see of their readers. It is polled apart from reconciling, which only ever reads the
//! latest result, so a slow broker delays no pod.

mod poll;
mod poller;

pub(crate) use poll::Interest;
pub(crate) use poller::Poller;
pub use weir_planner::progress::reading::{Reading, Subscription};
