//! Where reading begins.
//!
//! A store is itself a chunk, after the message that it names. A node whose last chunk does not lie after the stored offset
//! has yet to catch up, or else that offset is beyond the end. In both cases the broker would send from the node's own end.

use std::time::{Duration, Instant};

use weir_broker::stream::Position;

use crate::note::Note;

/// Time enough for a replica that is all but level, and for a look at the other nodes.
const PATIENCE: Duration = Duration::from_secs(3);

#[derive(Debug, PartialEq)]
pub(super) struct Start {
    pub from: u64,
    pub note: Note,
}

#[derive(Default)]
pub(super) struct Locator {
    doubt: Option<Doubt>,
}

/// A stored offset that lies beyond the end of a node which seems to have caught up.
#[derive(Clone, Copy)]
struct Doubt {
    stored: u64,
    since: Instant,
    /// Where the last chunk began then. What has come since must not be skipped.
    end: u64,
    /// Reading has begun there. Until it stores, it begins there again, even if the stream has grown past the offset.
    is_settled: bool,
}

impl Locator {
    /// Nothing, while the node may only be behind.
    pub(super) fn start(&mut self, now: Instant, Position { stored, extent }: Position) -> Option<Start> {
        let plain = |from| Start { from, note: Note::Reading { from } };
        let Some(stored) = stored else { return Some(plain(0)) };
        let extent = extent?;
        self.doubt.take_if(|doubt| doubt.stored != stored);
        if extent.last > stored && !self.doubt.is_some_and(|doubt| doubt.is_settled) {
            self.doubt = None;
            let (from, first) = (stored + 1, extent.first);
            let is_passed = from < first;
            return Some(if is_passed {
                Start { from, note: Note::PassedByRetention { stored, first } }
            } else {
                plain(from)
            });
        }
        // A replica that is catching up is ahead of what it knows to be committed, or behind it.
        if extent.is_level() {
            let doubt =
                self.doubt.get_or_insert(Doubt { stored, since: now, end: extent.last, is_settled: false });
            doubt.is_settled = now >= doubt.since + PATIENCE;
        }
        let from = self.doubt.filter(|doubt| doubt.is_settled)?.end;
        Some(Start { from, note: Note::BeyondTheEnd { stored, from } })
    }
}

#[cfg(test)]
mod tests {
    use weir_shared::partition::Extent;

    use super::*;

    /// Where it begins after these looks, two seconds apart. Each is an extent: first, committed and last.
    fn start(stored: Option<u64>, looks: &[[u64; 3]]) -> Option<(u64, String)> {
        let (mut locator, began) = (Locator::default(), Instant::now());
        let mut starts = (0..).zip(looks).map(|(index, &[first, committed, last])| {
            let position = Position { stored, extent: Some(Extent { first, committed, last }) };
            locator.start(began + Duration::from_secs(2 * index), position)
        });
        starts.find_map(|start| start).map(|Start { from, note }| (from, note.to_string()))
    }

    #[test]
    fn it_begins_after_the_stored_offset_or_else_at_the_first_message() {
        assert_eq!(start(None, &[[0, 9, 9]]), Some((0, "reading from offset 0".into())));
        assert_eq!(start(Some(0), &[[0, 9, 9]]), Some((1, "reading from offset 1".into())));
        let (from, note) = start(Some(4), &[[50, 99, 99]]).unwrap();
        assert!(from == 5 && note.contains("up to 45 messages"), "{note}");
    }

    #[test]
    fn a_node_that_is_behind_is_waited_for() {
        assert_eq!(start(Some(5000), &[[0, 6001, 2410]; 9]), None);
        assert_eq!(start(Some(5000), &[[0, 4990, 4990], [0, 5001, 5001]]).unwrap().0, 5001);
    }

    #[test]
    fn a_stream_that_grows_past_a_wrong_offset_loses_nothing_at_the_next_connection() {
        let (mut locator, began) = (Locator::default(), Instant::now());
        let starts =
            [(0, 100, 7), (4, 100, 7), (9, 100, 500), (10, 8, 501)].map(|(seconds, stored, last)| {
                let position = Position {
                    stored: Some(stored),
                    extent: Some(Extent { first: 0, committed: last, last }),
                };
                locator.start(began + Duration::from_secs(seconds), position).map(|start| start.from)
            });
        assert_eq!(starts, [None, Some(7), Some(7), Some(9)]);
    }

    #[test]
    fn beyond_the_end_it_says_so_and_skips_nothing_that_has_come_since() {
        let (from, note) = start(Some(u64::MAX), &[[0, 7, 7], [0, 20, 20], [0, 30, 30]]).unwrap();
        assert!(from == 7 && note.contains("beyond the end"), "{note}");
    }
}
