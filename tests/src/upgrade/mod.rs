//! What a release of Weir leaves in a cluster and on a broker, as data that later versions must take over.

mod recording;
pub mod story;

pub use recording::Recording;
