//! What a release of Weir leaves in a cluster and on a broker, as data that later versions must take over.

mod partition_log;
mod recording;
pub mod story;

pub use partition_log::stored_offsets;
pub use recording::Recording;
