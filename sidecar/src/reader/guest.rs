//! A dead letter that a redrive has brought back.
//!
//! It has the partition's handler to itself: it waits for the requests in flight, and none begins until it is answered. So
//! it keeps within `concurrency`, and runs beside no message of its key.

use weir_shared::sidecar::dialogue::Reply;

use super::action::{Action, Asker, Step};
use crate::{decode::request::Post, outcome::Outcome};

pub(super) struct Guest {
    asker: Asker,
    /// Absent once it is sent.
    post: Option<Post>,
}

impl Guest {
    pub(super) fn new(asker: Asker, post: Post) -> Self {
        Self { asker, post: Some(post) }
    }

    pub(super) fn is_sent(&self) -> bool {
        self.post.is_none()
    }

    pub(super) fn send(&mut self, step: &mut Step) {
        step.actions.extend(self.post.take().map(Action::Redrive));
    }

    /// Without an outcome, the partition is being let go.
    pub(super) fn finish(self, step: &mut Step, outcome: Option<Outcome>) {
        let reply = match outcome {
            None if self.is_sent() => {
                Reply::Failed("its pod has stopped before the handler answered".to_owned())
            }
            None => Reply::NotHere,
            Some(Outcome::Handled) => Reply::Done,
            Some(Outcome::Rejected(reason)) => Reply::Rejected(reason.to_string()),
            Some(Outcome::Away(absence)) => Reply::Away(format!("the handler is away: {absence}")),
            Some(Outcome::Failed(failure)) => Reply::Failed(failure.to_string()),
        };
        step.act(Action::Reply(self.asker, reply));
    }
}
