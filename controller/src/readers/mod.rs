//! What the brokers see of their readers and stored offsets. It is polled apart from reconciling, which only ever reads the
//! latest result, so a slow broker delays no pod.

mod explain;
mod hurry;
mod measure;
mod meter;
mod poll;
mod poller;
mod seek;
mod start;

pub(crate) use explain::explain;
pub(crate) use measure::Target;
pub(crate) use meter::Meter;
pub(crate) use poll::{Interest, subscribers};
pub(crate) use poller::Poller;
pub(crate) use seek::{chunk, resolve};
