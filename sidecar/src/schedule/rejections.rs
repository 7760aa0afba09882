//! Whether the handler may set another message aside. A release that rejects everything must not empty the stream.

use crate::outcome::Failure;

pub(super) struct Rejections {
    /// Absent without `deadLetter`.
    max_in_a_row: Option<u32>,
    in_a_row: u32,
}

impl Rejections {
    pub(super) fn new(max_in_a_row: Option<u32>) -> Self {
        Self { max_in_a_row, in_a_row: 0 }
    }

    pub(super) fn have_a_place(&self) -> bool {
        self.max_in_a_row.is_some()
    }

    /// Counts one more, or tells why it is a failed attempt instead.
    pub(super) fn admit(&mut self) -> Result<(), Failure> {
        let most = self.max_in_a_row.ok_or(Failure::NoDeadLetter)?;
        if self.in_a_row >= most {
            return Err(Failure::TooManyLetters(most));
        }
        self.in_a_row += 1;
        Ok(())
    }

    pub(super) fn clear(&mut self) {
        self.in_a_row = 0;
    }
}
