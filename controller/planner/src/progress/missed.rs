//! Remembers where a default could not keep its guarantee, for as long as that matters.

use std::collections::{BTreeMap, BTreeSet};

use jiff::SignedDuration;
use weir_shared::{
    condition::{Why, exact_stamp, stamp},
    consumer::{Disorder, MissedStart},
    fault::shorten,
    reason::Reason,
    stream::Topology,
};

use crate::{
    monitor::view::{Figures, StartOutcome},
    requeue::after,
    slots::{barrier::Barriers, hold::names},
    snapshot::Snapshot,
};

const MISSED_START_LASTS: SignedDuration = SignedDuration::from_hours(24);
const MAX_CAUSE_CHARS: usize = 500;
pub(crate) const TOO_LATE: &str =
    "a message lies at offset 0 or 1, so no offset that clients resume from lies before it";

/// `missed` has the partitions whose pods go on without a start in this pass.
pub(super) fn start(snapshot: &Snapshot, missed: &BTreeMap<u32, StartOutcome>) -> Option<MissedStart> {
    let (now, view) = (snapshot.now, &snapshot.view);
    let lasts = |record: &&MissedStart| record.until.as_ref().is_some_and(|until| now < until.0);
    let mut record = snapshot.status.missed_start.as_ref().filter(lasts).cloned().unwrap_or_default();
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
    (!record.partitions.is_empty()).then_some(record)
}

pub(super) fn start_in_words(record: &MissedStart, consumer: &str, topology: &Topology) -> Why {
    let reset = |target| format!("`kubectl weir reset-offsets {consumer} --key KEY {target}`");
    let from_third = format!("{} recovers all but the messages at 0 and 1", reset("--to-offset=2"));
    let remedy = match record.too_late {
        true => from_third,
        false => format!("{} recovers them, or if that is refused, {from_third}", reset("--to-first")),
    };
    let message = format!(
        "pods started on {} with no start stored, so a program that starts at `next` has skipped the messages before: {}. \
         For each of their keys, {remedy}",
        names(topology, &record.partitions.0),
        record.cause
    );
    Why::new(Reason::StartNotStored, message)
}

/// Under `growth: Auto`. It lasts while a message may wait that is older than the moment a partition was let go.
pub(super) fn order(
    snapshot: &Snapshot,
    topology: &Topology,
    barriers: &Barriers,
    tolerance: u64,
) -> Option<Disorder> {
    let is_auto =
        |position: u32| !snapshot.stream.barriers.iter().any(|it| it.children().contains(&position));
    let let_go = barriers.passed.iter().filter(|(position, _)| is_auto(**position));
    let let_go =
        BTreeMap::from_iter(let_go.filter_map(|(position, passage)| Some((*position, passage.disorder()?))));
    let record = match let_go.values().next() {
        None => snapshot.status.order_not_kept.clone()?,
        Some(cause) => {
            let names = names(topology, &BTreeSet::from_iter(let_go.keys().copied()));
            let message =
                format!("the keys that have moved to {names} may be handled out of order, as {cause}");
            Disorder { message, since: Some(stamp(snapshot.now)) }
        }
    };
    let since = record.since.as_ref()?.0;
    let may_have_older = |position| match snapshot.view.figures(position) {
        Figures::Confirmed(measure) => {
            measure.backlog.exceeds(tolerance) && measure.backlog.oldest() <= Some(since)
        }
        Figures::Unconfirmed { .. } | Figures::Unknown(_) => true,
    };
    (0..).take(topology.routing_keys.len()).any(may_have_older).then_some(record)
}
