//! A consumer's pods.

mod build;
mod calls;
mod dropped;
mod exits;
mod read;

pub(crate) use calls::{adopt, create, dry_run, labels_as_admitted};
pub(crate) use read::WatchedPod;
