//! The rules for `delivery`.

mod dead_letter;
mod resources;
mod settings;
mod surroundings;

pub use dead_letter::{DEAD_LETTER_REFERENCE, DeadLetter};
pub(super) use dead_letter::{check_fit, warn_of_letters_left_behind};
pub use resources::Resources;
pub use settings::{Delivery, Key, MAX_AHEAD};
pub(super) use surroundings::check;
