//! The rules for `delivery`.

mod resources;
mod settings;
mod surroundings;

pub use resources::Resources;
pub use settings::{Delivery, Key, MAX_AHEAD};
pub(super) use surroundings::check;
