//! The result of checking a promise.

/// The error is the promise that was broken.
pub(crate) type Checked = Result<(), &'static str>;

pub(crate) fn require(holds: bool, otherwise: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(otherwise) }
}
