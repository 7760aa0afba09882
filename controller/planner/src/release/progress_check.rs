//! `waitForProgress` when it is left unset: a new pod must do as well as the last good spec did, and no better.

use weir_shared::{
    condition::{self, ConditionType::Consuming},
    consumer::{Assignment, Consumer, ProgressCheck, WaitForProgress},
};

use super::record::Record;
use crate::{
    monitor::view::BEHIND_AFTER,
    objects::Pod,
    requeue::{Requeue, after},
    slots::slot::Slot,
    snapshot::Snapshot,
};

/// For a release that begins now.
pub(crate) fn begin(snapshot: &Snapshot, consumer: &Consumer) -> Option<ProgressCheck> {
    let WaitForProgress::OnceStored { may_wait_for_reader } = consumer.strategy.wait_for_progress else {
        return None;
    };
    if !snapshot.has_stored(consumer) {
        return None;
    }
    // The pods of a release that has not ended say nothing of the last good spec.
    let unended = snapshot.status.update_progress.as_ref().filter(|stored| stored.update_ended_at.is_none());
    let mut check = unended.and_then(|stored| stored.progress_check.clone()).unwrap_or_default();
    check.needs_reader |= condition::is_true(&snapshot.status.conditions, Consuming);
    check.needs_reader &= may_wait_for_reader;
    Some(check)
}

/// Notes whether each partition stands still, for as long as only the last good spec can be to blame.
pub(crate) fn note_standstills(
    record: &mut Record,
    slots: &[Slot],
    snapshot: &Snapshot,
    consumer: &Consumer,
) -> Requeue {
    let (began_at, view) = (record.started_at(), &snapshot.view);
    let (Some(check), Some(progress)) = (record.open_progress_check(), consumer.progress) else {
        return Requeue::Never;
    };
    // A younger pod may have inherited the standstill from a bad release.
    let to_blame_from = |pod: &Pod| after(pod.created_at, BEHIND_AFTER.min(progress.stuck_after));
    let is_to_blame =
        |slot: &Slot| runs_last_good(slot) && slot.pod.is_some_and(|pod| to_blame_from(pod) <= snapshot.now);
    let is_balanced = consumer.assignment != Assignment::PerPartition;
    let positions: Vec<u32> = if !is_balanced {
        slots.iter().filter(|slot| is_to_blame(slot)).map(|slot| slot.number).collect()
    } else if !slots.is_empty()
        && slots.iter().all(is_to_blame)
        && snapshot.pods().own().count() == slots.len()
    {
        (0..).take(view.partitions.len()).collect()
    } else {
        Vec::new()
    };
    for position in positions {
        match view.figures(position).confirmed().map(|measure| measure.pace.still_since()) {
            // A pod of this release may have read the partition, and have gone.
            Some(Some(since)) if is_balanced && Some(since) >= began_at => {}
            Some(Some(_)) => _ = check.excused_partitions.0.insert(position),
            Some(None) => _ = check.excused_partitions.0.remove(&position),
            None => {}
        }
    }
    let pods = slots.iter().filter(|slot| runs_last_good(slot)).filter_map(|slot| slot.pod);
    Requeue::earliest(pods.map(|pod| Requeue::if_ahead(to_blame_from(pod), snapshot.now)))
}

/// Where there is none, whatever ran before the release stands in for it.
fn runs_last_good(slot: &Slot) -> bool {
    match &slot.last_good {
        Some(last_good) => slot.runs(last_good),
        None if slot.wants_last_good => slot.runs(&slot.wanted) && slot.is_outdated(),
        None => slot.is_outdated() && !slot.runs(&slot.wanted),
    }
}
