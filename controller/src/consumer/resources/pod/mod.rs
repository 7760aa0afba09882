mod build;
mod read;

pub use build::build;
pub use read::WatchedPod;
