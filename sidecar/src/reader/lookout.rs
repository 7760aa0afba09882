//! Whether a quiet connection is so only because its node is cut off from the others.
//!
//! Such a node still answers and sends heartbeats, and gets no message any more. Only another node can show that.

use std::time::{Duration, Instant};

use weir_broker::stream::Command;

use super::action::{Action, Step};

/// Each look costs the broker a login, so the pause doubles while nothing comes.
const FIRST_PAUSE: Duration = Duration::from_secs(20);
const MAX_PAUSE: Duration = Duration::from_secs(160);
/// A sound replica learns within this what another has seen committed.
const REPLICATION_TIME: Duration = Duration::from_secs(2);

pub(super) struct Lookout {
    pause: Duration,
    due_at: Instant,
    /// What the other node has seen committed.
    committed: Option<u64>,
    /// When its own node is to be asked the same.
    compare_at: Option<Instant>,
}

impl Lookout {
    /// Of a connection that has just been made, or has just delivered.
    pub(super) fn new(now: Instant) -> Self {
        Self { pause: FIRST_PAUSE, due_at: now + FIRST_PAUSE, committed: None, compare_at: None }
    }

    pub(super) fn advance(&mut self, step: &mut Step) {
        // The second round only asks to be woken for the next look.
        while step.has_reached(self.due_at) {
            step.act(Action::AskAnotherNode);
            self.pause = MAX_PAUSE.min(2 * self.pause);
            self.due_at = step.now + self.pause;
        }
        if self.compare_at.take_if(|at| step.has_reached(*at)).is_some() {
            step.send(Command::FindCommitted);
        }
    }

    pub(super) fn note_another(&mut self, now: Instant, committed: Option<u64>) {
        (self.committed, self.compare_at) = (committed, Some(now + REPLICATION_TIME));
    }

    /// Whether its own node, which has given this answer, lacks what the other had.
    pub(super) fn is_behind(&self, committed: Option<u64>) -> bool {
        committed < self.committed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In the first ten minutes, the seconds at which it asks another node, and the first at which its own is behind.
    fn watch(other: Option<u64>, own: Option<u64>) -> (Vec<u64>, Option<u64>) {
        let (began, mut looks) = (Instant::now(), Vec::new());
        let mut lookout = Lookout::new(began);
        for second in 0..600 {
            let (now, mut actions) = (began + Duration::from_secs(second), Vec::new());
            lookout.advance(&mut Step { now, actions: &mut actions, wake_at: None });
            match actions[..] {
                [Action::AskAnotherNode] => {
                    looks.push(second);
                    lookout.note_another(now, other);
                }
                [Action::Send(_)] if lookout.is_behind(own) => return (looks, Some(second)),
                _ => {}
            }
        }
        (looks, None)
    }

    #[test]
    fn only_a_node_that_lacks_what_another_has_is_behind() {
        for own in [None, Some(6)] {
            assert_eq!(watch(Some(7), own), (vec![20], Some(22)));
        }
        for other in [None, Some(6), Some(7)] {
            assert_eq!(watch(other, Some(7)), (vec![20, 60, 140, 300, 460], None));
        }
    }
}
