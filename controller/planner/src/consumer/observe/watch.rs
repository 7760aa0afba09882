//! What the monitor must know to judge the stored offsets until the next plan.

use super::Observed;
use crate::{consumer::context::Context, monitor::target::Watch};

/// Nothing, if no offsets are to be read.
pub(crate) fn of(cx: &Context, observed: &Observed) -> Option<Watch> {
    let Observed { holds, history, .. } = observed;
    let missed_starts = history.missed_start.as_ref().and_then(|missed| {
        let since = missed.since.as_ref()?.0;
        Some((missed.partitions.0.clone(), since))
    });
    Some(Watch {
        retention: cx.snapshot.stream.retention,
        readers: observed.partitions.iter().map(|partition| partition.reader).collect(),
        active_readers: observed.proof.active_readers.clone(),
        has_stored: observed.offsets.was_seen_to_store,
        has_delivery: cx.consumer.has_delivery(),
        has_dead_letters: !cx.letters.records.is_empty(),
        had_offsets: history.with_offsets.clone(),
        standstills: history.standstills.for_monitor(),
        under_reset: holds.under_reset(),
        starts: holds.starts.requests.clone(),
        answered_starts: holds.starts.answered.clone(),
        missed_starts,
        ..Watch::new(cx.consumer.progress?)
    })
}
