//! The checkpoint, and where each part of it lies in status.

use std::collections::BTreeSet;

use jiff::Timestamp;
use weir_shared::{
    condition::{self, ConditionType::Consuming, Time, stamp},
    consumer::{
        DeadLetterStream, DeadLetters, Disorder, LossRecord, MissedStart, Numbers, ResetRecord, SourceStatus,
        Standstill, SuperStreamConsumerStatus as Status, UpdateProgress,
    },
};

use super::{
    deadline::{Deadline, Timer},
    record::Record,
};
use crate::{
    consumer::input::Snapshot,
    monitor::view::{Figures, Origin, View},
};

#[derive(Clone, Debug, Default)]
pub(crate) struct Checkpoint {
    pub decided: Decided,
    pub seen: Seen,
}

/// What no later pass could work out again. Whenever this differs from the stored one, the plan is made from a fresh
/// read, and status is written before any pod is stopped or started. A new field gets all that by being here.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Decided {
    pub rollout: Option<Record>,
    /// When `progress.restart` began to stop the pods whose successors are not all available yet.
    pub restarting_since: Option<Timestamp>,
    /// The OffsetReset that partitions are held for.
    pub reset: Option<ResetRecord>,
    pub held: BTreeSet<u32>,
    /// The partitions that a growth holds no more.
    pub unblocked: BTreeSet<u32>,
    pub start_at_end: BTreeSet<u32>,
    pub missed_start: Option<MissedStart>,
    pub predecessor: Option<String>,
    pub letter_streams: Vec<DeadLetterStream>,
}

/// What the next pass would see again, if this were lost. It changes with each pod that starts or turns Ready, so it
/// is written along with the report: a thousand pods must not cost a thousand lists and writes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Seen {
    pub deadline: Deadline,
    /// Absent in a status that no pass of this version has measured.
    pub has_stored: Option<bool>,
    /// The partitions that have had a pod.
    pub started: BTreeSet<u32>,
    pub with_offsets: BTreeSet<u32>,
    pub vanished_offsets: BTreeSet<u32>,
    pub standstills: Vec<Standstill>,
    pub losses: Vec<LossRecord>,
    pub disorder: Option<Disorder>,
    pub sources: Vec<SourceStatus>,
    pub letters: Option<DeadLetters>,
    /// How many were written during the rollout.
    pub letters_in_rollout: Option<i64>,
    /// Whether each partition had one active reader. It has no field of its own, as `Consuming` says just that.
    pub were_all_read: bool,
}

impl Checkpoint {
    /// As it is stored, whichever version wrote it.
    pub(crate) fn read(snapshot: &Snapshot) -> Self {
        let status = &snapshot.status;
        let progress = status.update_progress.as_ref();
        let decided = Decided {
            rollout: progress.map(read_record),
            restarting_since: time(&status.restarting_since),
            reset: status.offset_reset.clone(),
            held: status.held_partitions.0.clone(),
            unblocked: status.released_partitions.0.clone(),
            start_at_end: status.start_at_end.0.clone(),
            missed_start: status.missed_start.clone(),
            predecessor: status.predecessor.clone(),
            letter_streams: status.dead_letter_streams.clone(),
        };
        let seen = Seen {
            deadline: progress.map(read_deadline).unwrap_or_default(),
            has_stored: status.has_stored,
            started: status.started_partitions.0.clone(),
            with_offsets: status.partitions_with_offsets.0.clone(),
            vanished_offsets: status.vanished_offsets.0.clone(),
            standstills: status.standstills.clone(),
            losses: status.losses.clone(),
            disorder: status.order_not_kept.clone(),
            sources: status.restart_on.clone(),
            letters: status.dead_letters.clone(),
            letters_in_rollout: progress.and_then(|it| it.dead_letters),
            were_all_read: condition::is_true(&status.conditions, Consuming),
        };
        Self { decided, seen }
    }

