//! The messages in hand, from the first that is unhandled, and which of them have no other to wait for.

use std::{
    collections::{BTreeSet, HashMap, VecDeque, hash_map::Entry},
    sync::Arc,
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
    /// Why it is to become a dead letter. It is then not sent again.
    pub reason: Option<Arc<str>>,
    pub failed_letters: u32,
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
    /// Those whose dead letters are to be written: at once, or again at that time.
    letters: BTreeSet<(Option<Instant>, u64)>,
    /// Those that were set aside, from the last that the window has passed.
    set_aside: BTreeSet<u64>,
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
            letters: BTreeSet::new(),
            set_aside: BTreeSet::new(),
            handled_through: None,
        }
    }

    /// The last message that is handled, with all before it.
    pub(super) fn handled_through(&self) -> Option<u64> {
        self.handled_through
    }

    /// The last of those that was set aside instead.
    pub(super) fn last_letter(&self) -> Option<u64> {
        self.set_aside.first().copied().filter(|offset| Some(*offset) <= self.handled_through)
    }

    pub(super) fn first(&self) -> Option<&Unhandled> {
        self.slots.front()?.1.as_deref()
    }

    /// An empty window has room for a message of any size.
    pub(super) fn has_room(&self) -> bool {
        self.slots.is_empty() || (self.slots.len() < MAX_AHEAD as usize && self.bytes < self.max_bytes)
    }

    /// Messages come in the order of their offsets.
    pub(super) fn push(&mut self, unhandled: Unhandled) {
        let offset = unhandled.message.offset;
        let lane = self.lane_of(&unhandled);
        self.bytes += unhandled.bytes();
        self.slots.push_back((offset, Some(Box::new(unhandled))));
        match lane.map(|lane| self.lanes.entry(lane)) {
            Some(Entry::Occupied(mut lane)) => return lane.get_mut().push_back(offset),
            Some(Entry::Vacant(lane)) => _ = lane.insert(VecDeque::new()),
            None => {}
        }
        self.release(offset);
    }

    /// It has no other to wait for.
    fn release(&mut self, offset: u64) {
        match self.get(offset).is_some_and(|unhandled| unhandled.reason.is_some()) {
            true => self.letter_at(None, offset),
            false => _ = self.fresh.insert(offset),
        }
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

    pub(super) fn letter_at(&mut self, at: Option<Instant>, offset: u64) {
        self.letters.insert((at, offset));
    }

    pub(super) fn next_letter_at(&self, now: Instant) -> Option<Instant> {
        self.letters.first().map(|(at, _)| at.unwrap_or(now))
    }

    pub(super) fn take_letter(&mut self) -> Option<u64> {
        self.letters.pop_first().map(|(_, offset)| offset)
    }

    /// It is not to be sent, if it was going to be.
    pub(super) fn withdraw(&mut self, offset: u64) {
        self.fresh.remove(&offset);
        self.retries.retain(|(_, other)| *other != offset);
    }

    /// Before it is finished, or pushed as handled.
    pub(super) fn mark_set_aside(&mut self, offset: u64) {
        self.set_aside.insert(offset);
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
                Some(next) => self.release(next),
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
            if self.set_aside.contains(&offset) {
                self.set_aside = self.set_aside.split_off(&offset);
            }
        }
    }
}
