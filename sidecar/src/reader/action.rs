//! What passes between a reader and its shell.

use std::time::Instant;

use weir_broker::stream::{Command, Notice};
use weir_shared::sidecar::dialogue::{MessageId, Reply};

use crate::{
    decode::{chunk::Message, request::Post},
    note::Note,
    outcome::Outcome,
    schedule::Letter,
};

/// The shell's number for someone who waits for a reply.
pub(crate) type Asker = u64;

/// What a person asks of a partition.
#[derive(Debug)]
pub(crate) enum Errand {
    SetAside { message: MessageId, may_subscribe: bool },
    Redrive(Message),
}

#[derive(Debug)]
pub(crate) enum Event {
    Probed {
        is_listening: bool,
    },
    Connected,
    /// Also a dial that has failed.
    Disconnected {
        cause: String,
    },
    Heard(Notice),
    /// The last chunk that another node knows to be committed. Absent also if no node could be asked.
    HeardFromAnotherNode(Option<u64>),
    Answered {
        offset: u64,
        outcome: Outcome,
    },
    /// The broker has confirmed a dead letter, or this is why not.
    Written {
        offset: u64,
        outcome: Result<(), String>,
    },
    /// It gets one [`Action::Reply`].
    Asked(Asker, Errand),
    Redriven(Outcome),
    Stop,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Action {
    /// Finds out whether the handler's port accepts a connection.
    Probe,
    Connect,
    Send(Command),
    /// On a connection of its own, which may lead to the same node all the same.
    AskAnotherNode,
    /// Ends the connection. No event follows.
    Close,
    Post(Post),
    Write(Letter),
    Redrive(Post),
    Reply(Asker, Reply),
    /// Drops the requests, the letters and the question in flight. No event follows.
    Abandon,
    Log(Note),
}

/// One call of [`super::Reader::advance`]: its time, and what it gives.
pub(super) struct Step<'a> {
    pub now: Instant,
    pub actions: &'a mut Vec<Action>,
    pub wake_at: Option<Instant>,
}

impl Step<'_> {
    pub(super) fn act(&mut self, action: Action) {
        self.actions.push(action);
    }

    pub(super) fn send(&mut self, command: Command) {
        self.act(Action::Send(command));
    }

    pub(super) fn log(&mut self, note: impl Into<Option<Note>>) {
        self.actions.extend(note.into().map(Action::Log));
    }

    /// If that time has not come, the reader is woken when it does.
    pub(super) fn has_reached(&mut self, time: Instant) -> bool {
        if time > self.now {
            self.wake_at = Some(self.wake_at.map_or(time, |other| other.min(time)));
        }
        time <= self.now
    }
}