    /// A status that holds this, and reports nothing yet.
    pub(crate) fn into_status(self) -> Status {
        let Decided {
            rollout,
            restarting_since,
            reset,
            held,
            unblocked,
            start_at_end,
            missed_start,
            predecessor,
            letter_streams,
        } = self.decided;
        let Seen {
            deadline,
            has_stored,
            started,
            with_offsets,
            vanished_offsets,
            standstills,
            losses,
            disorder,
            sources,
            letters,
            letters_in_rollout,
            were_all_read: _,
        } = self.seen;
        Status {
            update_progress: rollout.map(|record| update_progress(record, deadline, letters_in_rollout)),
            restarting_since: restarting_since.map(stamp),
            offset_reset: reset,
            held_partitions: Numbers(held),
            released_partitions: Numbers(unblocked),
            start_at_end: Numbers(start_at_end),
            missed_start,
            predecessor,
            has_stored,
            started_partitions: Numbers(started),
            partitions_with_offsets: Numbers(with_offsets),
            vanished_offsets: Numbers(vanished_offsets),
            standstills,
            losses,
            order_not_kept: disorder,
            restart_on: sources,
            dead_letters: letters,
            dead_letter_streams: letter_streams,
            ..Status::default()
        }
    }

    /// Whether the program has been seen to store, by an earlier pass or by the latest poll.
    pub(crate) fn has_stored(&self, view: &View) -> bool {
        let mut measures = view.partitions.iter().filter_map(Figures::latest);
        self.seen.has_stored == Some(true) || measures.any(|measure| measure.origin == Origin::Program)
    }
}

fn time(stored: &Option<Time>) -> Option<Timestamp> {
    stored.as_ref().map(|time| time.0)
}

fn read_record(stored: &UpdateProgress) -> Record {
    Record {
        id: stored.release.clone(),
        template: stored.template.clone(),
        started_at: time(&stored.update_started_at),
        ended_at: time(&stored.update_ended_at),
        moved: stored.moved.0.clone(),
        proven_before_hold: stored.proven_before_hold.0.clone(),
        progress_check: stored.progress_check.clone(),
        was_suspended: stored.suspended,
        is_all_at_once: stored.all_at_once,
        canary_available_since: time(&stored.canary_available_since),
        promoted_at: time(&stored.promoted_at),
        rollback: stored.rolled_back.clone(),
    }
}

fn read_deadline(stored: &UpdateProgress) -> Deadline {
    let timer = match (time(&stored.last_progress_at), stored.deadline_used_seconds) {
        (Some(since), _) => Timer::Running { since },
        (None, Some(used_seconds)) => Timer::Paused { used_seconds },
        (None, None) => Timer::Stopped,
    };
    Deadline { most_available: stored.most_available, timer }
}

fn update_progress(
    record: Record,
    Deadline { most_available, timer }: Deadline,
    dead_letters: Option<i64>,
) -> UpdateProgress {
    let (last_progress_at, deadline_used_seconds) = match timer {
        Timer::Stopped => (None, None),
        Timer::Running { since } => (Some(stamp(since)), None),
        Timer::Paused { used_seconds } => (None, Some(used_seconds)),
    };
    UpdateProgress {
        release: record.id,
        template: record.template,
        update_started_at: record.started_at.map(stamp),
        update_ended_at: record.ended_at.map(stamp),
        moved: Numbers(record.moved),
        proven_before_hold: Numbers(record.proven_before_hold),
        progress_check: record.progress_check,
        suspended: record.was_suspended,
        all_at_once: record.is_all_at_once,
        canary_available_since: record.canary_available_since.map(stamp),
        promoted_at: record.promoted_at.map(stamp),
        rolled_back: record.rollback,
        most_available,
        last_progress_at,
        deadline_used_seconds,
        dead_letters,
        currently_updating: Vec::new(),
        turn_holder: None,
    }
}
