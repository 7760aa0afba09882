//! The last spec that rolled out whole, and the one before it. Each is kept in a ControllerRevision.

use std::sync::Arc;

use super::Rollout;
use crate::consumer::{
    context::Context, desired::Desired, input::Revision, observe::layout::Layout, writes::LastGood,
};

pub(crate) struct RevisionWrites<'a> {
    /// The names of those to delete.
    pub stale: Vec<&'a str>,
    pub to_save: Option<LastGood<'a>>,
}

/// Saves the desired spec once every slot has proved it and no canary awaits its promotion.
pub(crate) fn plan<'a>(
    cx: &Context<'a, '_>,
    desired: &Desired<'a>,
    layout: &Layout,
    rollout: &Rollout,
) -> RevisionWrites<'a> {
    let revisions = &cx.snapshot.revisions;
    let is_proven = !layout.slots.is_empty() && layout.is_all_proven() && !layout.awaits_held();
    let is_new = cx.snapshot.last_good() != Some(desired.template);
    let to_save = if is_proven && is_new && rollout.gate.canary.is_none() {
        Some(LastGood { template: desired.template, serial: next_serial(revisions), is_copy: false })
    } else {
        // Not every revision can be patched, so an ownerless one is adopted by a copy too.
        copy_if(revisions, |last| {
            Some(last.serial) != cx.memory.saved_serial && (last.owner_uid.is_empty() || !last.is_patchable)
        })
    };
    RevisionWrites { stale: superseded(revisions, to_save.as_ref()), to_save }
}

/// The names of all revisions but the newest.
pub(crate) fn earlier(revisions: &[Arc<Revision>]) -> Vec<&str> {
    revisions.iter().rev().skip(1).map(|revision| revision.name.as_str()).collect()
}

/// The same, but for the one that `rollout undo` returns to. That goes before another is saved, so there are never three.
fn superseded<'a>(revisions: &'a [Arc<Revision>], to_save: Option<&LastGood>) -> Vec<&'a str> {
    let keeps_previous = match revisions {
        [.., previous, last] => {
            to_save.is_none() && previous.template != last.template && !previous.owner_uid.is_empty()
        }
        _ => false,
    };
    earlier(revisions).into_iter().skip(keeps_previous.into()).collect()
}

/// A copy of the last good spec, if the garbage collector could never orphan it as it is.
pub(crate) fn to_free(revisions: &[Arc<Revision>]) -> Option<LastGood<'_>> {
    copy_if(revisions, |last| !last.is_patchable && !last.owner_uid.is_empty())
}

fn copy_if(revisions: &[Arc<Revision>], is_needed: impl Fn(&Revision) -> bool) -> Option<LastGood<'_>> {
    let last = revisions.last().filter(|last| is_needed(last))?;
    Some(LastGood { template: &last.template, serial: next_serial(revisions), is_copy: true })
}

fn next_serial(revisions: &[Arc<Revision>]) -> i64 {
    revisions.last().map_or(1, |revision| revision.serial.saturating_add(1))
}
