//! Whether a tighter limit of retention could drop messages that a consumer has yet to handle.

use jiff::Timestamp;
use weir_shared::{reason::Reason, units::Age};

use super::{
    assignment::coverage::read_by,
    checkpoint::{self, Checkpoint},
    input::Snapshot,
    letters,
};
use crate::monitor::view::{Backlog, Figures, Measure, is_near_age};

/// What one consumer needs its stream to keep.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Need {
    /// It has yet to be measured since the limit was asked for.
    Unmeasured,
    Unknown,
    Known {
        /// When its oldest unhandled message was written.
        oldest: Option<Timestamp>,
        /// It is behind, or has unhandled messages and no pod for them. The broker does not show how many bytes they take.
        has_backlog: bool,
    },
}

impl Need {
    /// Nothing, for a consumer whose offsets do not tell. `is_current` says whether each figure is newer than the limit.
    pub fn of(snapshot: &Snapshot, is_current: bool) -> Option<Self> {
        let consumer = snapshot.spec.as_ref().ok().filter(|_| !snapshot.is_terminating)?;
        let tolerance = consumer.progress?.tolerance;
        let topology = match &snapshot.topology {
            Ok(topology) => topology,
            Err(why) => return (why.reason == Reason::SuperStreamNotReady).then_some(Self::Unmeasured),
        };
        let checkpoint = checkpoint::read_migrated(snapshot, consumer, topology);
        let has_stored = consumer.has_delivery() || checkpoint.has_stored(&snapshot.view);
        if topology.positions().any(|position| matches!(snapshot.view.figures(position), Figures::Unknown(_)))
        {
            return has_stored.then_some(Self::Unknown);
        }
        let backlog = |position| Some((position, snapshot.view.figures(position).confirmed()?.backlog));
        let Some(backlogs) =
            topology.positions().map(backlog).collect::<Option<Vec<_>>>().filter(|_| is_current)
        else {
            return Some(Self::Unmeasured);
        };
        // Until it has had a pod, every message after its start is unhandled for certain.
        let has_had_pod = !checkpoint.seen.started.is_empty() || snapshot.pods().own().next().is_some();
        if has_had_pod && !has_stored {
            return None;
        }
        let read = read_by(snapshot.pods().live(), topology);
        let waiting = || backlogs.iter().filter(|(_, backlog)| backlog.exceeds(tolerance));
        let is_backlog = |(position, backlog): &(u32, Backlog)| {
            backlog.is_behind(tolerance, snapshot.now) || snapshot.is_suspended || !read.contains(position)
        };
        Some(Self::Known {
            oldest: waiting().filter_map(|(_, backlog)| backlog.oldest()).min(),
            has_backlog: waiting().any(is_backlog),
        })
    }

    /// What it needs of the SuperStream that takes its dead letters.
    pub fn of_letters(snapshot: &Snapshot, is_current: bool) -> Option<Self> {
        if letters::subject(snapshot).is_none() {
            let had_letters =
                Checkpoint::read(snapshot).seen.letters.is_some_and(|it| it.oldest_offset.is_some());
            return (had_letters && !snapshot.is_terminating).then_some(Self::Unknown);
        }
        Some(match snapshot.letters.view.figures(0) {
            _ if snapshot.is_terminating => return None,
            Figures::Unknown(_) => Self::Unknown,
            Figures::Confirmed(Measure { backlog, .. }) if is_current => {
                Self::Known { oldest: backlog.oldest(), has_backlog: backlog.exceeds(0) }
            }
            _ => Self::Unmeasured,
        })
    }

    pub(crate) fn is_threatened_by_age(self, max_age: Age, now: Timestamp) -> bool {
        match self {
            Self::Unmeasured | Self::Unknown => true,
            Self::Known { oldest, .. } => oldest.is_some_and(|oldest| is_near_age(oldest, max_age, now)),
        }
    }

    pub(crate) fn is_threatened_by_size(self) -> bool {
        !matches!(self, Self::Known { has_backlog: false, .. })
    }
}
