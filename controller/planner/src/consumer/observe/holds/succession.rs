//! Whether a new consumer looks like another one renamed, so that a start would handle that one's messages again.

use std::collections::BTreeSet;

use weir_shared::text::printable;

use crate::{
    consumer::{context::Context, input::NameOwner},
    monitor::view::{Names, OtherName},
};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Succession {
    #[default]
    Clear,
    /// The names have yet to be listed.
    Undecided,
    /// With the predecessor's consumer name.
    Successor(String),
}

impl Succession {
    /// `started` has the partitions that have had a pod.
    pub(super) fn review(cx: &Context, started: &BTreeSet<u32>) -> Self {
        let Context { snapshot, consumer, checkpoint, .. } = *cx;
        let has_offset = !checkpoint.seen.vanished_offsets.is_empty()
            || !checkpoint.seen.with_offsets.is_empty()
            || cx.topology.positions().any(|position| cx.has_offset(position));
        if consumer.start_from.is_some() || !started.is_empty() || has_offset {
            return Self::Clear;
        }
        let owner = |name: &String| snapshot.stream.name_owners.get(name);
        // The verdict stands while the other's messages grow old, or a replay would begin by itself after a day.
        let stands = |name: &&String| {
            **name != consumer.consumer_name && owner(name) != Some(&NameOwner::OtherConsumer)
        };
        let is_likely = |name: &String, other: &OtherName| match owner(name) {
            Some(NameOwner::Twin(_)) => true,
            Some(NameOwner::OtherConsumer) => false,
            Some(NameOwner::Departing) => !other.is_abandoned,
            None => !other.is_abandoned && !other.is_read,
        };
        match (&snapshot.view.names, checkpoint.decided.predecessor.as_ref().filter(stands)) {
            (Names::Own, _) => Self::Clear,
            (_, Some(name)) => Self::Successor(name.clone()),
            (Names::Pending, None) => Self::Undecided,
            (Names::Others(others), None) => {
                let likely =
                    others.iter().filter(|(name, other)| is_likely(name, other)).map(|(name, _)| name);
                let likeliest = likely.min_by_key(|name| owner(name).is_none());
                // Any client of the broker can choose the name, and it is written to status.
                likeliest.map_or(Self::Clear, |name| Self::Successor(printable(name)))
            }
        }
    }

    pub(crate) fn predecessor(&self) -> Option<&String> {
        match self {
            Self::Successor(name) => Some(name),
            Self::Clear | Self::Undecided => None,
        }
    }
}
