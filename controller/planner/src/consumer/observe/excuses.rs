//! `waitForProgress` when it is left unset: a partition that stood still on the last good spec is not held against a
//! new pod.

use std::collections::BTreeSet;

use jiff::SignedDuration;
use weir_shared::consumer::ProgressCheck;

use crate::{
    consumer::{checkpoint::Record, context::Context, input::Pod, slot::Slot},
    driver::after,
    monitor::view::BEHIND_AFTER,
};

/// The record's check, brought up to date for as long as only the last good spec can be to blame for a standstill.
pub(super) fn review(cx: &Context, record: &Record, slots: &[Slot<()>]) -> Option<ProgressCheck> {
    let mut check = record.progress_check.clone()?;
    let (Some(progress), true) = (cx.consumer.progress, record.is_open()) else { return Some(check) };
    let excused = &mut check.excused_partitions.0;
    for position in read_only_by_last_good(cx, slots, progress.stuck_after) {
        let Some(measure) = cx.figures(position).confirmed() else { continue };
        match measure.pace.still_since() {
            // A pod of this rollout may have been handed the partition, and have gone.
            Some(since)
                if cx.assigner.hands_over() && record.started_at.is_none_or(|start| start <= since) => {}
            Some(_) => _ = excused.insert(position),
            None => _ = excused.remove(&position),
        }
    }
    Some(check)
}

fn read_only_by_last_good(cx: &Context, slots: &[Slot<()>], stuck_after: SignedDuration) -> BTreeSet<u32> {
    // A younger pod may have inherited the standstill from a bad rollout.
    let is_old_enough = |pod: &Pod| !cx.clock.is_before(after(pod.created_at, BEHIND_AFTER.min(stuck_after)));
    let (to_blame, others): (Vec<_>, Vec<_>) =
        slots.iter().partition(|slot| runs_last_good(slot) && slot.pod.is_some_and(is_old_enough));
    // Where partitions are handed over, a pod outside the slots may have had any of them.
    if cx.assigner.hands_over() && cx.pods().own().count() != slots.len() {
        return BTreeSet::new();
    }
    let read_by = |slots: Vec<&Slot<()>>| cx.assigner.partitions_of_all(slots.iter().map(|slot| slot.number));
    &read_by(to_blame) - &read_by(others)
}

/// Where there is none, whatever ran before the rollout stands in for it.
fn runs_last_good(slot: &Slot<()>) -> bool {
    match &slot.last_good {
        Some(last_good) => slot.runs(last_good),
        None if slot.wants_last_good => slot.runs(&slot.wanted) && slot.is_outdated(),
        None => slot.is_outdated() && !slot.runs(&slot.wanted),
    }
}
