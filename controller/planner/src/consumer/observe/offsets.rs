//! How much the stored offsets say of the program.

use super::{
    holds::Holds,
    readers::{Readers, SubscriptionMismatch},
};
use crate::{
    consumer::context::Context,
    monitor::view::{Measure, Origin},
};

pub(crate) struct Offsets {
    pub has_stored: bool,
    /// Only this is remembered, so that a release to `delivery` that is rolled back leaves no false trust behind.
    pub was_seen_to_store: bool,
    pub mismatch: Option<SubscriptionMismatch>,
    /// Whether lag and pace can be taken from them.
    pub tell_of_program: bool,
    /// Whether some partition has yet to be measured.
    pub is_any_pending: bool,
}

impl Offsets {
    pub(crate) fn review(cx: &Context, readers: &Readers) -> Self {
        let has_stored = cx.has_stored();
        let mismatch = readers.mismatch(&cx.consumer.consumer_name);
        let is_measured = cx.consumer.progress.is_some();
        let tell_of_program =
            is_measured && mismatch.is_none() && (has_stored || has_had_nothing_to_store(cx));
        let is_any_pending =
            is_measured && cx.topology.positions().any(|position| cx.figures(position).is_pending());
        let was_seen_to_store = cx.checkpoint.has_stored(&cx.snapshot.view);
        Self { has_stored, was_seen_to_store, mismatch, tell_of_program, is_any_pending }
    }

    /// A program that has had its pods and stores nothing leaves a default start behind, and may have lost nothing.
    pub(super) fn does_retention_count(&self, cx: &Context, holds: &Holds) -> bool {
        self.has_stored || cx.consumer.start_from.is_some() || holds.started.is_empty()
    }
}

/// Whether each partition has a start, and has never held a message.
fn has_had_nothing_to_store(cx: &Context) -> bool {
    let is_unused =
        |measure: &Measure| measure.stored.is_some() && measure.origin == Origin::NeverHeldAMessage;
    cx.topology.positions().all(|position| cx.measure(position).is_some_and(is_unused))
}
