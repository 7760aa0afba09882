//! What the handlers have really done, and the checks against it.

use std::collections::{HashMap, HashSet};

use weir_shared::consumer::{MAX_AHEAD, Ordering};

use super::log::{Log, Published};

pub(super) struct Promises {
    pub ordering: Ordering,
    /// The ids of the messages that a handler has answered 2xx to, or whose dead letters were confirmed.
    handled: HashSet<usize>,
    /// Those that have only the latter.
    pub set_aside: HashSet<usize>,
    /// Those for which a handler or a person has asked for a dead letter.
    pub asked: HashSet<usize>,
    /// The id of the message that was handled last, for each key.
    latest: HashMap<Option<u32>, usize>,
    /// No message before this id is both unhandled and kept.
    settled: usize,
}

impl Promises {
    pub(super) fn new(ordering: Ordering) -> Self {
        Self {
            ordering,
            handled: HashSet::new(),
            set_aside: HashSet::new(),
            asked: HashSet::new(),
            latest: HashMap::new(),
            settled: 0,
        }
    }

    pub(super) fn is_handled(&self, id: usize) -> bool {
        self.handled.contains(&id)
    }

    pub(super) fn note_handled(&mut self, log: &Log, id: usize) {
        self.set_aside.remove(&id);
        self.latest.insert(log.messages[id].key, id);
        self.settle(log, id);
    }

    pub(super) fn note_set_aside(&mut self, log: &Log, id: usize) {
        self.set_aside.extend((!self.is_handled(id)).then_some(id));
        self.settle(log, id);
    }

    fn settle(&mut self, log: &Log, id: usize) {
        self.handled.insert(id);
        let first = self.unhandled(log).next().map(|message| message.id);
        self.settled = first.unwrap_or(log.messages.len());
    }

    /// What the broker no longer has is lost by its doing.
    pub(super) fn unhandled<'a>(&'a self, log: &'a Log) -> impl Iterator<Item = &'a Published> {
        log.messages[self.settled.max(log.first_kept)..].iter().filter(|message| !self.is_handled(message.id))
    }

    pub(super) fn must_follow(&self, later: &Published, earlier: &Published) -> bool {
        earlier.id < later.id
            && match self.ordering {
                Ordering::Partition => true,
                Ordering::Key => earlier.key == later.key,
                Ordering::None => false,
            }
    }

    /// A repeat must be followed by a repeat of its key's later messages, or a handler that keeps the last value has an old one.
    pub(super) fn check_last_values(&self, log: &Log) {
        let newest = HashMap::<_, _>::from_iter(log.messages.iter().map(|message| (message.key, message.id)));
        let is_current = |(key, id)| self.latest.get(key) == Some(id) || self.asked.contains(id);
        assert!(
            self.ordering == Ordering::None || newest.iter().all(is_current),
            "a key is left at an old value"
        );
    }

    /// Promise 16.
    pub(super) fn check_store(&self, log: &Log, offset: u64) {
        let passed = self.unhandled(log).next().filter(|message| message.offset <= offset);
        assert!(passed.is_none(), "{offset} is stored past {passed:?}, which is unhandled");
        let is_at_a_message =
            log.messages.iter().rev().any(|message| [offset, offset + 1].contains(&message.offset));
        assert!(
            is_at_a_message && log.clamp(offset + 1) > offset,
            "{offset} is stored, and lies neither at a message of the partition nor just before one"
        );
    }

    /// Promise 18. A letter passes no earlier message of its key either.
    pub(super) fn check_letter(&self, log: &Log, message: &Published) {
        assert!(self.asked.contains(&message.id), "nobody has asked for a letter of {message:?}");
        self.check_request(log, message);
    }

    /// The controller can tell a rise that ends at a dead letter.
    pub(super) fn check_last_letter(&self, log: &Log, offset: u64, last_letter: Option<u64>) {
        let is_letter = self.set_aside.iter().any(|id| log.messages[*id].offset == offset);
        assert!(!is_letter || last_letter == Some(offset), "{offset} is stored, and not told to be a letter");
    }

    /// Promise 17, and the window. Tells how far the message lies beyond the first that is unhandled.
    pub(super) fn check_request(&self, log: &Log, message: &Published) -> usize {
        let mut earlier = self.unhandled(log).take_while(|other| other.id < message.id).peekable();
        let ahead = earlier.peek().map_or(0, |first| message.id - first.id);
        assert!(ahead < MAX_AHEAD as usize, "{message:?} lies {ahead} beyond the first that is unhandled");
        let passed = earlier.find(|other| self.must_follow(message, other));
        assert!(passed.is_none(), "{message:?} is sent before {passed:?} is handled");
        ahead
    }
}
