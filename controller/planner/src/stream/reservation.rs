//! How long new partitions wait for offsets 0 and 1 to be used up, so that a start can be stored before their first
//! messages.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use weir_shared::{
    condition::Why,
    event::Event,
    fault::{some_of, word},
    reason::Reason,
    stream::Stream,
};

use super::transient::{TransientError, TransientKind};
use crate::driver::after;

/// After this, the partitions are made without, unless the spec insists.
const MAX_WAIT: SignedDuration = SignedDuration::from_secs(30);
/// The last try begins this long before that, so that it can still tell its cause.
const LAST_TRY: SignedDuration = SignedDuration::from_secs(2);

#[derive(Debug)]
pub struct ReserveError {
    /// With the remedy.
    pub cause: String,
    /// Whether no later try can succeed, as on a broker that is too old.
    pub is_final: bool,
}

/// For the partitions that are being made.
#[derive(Default)]
pub(super) struct Reservation {
    last_try: Option<Timestamp>,
}

impl Reservation {
    pub(super) fn last_try(&self) -> Option<Timestamp> {
        self.last_try
    }

    /// How long the try may take, unless that is endless.
    pub(super) fn begin_try(&mut self, stream: &Stream, now: Timestamp) -> Option<Duration> {
        let last_try = *self.last_try.get_or_insert(after(now, MAX_WAIT - LAST_TRY));
        let until_last_try = last_try.duration_since(now).clamp(SignedDuration::ZERO, MAX_WAIT);
        (!is_required(stream)).then(|| (until_last_try + LAST_TRY).unsigned_abs())
    }

    /// The event says that the partitions are bound without. The error is why they may not be yet.
    pub(super) fn give_up(
        &self,
        stream: &Stream,
        partitions: &[String],
        error: &ReserveError,
        now: Timestamp,
    ) -> Result<Event, TransientError> {
        let ReserveError { cause, is_final } = error;
        let was_last_try = self.last_try.is_some_and(|moment| moment <= now);
        if !is_required(stream) && (was_last_try || *is_final) {
            let message = format!(
                "offsets 0 and 1 of {} are not reserved, so no start can be stored there once a message has come: {cause}",
                some_of(partitions.iter().map(|name| word(name)))
            );
            return Ok(Event::warning(Reason::OffsetsNotReserved, message));
        }
        let until =
            if is_required(stream) { "or reserveFirstOffsets is removed" } else { "for 30 s at most" };
        let message =
            format!("no new partition is bound until its first offsets are reserved, {until}: {cause}");
        Err(TransientError {
            kind: TransientKind::Lasting,
            why: Why::new(Reason::StreamPortUnreachable, message),
        })
    }
}

fn is_required(stream: &Stream) -> bool {
    stream.reserve_first_offsets == Some(true)
}
