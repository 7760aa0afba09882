//! A person's order to set a message aside. The plugin repeats it until the reply is final.

use weir_shared::sidecar::dialogue::{MessageId, Reply};

use super::turn::Turn;
use crate::schedule::Scheduler;

/// The last order that was taken, and what the broker has last said of its letter.
#[derive(Default)]
pub(super) struct Orders(Option<(MessageId, Option<Result<(), String>>)>);

impl Orders {
    pub(super) fn note_letter(&mut self, offset: u64, outcome: &Result<(), String>) {
        if let Some((_, written)) = self.0.as_mut().filter(|(message, _)| message.offset == offset) {
            *written = Some(outcome.clone());
        }
    }

    pub(super) fn take(&mut self, message: MessageId, turn: &Turn, scheduler: &mut Scheduler) -> Reply {
        let pending = |awaited: &str| Reply::Pending(awaited.to_owned());
        let written =
            self.0.clone().filter(|(ordered, _)| *ordered == message).and_then(|(_, written)| written);
        match (written, scheduler.first_unhandled()) {
            // Until the offset is stored, a further `set-aside` would show the same message.
            (Some(Ok(())), _) if turn.stored() >= Some(message.offset) => Reply::Done,
            (Some(Ok(())), _) => pending("the offset to be stored"),
            (written, Some(first)) if first == message => {
                if !scheduler.set_first_aside() {
                    return Reply::Failed(
                        "its pod has yet to get delivery.deadLetter: let the release reach it".to_owned(),
                    );
                }
                self.0 = Some((message, written.clone()));
                match written {
                    Some(Err(cause)) => pending(&format!("the dead letter to be written: {cause}")),
                    _ if scheduler.is_in_flight(message.offset) => pending("the request in flight to end"),
                    _ => pending("the dead letter to be written"),
                }
            }
            (_, Some(first)) if first.offset < message.offset => Reply::Failed(format!(
                "the sidecar holds an earlier message, at offset {}, which retention has dropped: delete the pod to \
                 give that one up",
                first.offset
            )),
            _ if turn.has_read(message.offset) => Reply::Passed,
            _ => pending("the sidecar to read the message"),
        }
    }
}
