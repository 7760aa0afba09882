//! A consumer's pods.

mod build;
mod calls;
mod read;

pub use calls::{adopt, create, dry_run, labels_as_admitted, mark};
pub use read::WatchedPod;
