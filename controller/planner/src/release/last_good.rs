//! The last spec that rolled out whole, which is kept in a ControllerRevision.

use std::sync::Arc;

use weir_shared::consumer::Template;

use crate::{objects::Revision, plan::LastGood, slots::slot::Slot};

pub fn of(revisions: &[Arc<Revision>]) -> Option<&Template> {
    revisions.last().map(|revision| &revision.template)
}

/// The names of all revisions but the newest.
pub fn superseded(revisions: &[Arc<Revision>]) -> Vec<&str> {
    revisions.iter().rev().skip(1).map(|revision| revision.name.as_str()).collect()
}

/// The template, once every slot has proved it.
pub fn to_save<'a>(
    revisions: &[Arc<Revision>],
    template: &'a Template,
    slots: &[Slot],
) -> Option<LastGood<'a>> {
    let is_proven = !slots.is_empty() && slots.iter().all(Slot::is_proven);
    if !is_proven || of(revisions) == Some(template) {
        return None;
    }
    let serial = revisions.last().map_or(1, |revision| revision.serial.saturating_add(1));
    Some(LastGood { template, serial })
}
