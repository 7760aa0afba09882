//! Remembers where a default could not keep its guarantee, for as long as that matters.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use weir_shared::{
    condition::{exact_stamp, stamp},
    consumer::{Disorder, MissedStart},
    fault::shorten,
};

use super::holds::barrier::Barriers;
use crate::{
    consumer::context::Context,
    driver::after,
    monitor::view::{Figures, StartOutcome},
};

const MISSED_START_LASTS: SignedDuration = SignedDuration::from_hours(24);
const MAX_CAUSE_CHARS: usize = 500;
pub(crate) const TOO_LATE: &str =
    "a message lies at offset 0 or 1, so no offset that clients resume from lies before it";

/// `missed` has the partitions whose pods go on without a start in this pass.
pub(super) fn start(cx: &Context, missed: &BTreeMap<u32, StartOutcome>) -> Option<MissedStart> {
    let (now, view) = (cx.now(), &cx.snapshot.view);
    let lasts = |record: &&MissedStart| record.until.as_ref().is_some_and(|until| now < until.0);
    let mut record = cx.checkpoint.decided.missed_start.as_ref().filter(lasts).cloned().unwrap_or_default();
    for (position, outcome) in missed {
        let has_offset = view.figures(*position).confirmed().is_some_and(|measure| measure.stored.is_some());
        if has_offset || !record.partitions.0.insert(*position) {
            continue;
        }
        record.too_late = *outcome == StartOutcome::TooLate;
        record.cause = match outcome {
            StartOutcome::Refused(cause) | StartOutcome::Overdue(cause) => shorten(cause, MAX_CAUSE_CHARS),
            StartOutcome::AlreadyRead => "a pod was reading already".to_owned(),
            _ => TOO_LATE.to_owned(),
        };
        record.since.get_or_insert(exact_stamp(now));
        record.until = Some(stamp(after(now, MISSED_START_LASTS)));
    }
    record
        .partitions
        .0
        .retain(|position| missed.contains_key(position) || !view.begun_at_first.contains(position));
    if record.partitions.is_empty() {
        return None;
    }
    cx.clock.wake_at(record.until.as_ref()?.0);
    Some(record)
}

/// Under `growth: Auto`. It lasts while a message may wait that is older than the moment a partition was let go.
pub(super) fn order(cx: &Context, barriers: &Barriers) -> Option<Disorder> {
    let tolerance = cx.consumer.progress?.tolerance;
    if !cx.has_stored() {
        return None;
    }
    let is_auto =
        |position: u32| !cx.snapshot.stream.barriers.iter().any(|it| it.children().contains(&position));
    let let_go = barriers.passed.iter().filter(|(position, _)| is_auto(**position));
    let let_go =
        BTreeMap::from_iter(let_go.filter_map(|(position, passage)| Some((*position, passage.disorder()?))));
    let record = match let_go.values().next() {
        None => cx.checkpoint.seen.disorder.clone()?,
        Some(cause) => {
            let names = cx.partition_names(let_go.keys());
            let message =
                format!("the keys that have moved to {names} may be handled out of order, as {cause}");
            Disorder { message, since: Some(stamp(cx.now())) }
        }
    };
    let since = record.since.as_ref()?.0;
    let may_have_older = |position| match cx.figures(position) {
        Figures::Confirmed(measure) => {
            measure.backlog.exceeds(tolerance) && measure.backlog.oldest() <= Some(since)
        }
        Figures::Unconfirmed { .. } | Figures::Unknown(_) => true,
    };
    cx.topology.positions().any(may_have_older).then_some(record)
}
