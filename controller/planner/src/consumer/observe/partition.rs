//! One view of each partition, as this consumer reads it.

use jiff::Timestamp;
use weir_shared::{
    consumer::{LossRecord, PartitionState},
    fault::{some_of, word},
};

use super::{
    holds::{Hold, Holds},
    layout::Layout,
    offsets::Offsets,
    readers::Readers,
};
use crate::{
    consumer::{context::Context, input::Pod, slot},
    monitor::{
        target::Reader,
        view::{BEHIND_AFTER, Measure, Pace},
    },
};

/// Whether the partitions should be read now.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Duty {
    #[default]
    Reading,
    Asleep,
    Suspended,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Partition {
    pub(crate) position: u32,
    pub(crate) routing_key: String,
    pub name: String,
    pub(crate) state: PartitionState,
    /// The pod that reads it, or should. Absent along with `readers`.
    pub(crate) pod: Option<String>,
    /// The number of active ones. Absent if the broker cannot tell, or nobody should read.
    pub readers: Option<usize>,
    /// The same, as the monitor must know it.
    pub(crate) reader: Reader,
    /// From the stored offset where that says anything of the program. Otherwise it is what the broker has yet to deliver.
    pub lag: Option<u64>,
    pub stored: Option<u64>,
    /// Absent unless it is measured, and the stored offsets say anything of the program.
    pub measure: Option<Measure>,
    /// It is yet to be measured, or the latest poll failed. Whatever depends on it stays as it is.
    pub(crate) is_unconfirmed: bool,
    /// It answers, and has had no reader for `stuckAfterSeconds`. That takes no stored offset to tell.
    pub(crate) is_unread: bool,
    /// Absent unless it is measured.
    pub is_near_retention: Option<bool>,
    /// Within the last day.
    pub has_lost: bool,
}

impl Partition {
    pub fn oldest_unhandled_at(&self) -> Option<Timestamp> {
        self.measure?.backlog.oldest()
    }

    pub fn is_held(&self) -> bool {
        matches!(self.state, PartitionState::Held | PartitionState::Suspended)
    }

    pub fn is_stuck(&self) -> bool {
        self.measure.is_some_and(|measure| measure.is_stuck())
    }
}

/// What the views are put together from.
pub(super) struct Sources<'s> {
    pub cx: &'s Context<'s, 's>,
    pub readers: &'s Readers<'s>,
    pub offsets: &'s Offsets,
    pub holds: &'s Holds,
    pub losses: &'s [LossRecord],
    pub duty: Duty,
}

impl Sources<'_> {
    pub(super) fn partitions(&self, layout: &Layout) -> Vec<Partition> {
        let Context { topology, assigner, .. } = *self.cx;
        let own_pod = |position| slot::find(&layout.slots, assigner.pod_of(position)?)?.pod;
        let named = topology.positions().zip(topology.partitions()).zip(&topology.routing_keys);
        named.map(|((position, name), key)| self.partition(position, name, key, own_pod(position))).collect()
    }

    fn partition(&self, position: u32, name: String, routing_key: &str, own_pod: Option<&Pod>) -> Partition {
        let Self { cx, offsets, holds, .. } = *self;
        let hold = holds.partitions.get(&position).copied();
        let should_be_read = self.duty == Duty::Reading && hold.is_none();
        let subscribed = if should_be_read { self.readers.on(position, own_pod) } else { None };
        let readers = subscribed.as_ref().map(|subscribed| subscribed.active);

        let latest = cx.measure(position).map(|measure| self.under_spec(*measure, should_be_read));
        let measure = if offsets.tell_of_program { latest } else { None };
        // Under another name, or with a filter, the offsets trail although nothing is wrong.
        let comparable = if offsets.mismatch.is_none() { latest } else { None };
        let is_at_risk = |measure: Measure| {
            let has_start = measure.stored.is_some() && offsets.does_retention_count(cx, holds);
            measure.is_near_retention && (offsets.tell_of_program || has_start)
        };
        Partition {
            position,
            routing_key: routing_key.to_owned(),
            name,
            state: self.state(hold, readers, measure),
            readers,
            reader: match &subscribed {
                Some(subscribed) => subscribed.reader,
                None if should_be_read => Reader::Unknown,
                None => Reader::Held,
            },
            lag: match offsets.tell_of_program {
                true => measure.and_then(|measure| measure.backlog.count()),
                false => subscribed.as_ref().and_then(|subscribed| subscribed.undelivered),
            },
            pod: subscribed.and_then(|subscribed| subscribed.pod),
            stored: latest.and_then(|measure| measure.stored),
            measure,
            is_unconfirmed: cx.consumer.progress.is_some() && cx.figures(position).is_unconfirmed(),
            is_unread: readers == Some(0) && comparable.is_some_and(|measure| measure.is_unread),
            is_near_retention: comparable.map(is_at_risk),
            has_lost: self.losses.iter().any(|record| record.partitions.0.contains(&position)),
        }
    }

    /// The monitor judged by the last plan. An edit or a hold since then ends a verdict at once.
    fn under_spec(&self, measure: Measure, should_be_read: bool) -> Measure {
        let Some(progress) = self.cx.consumer.progress else { return measure };
        let has_lasted = |since, span| self.cx.now().duration_since(since) >= span;
        let pace = match measure.pace {
            _ if !should_be_read || !measure.backlog.exceeds(progress.tolerance) => Pace::Fine,
            Pace::Stuck(since) if has_lasted(since, progress.stuck_after) => measure.pace,
            Pace::Stuck(since) if has_lasted(since, BEHIND_AFTER) => Pace::NotMoving(since),
            Pace::Stuck(_) => Pace::Fine,
            pace => pace,
        };
        Measure { pace, ..measure }
    }

    fn state(&self, hold: Option<Hold>, readers: Option<usize>, measure: Option<Measure>) -> PartitionState {
        match (hold, readers) {
            (Some(Hold::Suspended | Hold::SuspendedKey), _) => return PartitionState::Suspended,
            (Some(_), _) => return PartitionState::Held,
            (None, Some(0)) => return PartitionState::NoReader,
            (None, Some(2..)) => return PartitionState::SeveralReaders,
            (None, _) => {}
        }
        let (Some(measure), Some(progress)) = (measure, self.cx.consumer.progress) else {
            return PartitionState::Unknown;
        };
        match measure.pace {
            Pace::Stuck(_) => PartitionState::Stuck,
            Pace::NotMoving(_) => PartitionState::NotMoving,
            Pace::FallingBehind => PartitionState::FallingBehind,
            Pace::Fine if measure.backlog.is_within(progress.tolerance) => PartitionState::CaughtUp,
            Pace::Fine if measure.backlog.exceeds(progress.tolerance) => PartitionState::Advancing,
            Pace::Fine => PartitionState::Unknown,
        }
    }
}

/// The partitions that `is_listed` picks, as a message lists them. Nothing, if it picks none.
pub(crate) fn names_of(partitions: &[Partition], is_listed: impl Fn(&Partition) -> bool) -> Option<String> {
    let listed = partitions.iter().filter(|partition| is_listed(partition));
    Some(some_of(listed.map(|partition| word(&partition.name)))).filter(|names| !names.is_empty())
}
