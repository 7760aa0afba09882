//! The last spec that rolled out whole, and the one before it. Each is kept in a ControllerRevision.

use std::sync::Arc;

use weir_shared::consumer::Template;

use crate::{
    objects::Revision,
    plan::LastGood,
    slots::slot::{Layout, Slot},
};

pub(crate) fn of(revisions: &[Arc<Revision>]) -> Option<&Template> {
    revisions.last().map(|revision| &revision.template)
}

/// The names of all revisions but the newest.
pub(crate) fn earlier(revisions: &[Arc<Revision>]) -> Vec<&str> {
    revisions.iter().rev().skip(1).map(|revision| revision.name.as_str()).collect()
}

/// The same, but for the one that `rollout undo` returns to. That goes before another is saved, so there are never three.
pub(crate) fn superseded<'a>(revisions: &'a [Arc<Revision>], to_save: Option<&LastGood>) -> Vec<&'a str> {
    let keeps_previous = match revisions {
        [.., previous, last] => {
            to_save.is_none() && previous.template != last.template && !previous.owner_uid.is_empty()
        }
        _ => false,
    };
    earlier(revisions).into_iter().skip(keeps_previous.into()).collect()
}

/// The template, once every slot has proved it and it no longer `awaits_promotion`. Otherwise a copy of the
/// last good one, if that needs one.
pub(crate) fn to_save<'a>(
    revisions: &'a [Arc<Revision>],
    template: &'a Template,
    layout: &Layout,
    awaits_promotion: bool,
    saved_serial: Option<i64>,
) -> Option<LastGood<'a>> {
    let is_proven =
        !layout.slots.is_empty() && layout.slots.iter().all(Slot::is_proven) && !layout.awaits_held();
    if is_proven && !awaits_promotion && of(revisions) != Some(template) {
        return Some(LastGood { template, serial: next_serial(revisions), is_copy: false });
    }
    // Not every revision can be patched, so an ownerless one is adopted by a copy too.
    copy_if(revisions, |last| {
        Some(last.serial) != saved_serial && (last.owner_uid.is_empty() || !last.is_patchable)
    })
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
