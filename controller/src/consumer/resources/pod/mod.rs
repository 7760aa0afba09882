//! A consumer's pods.

mod build;
mod calls;
mod dropped;
mod exits;
mod read;
mod sidecar;

pub(crate) use calls::{adopt, create, dry_run, known_fields_as_built, labels_as_admitted};
pub(crate) use read::WatchedPod;
