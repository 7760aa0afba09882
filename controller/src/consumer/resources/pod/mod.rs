//! A consumer's pods.

mod build;
mod read;

pub use build::create;
pub use read::WatchedPod;
