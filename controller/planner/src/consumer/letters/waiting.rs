//! The letters that wait, and those that were written during a release.

use std::sync::Arc;

use jiff::SignedDuration;
use weir_shared::{
    condition::stamp,
    consumer::{DeadLetters, LossCause, Progress, Restart, SuperStreamConsumerStatus},
};

use super::destination::{Destinations, subject};
use crate::{
    consumer::{
        checkpoint::{Checkpoint, Record},
        input::Snapshot,
    },
    driver::Clock,
    monitor::{
        target::{Period, Reader, Target, Watch},
        view::{Backlog, Figures, Measure, end_of_loss},
    },
};

/// Each letter is a chunk of its own, and each chunk costs a peek.
const MAX_COUNTED: u16 = 1000;

#[derive(Default)]
pub(crate) struct Waiting {
    pub report: Option<DeadLetters>,
    /// Why they cannot be counted.
    pub obstacle: Option<String>,
}

impl Waiting {
    pub(crate) fn review(
        snapshot: &Snapshot,
        destinations: &Destinations,
        stored: Option<&DeadLetters>,
        clock: &Clock,
    ) -> Self {
        let name = snapshot.spec.as_ref().ok().and_then(|consumer| consumer.dead_letter_stream());
        let Some(partition) = name.and_then(|name| destinations.partition_of(name)) else {
            return Self::default();
        };
        let unseen = DeadLetters { partition: partition.to_owned(), ..DeadLetters::default() };
        let stored = stored.filter(|stored| stored.partition == partition).unwrap_or(&unseen);
        let figures = snapshot.letters.view.figures(0);
        let mut report = match figures {
            Figures::Confirmed(measure) => renewed(stored, measure, clock),
            Figures::Unconfirmed { .. } if destinations.trouble.is_none() => stored.clone(),
            _ => DeadLetters { count: None, ..stored.clone() },
        };
        report.lost_until.take_if(|until| !clock.is_before(until.0));
        Self { report: Some(report), obstacle: figures.obstacle().map(ToString::to_string) }
    }

    /// How many were written during the rollout of `record`. Retention may have dropped some since they were counted.
    pub(crate) fn in_release(snapshot: &Snapshot, stored: &Checkpoint, record: &Record) -> Option<i64> {
        let is_same = stored
            .decided
            .rollout
            .as_ref()
            .is_some_and(|it| (&it.id, it.started_at) == (&record.id, record.started_at));
        let counted = snapshot.letters.view.written.filter(|(since, _)| Some(*since) == record.started_at);
        let counted = counted.and_then(|(_, count)| i64::try_from(count).ok());
        counted.max(stored.seen.letters_in_rollout.filter(|_| is_same)).filter(|count| *count > 0)
    }
}

fn renewed(stored: &DeadLetters, measure: &Measure, clock: &Clock) -> DeadLetters {
    let first =
        if let Backlog::Waiting { first, .. } = measure.backlog { i64::try_from(first).ok() } else { None };
    // This also tells of what was lost while no controller ran.
    let place = measure.stored.and_then(|offset| i64::try_from(offset).ok());
    let has_vanished = place < stored.oldest_offset
        && stored.oldest_offset.is_some_and(|it| first.is_none_or(|first| first > it));
    let had_letters = |at| stored.oldest_at.as_ref().is_some_and(|oldest| oldest.0 <= at);
    let seen_at = measure.loss.filter(|loss| loss.cause == LossCause::Retention || had_letters(loss.at));
    let lost_at = has_vanished.then(|| clock.now()).or(seen_at.map(|loss| loss.at));

    let count = measure.backlog.count().and_then(|count| i64::try_from(count).ok());
    // Past the limit it is rough anyway, and letters that keep coming should not cost a write at each poll.
    let is_alike = |old: &i64| {
        count.is_some_and(|new| new.min(*old) > MAX_COUNTED.into() && (new - old).abs() < old / 10)
    };
    DeadLetters {
        partition: stored.partition.clone(),
        count: stored.count.filter(is_alike).or(count),
        oldest_at: measure.backlog.oldest().map(stamp),
        oldest_offset: first,
        near_retention: measure.is_near_retention,
        lost_until: lost_at.map(|at| stamp(end_of_loss(at))).max(stored.lost_until.clone()),
    }
}

/// What the monitor of letters is to follow for the consumer, once a plan has given it this status.
pub fn target(snapshot: &Snapshot, status: &SuperStreamConsumerStatus) -> Option<Target> {
    let subject = subject(snapshot).filter(|_| !snapshot.is_terminating)?;
    let watch = Watch {
        // Nobody is expected to read them, so they are never stuck.
        readers: vec![Reader::Held],
        retention: snapshot.letters.streams.get(&subject.stream.name)?.retention,
        has_stored: true,
        max_chunks_counted: MAX_COUNTED,
        ..Watch::new(Progress {
            stuck_after: SignedDuration::from_hours(24),
            tolerance: 0,
            restart: Restart::Never,
        })
    };
    let release = status.update_progress.as_ref().and_then(|it| {
        Some(Period {
            from: it.update_started_at.as_ref()?.0,
            until: it.update_ended_at.as_ref().map(|it| it.0),
        })
    });
    Some(Target { counted_period: release, ..Target::new(Arc::new(subject), Some(watch)) })
}
