//! The resets of one consumer run one at a time, in the order of their creation.

use std::sync::Arc;

use weir_shared::{condition::Why, reason::Reason};

use super::context::{Context, Object};

/// What the reset must wait for, if anything. It takes no call to tell, so a long line costs the first in it nothing.
pub(super) fn wait(cx: &Context) -> Option<Why> {
    let ours = cx.reset;
    let rivals = || cx.others.iter().filter(|other| other.uid != ours.uid && is_in_line(other));
    // Only the one just ahead is named, so that each reset that ends changes one status.
    let ahead = rivals().filter(|other| other.place_in_line() < ours.place_in_line());
    let earlier = ahead
        .max_by_key(|other| other.place_in_line())
        .or(rivals().find(|other| other.request().is_some()))?;
    let message = format!("OffsetReset {} of the same consumer has yet to end", earlier.name);
    Some(Why::new(Reason::WaitingForEarlierReset, message))
}

/// Those of one consumer's resets that a change may give something to do. The others wait for their turn.
pub fn not_waiting(resets: &[Arc<Object>]) -> impl Iterator<Item = &Arc<Object>> {
    let first = resets.iter().filter(|reset| is_in_line(reset)).map(|reset| reset.place_in_line()).min();
    resets
        .iter()
        .filter(move |it| !is_in_line(it) || it.request().is_some() || Some(it.place_in_line()) == first)
}

fn is_in_line(reset: &Object) -> bool {
    !reset.has_ended() && reset.spec.as_ref().is_ok_and(|spec| !spec.is_dry_run)
}
