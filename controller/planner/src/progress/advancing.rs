//! Whether messages are being handled: each partition's state, and the conditions `Advancing` and `BacklogAtRisk`.

use std::collections::{BTreeSet, HashMap};

use weir_shared::{
    condition::{self, ConditionType::Advancing, Verdict, Why},
    consumer::{Consumer, Disorder, LossCause, LossRecord, MissedStart, Standstill},
    reason::Reason,
    stream::Topology,
};

use super::{
    losses, missed,
    partition::{Partition, PartitionState, State},
    standstills,
    words::{self, Oddity},
};
use crate::{
    migrate,
    monitor::view::{BEHIND_AFTER, Figures, Measure, Origin, Pace},
    slots::{hold::Hold, holds::Holds},
    snapshot::Snapshot,
};

/// Whether the partitions should be read now.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Duty {
    #[default]
    Reading,
    Asleep,
    Suspended,
}

#[derive(Clone, Debug, Default)]
pub struct Assessment {
    pub partitions: Vec<Partition>,
    pub duty: Duty,
    /// Some partition has yet to be measured, so what was last reported stands.
    pub is_pending: bool,
    /// Messages are read, and no offset is stored.
    pub stores_nothing: bool,
    /// Why progress cannot be told on every partition, even if another is known to be stuck.
    pub unknown_for: Option<Reason>,
    /// Whether the stored offsets say anything of the program.
    pub(crate) goes_by_offsets: bool,
    /// Whether some partition has yet to be measured, whatever is said of the others.
    pub(crate) is_any_pending: bool,
    pub(crate) advancing: Option<Verdict>,
    pub(crate) risk: Option<Why>,
    // What status remembers.
    pub(crate) has_stored: Option<bool>,
    pub(crate) with_offsets: BTreeSet<u32>,
    pub(crate) standstills: Vec<Standstill>,
    pub(crate) losses: Vec<LossRecord>,
    pub(crate) missed_start: Option<MissedStart>,
    pub(crate) disorder: Option<Disorder>,
}

pub(crate) struct Inputs<'a> {
    pub snapshot: &'a Snapshot,
    pub consumer: &'a Consumer,
    pub topology: &'a Topology,
    /// Empty if the broker cannot tell.
    pub read: &'a [PartitionState],
    pub oddity: Option<Oddity>,
    pub holds: &'a Holds,
    pub duty: Duty,
}

