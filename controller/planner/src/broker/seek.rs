//! Finds the offset to store on one partition so that a given message is handled next, one peek at a time.

use weir_shared::{
    partition::{Chunk, Extent, Peek},
    reset::Target,
};

/// Where a name stands on a stream.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Position {
    pub stored: Option<u64>,
    /// Absent if the stream is empty.
    pub extent: Option<Extent>,
}

impl Position {
    /// Retention has dropped every offset before this one.
    pub(crate) fn first_kept(self) -> u64 {
        self.extent.map_or(0, |extent| extent.first)
    }
}

/// Why a target cannot be met.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Miss {
    /// Clients would silently drop every message up to it.
    BeyondTheEnd,
    /// It needs a stored offset below 0.
    BeforeFirstOffset,
}

/// The offset to store, if there is any. It may be 0, which the Java client takes for none.
pub type Found = Result<Option<u64>, Miss>;

#[derive(Clone, Copy, Debug)]
pub struct Seek {
    target: Target,
    position: Position,
    state: State,
}

#[derive(Clone, Copy, Debug)]
enum State {
    Asking(Peek),
    AskingAgain(Peek),
    /// This many messages are yet to be passed, from this offset on.
    Skipping {
        next: u64,
        left: u64,
    },
    Done(Found),
}

impl Seek {
    /// `position` must have been read before any of the peeks, and from the same node.
    pub fn new(target: Target, position: Position) -> Self {
        let state = match target {
            Target::Offset(next) => State::Asking(Peek::Offset(next.saturating_sub(1))),
            Target::Skip(count) => State::Skipping {
                next: position.stored.map_or(0, |it| it.saturating_add(1)),
                left: count.into(),
            },
            Target::Time(time) => State::Asking(Peek::Time(time)),
            Target::First => State::Asking(Peek::Offset(0)),
            Target::End => State::Asking(Peek::Last),
        };
        Self { target, position, state }
    }

    pub fn stored(&self) -> Option<u64> {
        self.position.stored
    }

    /// Nothing, once the answer is found.
    pub(crate) fn next_peek(&self) -> Option<Peek> {
        match self.state {
            State::Asking(peek) | State::AskingAgain(peek) => Some(peek),
            State::Skipping { next, .. } => Some(Peek::Offset(next)),
            State::Done(_) => None,
        }
    }

    pub fn found(&self) -> Option<Found> {
        match self.state {
            State::Done(found) => Some(found),
            _ => None,
        }
    }

    /// Takes what the last peek showed.
    #[must_use]
    pub fn after(self, chunk: Option<Chunk>) -> Self {
        let beyond = State::Done(Err(Miss::BeyondTheEnd));
        let state = match (self.state, self.target, chunk) {
            (State::Done(_), ..) => self.state,
            (State::Skipping { next, left }, _, Some(chunk)) if chunk.last >= next => {
                let first = chunk.first.max(next);
                match left.checked_sub(chunk.last - first + 1) {
                    Some(left @ 1..) => State::Skipping { next: chunk.last.saturating_add(1), left },
                    _ => before(first.saturating_add(left)),
                }
            }
            (State::Skipping { .. }, ..) => beyond,
            // Retention may have dropped that offset. Clients then begin with the first that is kept.
            (_, Target::Offset(next), Some(chunk)) if chunk.last.saturating_add(1) >= next => {
                before(next.max(self.position.first_kept()))
            }
            (_, Target::Offset(_), _) => beyond,
            (State::Asking(Peek::Time(_)), _, None) => State::Asking(Peek::Last),
            // It came between the two peeks, and must not be passed by.
            (State::Asking(Peek::Last), Target::Time(time), Some(chunk)) if chunk.written_at >= time => {
                State::AskingAgain(Peek::Time(time))
            }
            (State::AskingAgain(Peek::Time(_)), _, None) => beyond,
            (State::Asking(Peek::Last), _, Some(chunk)) => before(chunk.last.saturating_add(1)),
            (_, _, Some(chunk)) => before(chunk.first),
            (_, _, None) => self.without_messages(),
        };
        Self { state, ..self }
    }

    /// Every offset that the partition keeps is a store, so any of them lies before the next message.
    fn without_messages(&self) -> State {
        let seen = self.position.extent.map(|extent| (extent.first, extent.readable()));
        match (self.position.stored, seen) {
            (Some(stored), Some((_, end))) if (1..=end).contains(&stored) => State::Done(Ok(Some(stored))),
            (_, Some((first, 1..))) => before(first.max(2)),
            (None, _) => State::Done(Ok(None)),
            (Some(_), _) => State::Done(Err(Miss::BeforeFirstOffset)),
        }
    }
}

fn before(next: u64) -> State {
    State::Done(next.checked_sub(1).map(Some).ok_or(Miss::BeforeFirstOffset))
}
