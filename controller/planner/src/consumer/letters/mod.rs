//! Dead letters: where a consumer's pods write them, and what is known of those that wait.

mod destination;
mod waiting;

pub(crate) use destination::Destinations;
pub use destination::{partition_for, subject};
pub(crate) use waiting::Waiting;
pub use waiting::target;
