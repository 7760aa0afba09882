//! The messages in hand, from the first that is unhandled, and which of them have no other to wait for.

use std::{
    collections::{BTreeSet, HashMap, VecDeque, hash_map::Entry},
    time::Instant,
};

use bytes::Bytes;
use weir_shared::consumer::{MAX_AHEAD, Ordering};

use super::pace::Streak;
use crate::decode::chunk::Message;

/// About what it takes to keep track of a message.
const BYTES_PER_MESSAGE: usize = 256;

pub(super) struct Unhandled {
    pub message: Message,
    pub key: Option<Bytes>,
    pub failed_attempts: u32,
    /// The streak in which it first failed.
    pub first_failed_in: Option<Streak>,
}

impl Unhandled {
    fn bytes(&self) -> usize {
        self.message.bytes.len() + self.key.as_ref().map_or(0, Bytes::len) + BYTES_PER_MESSAGE
    }
}

pub(super) struct Window {
    ordering: Ordering,
    max_bytes: usize,
    /// By offset, and empty once handled. The first is never empty.
    slots: VecDeque<(u64, Option<Box<Unhandled>>)>,
    bytes: usize,
    /// For each lane that has a message under way, those that wait behind it.
    lanes: HashMap<Option<Bytes>, VecDeque<u64>>,
    /// Those that may be sent, and have not been.
    fresh: BTreeSet<u64>,
    /// Those that are to be sent again, with when.
    retries: BTreeSet<(Instant, u64)>,
    handled_through: Option<u64>,
}

impl Window {
    pub(super) fn new(ordering: Ordering, max_bytes: usize) -> Self {
        Self {
            ordering,
            max_bytes,
            slots: VecDeque::new(),
            bytes: 0,
            lanes: HashMap::new(),
            fresh: BTreeSet::new(),
            retries: BTreeSet::new(),
            handled_through: None,
        }
    }

    /// The last message that is handled, with all before it.
    pub(super) fn handled_through(&self) -> Option<u64> {
        self.handled_through
    }

    /// An empty window has room for a message of any size.
    pub(super) fn has_room(&self) -> bool {
        self.slots.is_empty() || (self.slots.len() < MAX_AHEAD as usize && self.bytes < self.max_bytes)
    }

    /// Messages come in the order of their offsets.
    pub(super) fn push(&mut self, unhandled: Unhandled) {
        let offset = unhandled.message.offset;
        match self.lane_of(&unhandled).map(|lane| self.lanes.entry(lane)) {
            Some(Entry::Occupied(mut lane)) => lane.get_mut().push_back(offset),
            Some(Entry::Vacant(lane)) => {
                lane.insert(VecDeque::new());
                self.fresh.insert(offset);
            }
            None => _ = self.fresh.insert(offset),
        }
        self.bytes += unhandled.bytes();
        self.slots.push_back((offset, Some(Box::new(unhandled))));
    }

    pub(super) fn push_handled(&mut self, offset: u64) {
        self.slots.push_back((offset, None));
        self.slide();
    }

    pub(super) fn has_fresh(&self) -> bool {
        !self.fresh.is_empty()
    }

    pub(super) fn next_retry_at(&self) -> Option<Instant> {
        self.retries.first().map(|(at, _)| *at)
    }

    /// The oldest, so that the offset moves on.
    pub(super) fn take_fresh(&mut self) -> Option<u64> {
        self.fresh.pop_first()
    }

    /// The one that has been due longest, so that the keys take turns.
    pub(super) fn take_retry(&mut self) -> Option<u64> {
        self.retries.pop_first().map(|(_, offset)| offset)
    }

    pub(super) fn retry_at(&mut self, at: Instant, offset: u64) {
        self.retries.insert((at, offset));
    }

    pub(super) fn get(&mut self, offset: u64) -> Option<&mut Unhandled> {
        self.slot(offset)?.as_deref_mut()
    }

    /// Lets the next of its lane go.
    pub(super) fn finish(&mut self, offset: u64) {
        let Some(handled) = self.slot(offset).and_then(Option::take) else { return };
        self.bytes -= handled.bytes();
        if let Some(Entry::Occupied(mut lane)) = self.lane_of(&handled).map(|lane| self.lanes.entry(lane)) {
            match lane.get_mut().pop_front() {
                Some(next) => _ = self.fresh.insert(next),
                None => _ = lane.remove(),
            }
        }
        self.slide();
    }

    /// Messages without the key share a lane.
    fn lane_of(&self, unhandled: &Unhandled) -> Option<Option<Bytes>> {
        match self.ordering {
            Ordering::Partition => Some(None),
            Ordering::Key => Some(unhandled.key.clone()),
            Ordering::None => None,
        }
    }

    fn slot(&mut self, offset: u64) -> Option<&mut Option<Box<Unhandled>>> {
        let index = self.slots.binary_search_by_key(&offset, |(offset, _)| *offset).ok()?;
        self.slots.get_mut(index).map(|(_, slot)| slot)
    }

    fn slide(&mut self) {
        while let Some((offset, _)) = self.slots.pop_front_if(|(_, slot)| slot.is_none()) {
            self.handled_through = Some(offset);
        }
    }
}
