//! The condition `BacklogAtRisk`.

use weir_shared::{
    condition::Why,
    consumer::{LossCause, LossRecord, MissedStart},
    reason::Reason,
};

use super::stages::Stages;
use crate::consumer::{
    context::Context,
    observe::{
        Observed,
        partition::{Partition, names_of},
    },
};

/// The reason is that of the worst risk, and the message tells of all.
pub(super) fn why(stages: &Stages) -> Option<Why> {
    let Observed { partitions, history, .. } = stages.observed;
    let mut by_retention = [by_retention(partitions, &history.losses), of_letters(stages)];
    by_retention.sort_by_key(|risk| risk.as_ref().is_none_or(|why| why.reason != Reason::MessagesLost));
    let others = [
        history.missed_start.as_ref().map(|record| missed_start(stages.cx, record)),
        history.disorder.as_ref().map(|record| Why::new(Reason::OrderNotKept, &record.message)),
    ];
    let joined =
        |worst: Why, next: Why| Why::new(worst.reason, format!("{}; {}", worst.message, next.message));
    by_retention.into_iter().chain(others).flatten().reduce(joined)
}

fn by_retention(partitions: &[Partition], losses: &[LossRecord]) -> Option<Why> {
    let lost_by = |cause: LossCause| {
        let records = || losses.iter().filter(move |record| record.cause == cause);
        names_of(partitions, |partition| {
            records().any(|record| record.partitions.0.contains(&partition.position))
        })
    };
    let recreated = lost_by(LossCause::Recreated).map(|names| {
        format!(
            "the broker has lost what {names} held, as when a partition is deleted and made anew: any message that \
             was not handled is gone"
        )
    });
    let dropped = lost_by(LossCause::Retention)
        .map(|names| format!("retention has dropped messages of {names} that were not handled"));
    let told = Vec::from_iter(recreated.into_iter().chain(dropped));
    if !told.is_empty() {
        return Some(Why::new(Reason::MessagesLost, told.join("; ")));
    }
    let names = names_of(partitions, |partition| partition.is_near_retention == Some(true))?;
    let message = format!(
        "the oldest unhandled message of {names} has used up 75% of what retention keeps: catch up, or raise retention"
    );
    Some(Why::new(Reason::NearRetention, message))
}

fn of_letters(Stages { cx, letters, .. }: &Stages) -> Option<Why> {
    let (report, stream) = (letters.report.as_ref()?, cx.consumer.dead_letter_stream()?);
    if report.lost_until.is_some() {
        let message = format!(
            "dead letters were lost from SuperStream {stream} while they waited, by its retention or with its partition"
        );
        return Some(Why::new(Reason::MessagesLost, message));
    }
    let message = format!(
        "the oldest dead letter has used up 75% of what SuperStream {stream} keeps: run `kubectl weir redrive {}`, or \
         raise its retention",
        cx.name()
    );
    report.near_retention.then(|| Why::new(Reason::NearRetention, message))
}

fn missed_start(cx: &Context, record: &MissedStart) -> Why {
    let consumer = cx.name();
    let reset = |target| format!("`kubectl weir reset-offsets {consumer} --key KEY {target}`");
    let from_third = format!("{} recovers all but the messages at 0 and 1", reset("--to-offset=2"));
    let remedy = match record.too_late {
        true => from_third,
        false => format!("{} recovers them, or if that is refused, {from_third}", reset("--to-first")),
    };
    let message = format!(
        "pods started on {} with no start stored, so a program that starts at `next` has skipped the messages before: {}. \
         For each of their keys, {remedy}",
        cx.partition_names(&record.partitions.0),
        record.cause
    );
    Why::new(Reason::StartNotStored, message)
}