impl Inputs<'_> {
    pub(crate) fn assess(&self) -> Assessment {
        let Snapshot { status: stored, now, .. } = self.snapshot;
        let has_stored = self.snapshot.has_stored(self.consumer);
        let goes_by_offsets = self.consumer.progress.is_some()
            && self.oddity.is_none()
            && (has_stored || self.has_had_nothing_to_store());

        // Under another name, or with a filter, the offsets trail although nothing is lost.
        let measures = self.measures().filter(|_| self.oddity.is_none());
        let found = measures.filter_map(|(position, measure)| Some((position, measure.loss?)));
        let found =
            found.filter(|(_, loss)| loss.cause == LossCause::Recreated || self.does_retention_count());
        let losses = losses::review(&stored.losses, found, *now);
        let mut partitions = self.partitions(goes_by_offsets, &losses);
        let standstills = self.consumer.progress.map(|progress| {
            let can_reset = self.snapshot.stream.name_obstacle.is_none();
            standstills::review(
                &mut partitions,
                &migrate::standstills(stored, self.consumer),
                progress,
                can_reset,
            )
        });

        let has_messages = self.measures().any(|(_, measure)| measure.backlog.exceeds(0));
        let is_read = has_messages && self.read.iter().any(|it| it.active_readers > 0);
        let doubt = self.doubt(&partitions, goes_by_offsets, is_read);
        let unknown_for = doubt.as_ref().map(|why| why.reason);
        let advancing = match (words::stuck(&partitions), doubt) {
            (Some(why), _) => Some(Verdict::no(why)),
            (None, Some(why)) => Some(Verdict::unknown(why)),
            (None, None) if self.consumer.progress.is_none() || self.is_any_pending() => None,
            (None, None) => Some(Verdict::yes(self.moving(&partitions, has_stored))),
        };
        let missed_start = missed::start(self.snapshot, &self.holds.starts.missed);
        let disorder = self.consumer.progress.filter(|_| has_stored).and_then(|progress| {
            missed::order(self.snapshot, self.topology, &self.holds.barriers, progress.tolerance)
        });
        let consumer_name = &self.snapshot.key.name;
        let risks = [
            words::risk(&partitions, &losses),
            missed_start.as_ref().map(|record| missed::start_in_words(record, consumer_name, self.topology)),
            disorder.as_ref().map(|record| Why::new(Reason::OrderNotKept, &record.message)),
        ];
        let joined =
            |worst: Why, next: Why| Why::new(worst.reason, format!("{}; {}", worst.message, next.message));
        Assessment {
            missed_start,
            disorder,
            is_pending: self.consumer.progress.is_some() && advancing.is_none(),
            stores_nothing: is_read && unknown_for == Some(Reason::NoStoredOffset),
            risk: risks.into_iter().flatten().reduce(joined),
            duty: self.duty,
            has_stored: Some(has_stored),
            with_offsets: self.with_offsets(),
            standstills: standstills.unwrap_or_default(),
            is_any_pending: self.is_any_pending(),
            unknown_for,
            goes_by_offsets,
            advancing,
            losses,
            partitions,
        }
    }

    /// A program that has had its pods and stores nothing leaves a default start behind, and may have lost nothing.
    fn does_retention_count(&self) -> bool {
        self.snapshot.has_stored(self.consumer)
            || self.consumer.start_from.is_some()
            || self.holds.started.is_empty()
    }

    fn positions(&self) -> impl Iterator<Item = u32> + use<> {
        (0..).take(self.topology.routing_keys.len())
    }

    /// Nothing, if progress is turned off.
    fn figures(&self, position: u32) -> Option<&Figures> {
        self.consumer.progress.map(|_| self.snapshot.view.figures(position))
    }

    fn measures(&self) -> impl Iterator<Item = (u32, &Measure)> {
        self.positions().filter_map(|position| Some((position, self.figures(position)?.latest()?)))
    }

    fn is_any_pending(&self) -> bool {
        self.positions().any(|position| self.figures(position).is_some_and(Figures::is_pending))
    }

    /// Whether each partition has a start, and has never held a message.
    fn has_had_nothing_to_store(&self) -> bool {
        let is_unused =
            |(_, it): &(u32, &Measure)| it.stored.is_some() && it.origin == Origin::NeverHeldAMessage;
        self.measures().filter(is_unused).count() == self.topology.routing_keys.len()
    }

    fn with_offsets(&self) -> BTreeSet<u32> {
        let remembered = &self.snapshot.status.partitions_with_offsets.0;
        let has_offset = |position: &u32| match self.figures(*position).and_then(Figures::latest) {
            Some(measure) => measure.stored.is_some() && !self.holds.starts.unconfirmed.contains(position),
            None => remembered.contains(position),
        };
        self.positions().filter(has_offset).collect()
    }

    fn partitions(&self, goes_by_offsets: bool, losses: &[LossRecord]) -> Vec<Partition> {
        let read = HashMap::<_, _>::from_iter(self.read.iter().map(|it| (it.name.as_str(), it)));
        let named = self.positions().zip(self.topology.partitions()).zip(&self.topology.routing_keys);
        let partition = |((position, name), routing_key): ((u32, String), &String)| {
            let read = read.get(name.as_str()).filter(|_| self.duty == Duty::Reading);
            let readers = read.map(|it| it.active_readers);
            let figures = self.figures(position);
            let latest = figures.and_then(Figures::latest).map(|measure| self.under_spec(position, *measure));
            let measure = latest.filter(|_| goes_by_offsets);
            let is_at_risk = |it: Measure| {
                it.is_near_retention
                    && (goes_by_offsets || (it.stored.is_some() && self.does_retention_count()))
            };
            Partition {
                routing_key: routing_key.clone(),
                pod: read.and_then(|it| it.pod.clone()),
                state: self.state(position, readers, measure),
                lag: match goes_by_offsets {
                    true => measure.and_then(|it| it.backlog.count()),
                    false => read.and_then(|it| it.lag),
                },
                stored: latest.and_then(|it| it.stored),
                is_unconfirmed: figures.is_some_and(Figures::is_unconfirmed),
                obstacle: figures.filter(|it| self.is_time_to_tell(it)).and_then(Figures::obstacle).cloned(),
                // A restart cannot cure a program that subscribes under another name.
                is_unread: self.oddity.is_none()
                    && readers == Some(0)
                    && latest.is_some_and(|it| it.is_unread),
                is_near_retention: latest.filter(|_| self.oddity.is_none()).map(is_at_risk),
                has_lost: losses.iter().any(|record| record.partitions.0.contains(&position)),
                others_moved: false,
                remedy: None,
                waits_for: None,
                name,
                readers,
                measure,
            }
        };
        named.map(partition).collect()
    }

    /// A failure waits a minute before it takes the place of a verdict. Where status has none, it is told at once.
    fn is_time_to_tell(&self, figures: &Figures) -> bool {
        let reported = condition::find(&self.snapshot.status.conditions, Advancing);
        !figures.is_pending() || reported.is_none_or(|it| it.status == "Unknown")
    }

    /// The monitor judged by the last plan. An edit or a hold since then ends a verdict at once.
    fn under_spec(&self, position: u32, measure: Measure) -> Measure {
        let (Some(progress), now) = (self.consumer.progress, self.snapshot.now) else { return measure };
        let should_read = self.duty == Duty::Reading && !self.holds.partitions.contains_key(&position);
        let pace = match measure.pace {
            _ if !should_read || !measure.backlog.exceeds(progress.tolerance) => Pace::Fine,
            Pace::Stuck(since) if now.duration_since(since) >= progress.stuck_after => measure.pace,
            Pace::Stuck(since) if now.duration_since(since) >= BEHIND_AFTER => Pace::NotMoving(since),
            Pace::Stuck(_) => Pace::Fine,
            pace => pace,
        };
        Measure { pace, ..measure }
    }

    fn state(&self, position: u32, readers: Option<usize>, measure: Option<Measure>) -> State {
        match (self.holds.partitions.get(&position), readers) {
            _ if self.duty == Duty::Suspended => return State::Suspended,
            (Some(Hold::SuspendedKey), _) => return State::Suspended,
            (Some(_), _) => return State::Held,
            (None, Some(0)) => return State::NoReader,
            (None, Some(2..)) => return State::SeveralReaders,
            (None, _) => {}
        }
        let (Some(measure), Some(progress)) = (measure, self.consumer.progress) else {
            return State::Unknown;
        };
        match measure.pace {
            Pace::Stuck(_) => State::Stuck,
            Pace::NotMoving(_) => State::NotMoving,
            Pace::FallingBehind => State::FallingBehind,
            Pace::Fine if measure.backlog.is_within(progress.tolerance) => State::CaughtUp,
            Pace::Fine if measure.backlog.exceeds(progress.tolerance) => State::Advancing,
            Pace::Fine => State::Unknown,
        }
    }

    /// Why the stored offsets do not tell of every partition. Nothing, while it is too early to say.
    fn doubt(&self, partitions: &[Partition], goes_by_offsets: bool, is_read: bool) -> Option<Why> {
        let name = &self.consumer.consumer_name;
        self.consumer.progress?;
        if let Some(why) = words::unmeasured(partitions) {
            return Some(why);
        }
        match &self.oddity {
            _ if self.is_any_pending() => None,
            Some(oddity) => Some(words::odd(oddity, name)),
            None => (!goes_by_offsets).then(|| words::nothing_stored(name, is_read)),
        }
    }

    /// For a consumer whose every partition is measured, and none stuck.
    fn moving(&self, partitions: &[Partition], has_stored: bool) -> Why {
        if let Some(why) = words::slow(partitions) {
            return why;
        }
        let tolerance = self.consumer.progress.map_or(0, |progress| progress.tolerance);
        let is_caught_up = self.measures().all(|(_, measure)| measure.backlog.is_within(tolerance));
        match self.duty {
            _ if !has_stored => Why::new(Reason::CaughtUp, "the stream has never held a message"),
            _ if is_caught_up => Why::new(Reason::CaughtUp, "every partition is caught up"),
            Duty::Suspended => Why::new(Reason::Advancing, "messages wait until the consumer is resumed"),
            Duty::Reading | Duty::Asleep => {
                Why::new(Reason::Advancing, "messages wait, and no partition is stuck")
            }
        }
    }
}
