//! Dead letters: the broker that takes them, and the person who sets messages aside and redrives them.

use weir_shared::sidecar::dialogue::Reply;

use super::{agenda::Happening, log::Published, world::World};
use crate::{
    decode::{chunk::Message, request::Post},
    outcome::Outcome,
    reader::{Errand, Event},
    schedule::Letter,
};

impl World {
    pub(super) fn write_letter(&mut self, process: usize, letter: &Letter) {
        let message = self.published(&letter.message);
        self.promises.check_letter(&self.broker.log, &message);
        let outcome = if self.refuses_letters { Err("down".to_owned()) } else { Ok(()) };
        let request = self.number() as u64;
        self.processes.get_mut(&process).unwrap().letters.insert(request, letter.message.clone());
        let millis = self.rng.choice([1, 1, 20, 10_000]).unwrap();
        self.agenda.after(millis, Happening::Written { process, request, outcome });
    }

    pub(super) fn confirm_letter(&mut self, process: usize, request: u64, outcome: Result<(), String>) {
        let Some(message) = self.processes.get_mut(&process).and_then(|it| it.letters.remove(&request))
        else {
            return;
        };
        self.tally.count(if outcome.is_ok() { "a dead letter" } else { "a letter that was refused" });
        if outcome.is_ok() {
            self.promises.note_set_aside(&self.broker.log, self.published(&message).id);
            self.last_letter = Some(message.clone());
        }
        self.advance(process, Some(Event::Written { offset: message.offset, outcome }));
    }

    /// The person picks the message that was last seen to fail, which may have been passed since.
    pub(super) fn set_aside(&mut self, process: usize) {
        let Some(message) = self.last_failed.clone() else { return };
        self.promises.asked.insert(self.published(&message).id);
        let may_subscribe = self.rng.bool();
        self.ask(process, Errand::SetAside { message: message.id(), may_subscribe });
    }

    pub(super) fn redrive(&mut self, process: usize) {
        if let Some(message) = self.last_letter.clone() {
            self.ask(process, Errand::Redrive(message));
        }
    }

    fn ask(&mut self, process: usize, errand: Errand) {
        let asker = self.number() as u64;
        self.processes.get_mut(&process).unwrap().askers.insert(asker);
        self.advance(process, Some(Event::Asked(asker, errand)));
    }

    pub(super) fn take_reply(&mut self, process: usize, asker: u64, reply: &Reply) {
        assert!(self.processes.get_mut(&process).unwrap().askers.remove(&asker), "it replies twice");
        match reply {
            Reply::Pending(_) => self.tally.count("an errand that had to wait"),
            Reply::Passed => self.tally.count("a message that was passed before it was set aside"),
            _ => {}
        }
    }

    pub(super) fn post_letter(&mut self, id: usize, post: &Post) {
        let (message, request) = (self.published(&post.message), self.number() as u64);
        let process = self.processes.get_mut(&id).unwrap();
        assert!(process.stopping_since.is_none(), "it begins a redrive while it stops");
        assert!(
            process.in_flight.is_empty() && process.redrive.replace(request).is_none(),
            "a redrive is not alone"
        );
        let mood = process.mood;
        let (millis, outcome) = self.outcome(mood, &message);
        self.tally.count("a redrive");
        self.agenda.after(millis, Happening::Redriven { process: id, request, outcome });
    }

    pub(super) fn answer_letter(&mut self, process: usize, request: u64, outcome: Outcome) {
        if self.processes.get_mut(&process).and_then(|it| it.redrive.take_if(|it| *it == request)).is_some() {
            self.advance(process, Some(Event::Redriven(outcome)));
        }
    }

    pub(super) fn published(&self, message: &Message) -> Published {
        let (id, _): (usize, Option<u32>) = serde_json::from_slice(&message.bytes).unwrap();
        self.broker.log.messages[id]
    }
}
