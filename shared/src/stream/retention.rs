//! The limits beyond which the broker drops a partition's oldest messages.

use crate::units::Age;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Retention {
    pub max_age: Option<Age>,
    pub max_length_bytes: Option<u64>,
}

impl Retention {
    pub fn is_set(&self) -> bool {
        *self != Self::default()
    }
}
