//! A reader's life: waiting for the handler, dialling, taking turns, and stopping.

use std::{
    mem,
    time::{Duration, Instant},
};

use weir_broker::stream::{Command, Notice};
use weir_shared::sidecar::{MAX_DRAIN, dialogue::Reply};

use super::{
    action::{Action, Asker, Errand, Event, Step},
    inbox::ChunkLimits,
    locator::{Locator, Start},
    lookout::Lookout,
    order::Orders,
    session::Session,
    turn::Turn,
};
use crate::{
    note::Note,
    outcome::Outcome,
    schedule::{Limits, Scheduler},
};

const FIRST_REST: Duration = Duration::from_millis(25);
const MAX_REST_FOR_HANDLER: Duration = Duration::from_millis(400);
const MAX_REST_FOR_BROKER: Duration = Duration::from_secs(5);
/// After a connection that lasted this long, the next is dialled at once.
const STEADY_AFTER: Duration = Duration::from_secs(10);
const MAX_REFUSALS: Duration = Duration::from_secs(30);
/// Another node may have a sound copy of what could not be read.
const READ_AGAIN_AFTER: Duration = Duration::from_secs(60);

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub limits: Limits,
    /// Whether other pods can take the partition over, as under Balanced.
    pub is_single_active: bool,
    pub chunks: ChunkLimits,
    pub handler_port: u16,
}

enum Link {
    Resting {
        until: Instant,
    },
    Probing,
    Dialling,
    Up(Session),
    /// The connection is closed once the turn is over.
    Leaving(Session),
    Stopped,
}

pub(crate) struct Reader {
    settings: Settings,
    link: Link,
    /// It outlasts its connection while requests are in flight. No other is dialled until then.
    turn: Option<Turn>,
    scheduler: Scheduler,
    locator: Locator,
    /// How many probes, and how many connections, have failed in a row.
    failed_probes: u32,
    failed_connections: u32,
    orders: Orders,
    /// A message that crashes the handler can be set aside only if the next dial does not wait for the handler.
    skips_probe: bool,
    is_stopping: bool,
}

impl Reader {
    pub(crate) fn new(now: Instant, settings: Settings) -> Self {
        Self {
            scheduler: Scheduler::new(settings.limits.clone()),
            settings,
            link: Link::Resting { until: now },
            turn: None,
            locator: Locator::default(),
            failed_probes: 0,
            failed_connections: 0,
            orders: Orders::default(),
            skips_probe: false,
            is_stopping: false,
        }
    }

    pub(crate) fn is_stopped(&self) -> bool {
        matches!(self.link, Link::Stopped)
    }

    /// Takes these events, and adds what is to be done now. Tells when to call it again if no event comes first.
    pub(crate) fn advance(
        &mut self,
        now: Instant,
        events: impl IntoIterator<Item = Event>,
        actions: &mut Vec<Action>,
    ) -> Option<Instant> {
        let step = &mut Step { now, actions, wake_at: None };
        events.into_iter().for_each(|event| self.take(step, event));
        while self.proceed(step) == Progress::Changed {}
        if let Link::Up(session) = &mut self.link {
            session.lookout.advance(step);
        }
        step.wake_at
    }

    fn take(&mut self, step: &mut Step, event: Event) {
        match event {
            Event::Probed { is_listening } if mem::take(&mut self.skips_probe) || is_listening => {
                (self.link, self.failed_probes) = (Link::Dialling, 0);
                step.act(Action::Connect);
            }
            Event::Probed { .. } => {
                self.link = rest(step.now, &mut self.failed_probes, MAX_REST_FOR_HANDLER);
                step.log(Note::AwaitingHandler { port: self.settings.handler_port });
            }
            Event::Connected if self.settings.is_single_active => {
                self.link = Link::Up(Session::single_active(step, self.settings.chunks));
                step.log(Note::Standby);
            }
            Event::Connected => self.link = Link::Up(Session::plain(step.now, self.settings.chunks)),
            Event::Disconnected { cause } => {
                self.rest_after_connection(step.now);
                self.end_turn(None);
                step.log(Note::Disconnected(cause));
            }
            Event::Heard(notice) => self.hear(step, notice),
            Event::HeardFromAnotherNode(committed) => {
                if let Link::Up(session) = &mut self.link {
                    session.lookout.note_another(step.now, committed);
                }
            }
            Event::Answered { offset, outcome } => {
                // The program is told to stop before the sidecar is, so its failures then count for nothing.
                let is_news = !self.is_stopping || outcome == Outcome::Handled;
                let note = self.scheduler.finish(step.now, offset, outcome);
                step.log(note.filter(|_| is_news));
            }
            Event::Written { offset, outcome } => {
                self.orders.note_letter(offset, &outcome);
                step.log(self.scheduler.finish_letter(step.now, offset, outcome));
            }
            Event::Asked(asker, errand) => self.run_errand(step, asker, errand),
            Event::Redriven(outcome) => {
                if let Some(turn) = &mut self.turn {
                    turn.finish_redrive(step, Some(outcome));
                }
            }
            Event::Stop => {
                self.is_stopping = true;
                self.end_turn(Some(step.now + MAX_DRAIN));
            }
        }
    }

    fn run_errand(&mut self, step: &mut Step, asker: Asker, errand: Errand) {
        let reply = match (self.turn.as_mut().filter(|turn| turn.is_delivering()), errand) {
            (Some(turn), Errand::Redrive(message)) => {
                return turn.redrive(step, &self.scheduler, asker, message);
            }
            (Some(turn), Errand::SetAside { message, .. }) => {
                self.orders.take(message, turn, &mut self.scheduler)
            }
            (None, Errand::SetAside { may_subscribe, .. }) => {
                self.skips_probe |=
                    may_subscribe && matches!(self.link, Link::Resting { .. } | Link::Probing);
                Reply::NotHere
            }
            (None, Errand::Redrive(_)) => Reply::NotHere,
        };
        step.act(Action::Reply(asker, reply));
    }

    fn hear(&mut self, step: &mut Step, notice: Notice) {
        let (Link::Up(session) | Link::Leaving(session)) = &mut self.link else { return };
        match notice {
            Notice::Delivered(delivery) => {
                session.inbox.push(delivery);
                session.lookout = Lookout::new(step.now);
            }
            Notice::Committed(committed) => {
                if session.lookout.is_behind(committed) {
                    self.leave(step, Note::NodeBehind);
                }
            }
            Notice::Located(position) => session.note_position(step.now, position),
            Notice::Stored(stored) => {
                step.log(
                    self.turn
                        .as_mut()
                        .and_then(|turn| turn.note_stored(step.now, stored, &mut self.scheduler)),
                );
            }
            Notice::Update { id, is_active } => match &self.turn {
                // Told so twice, it goes on. A new turn would find an inbox that lacks what this one has taken.
                Some(turn) if is_active && turn.is_delivering() => {
                    step.send(Command::Answer { id, from: turn.resume_at(&self.scheduler) });
                }
                _ => {
                    session.note_update(step.now, id, is_active);
                    self.end_turn(Some(step.now + MAX_DRAIN));
                }
            },
        }
    }

    fn end_turn(&mut self, deadline: Option<Instant>) {
        self.turn.iter_mut().for_each(|turn| turn.end(deadline));
    }

    fn proceed(&mut self, step: &mut Step) -> Progress {
        if self.turn.is_some() {
            return self.go_on_with_turn(step);
        }
        match &mut self.link {
            Link::Stopped => return Progress::Settled,
            link if self.is_stopping => {
                step.act(Action::Close);
                *link = Link::Stopped;
            }
            Link::Leaving(_) => {
                step.act(Action::Close);
                self.rest_after_connection(step.now);
            }
            Link::Resting { until } if step.has_reached(*until) => {
                step.act(Action::Probe);
                self.link = Link::Probing;
            }
            Link::Up(session) => {
                let Some(position) = session.advance(step) else { return Progress::Settled };
                if let Some(Start { from, note }) = self.locator.start(step.now, position) {
                    session.begin(step, from);
                    self.scheduler.note_resume_at(from);
                    if self.settings.is_single_active {
                        self.scheduler.note_other_readers();
                    }
                    self.turn = Some(Turn::new(step.now, from, position.stored));
                    step.log(note);
                } else if session.is_node_behind() {
                    self.leave(step, Note::NodeBehind);
                }
            }
            Link::Resting { .. } | Link::Probing | Link::Dialling => return Progress::Settled,
        }
        Progress::Changed
    }

    fn go_on_with_turn(&mut self, step: &mut Step) -> Progress {
        let mut session = match &mut self.link {
            Link::Up(session) | Link::Leaving(session) => Some(session),
            _ => None,
        };
        let Some(turn) = &mut self.turn else { return Progress::Settled };
        if turn.advance(step, &mut self.scheduler, session.as_mut().map(|session| &mut session.inbox)) {
            session.into_iter().for_each(|session| session.note_turn_over(turn.resume_at(&self.scheduler)));
            self.scheduler.clear();
            self.turn = None;
            return Progress::Changed;
        }
        let blocked_at = turn.blocked_at();
        let refused_since = self.scheduler.refused_since().filter(|_| self.settings.is_single_active);
        if !matches!(self.link, Link::Up(_)) {
            Progress::Settled
        } else if refused_since.is_some_and(|since| step.has_reached(since + MAX_REFUSALS)) {
            self.leave(step, Note::LettingGo)
        } else if blocked_at.is_some_and(|at| step.has_reached(at + READ_AGAIN_AFTER)) {
            self.leave(step, None)
        } else {
            Progress::Settled
        }
    }

    fn leave(&mut self, step: &mut Step, why: impl Into<Option<Note>>) -> Progress {
        self.link = match mem::replace(&mut self.link, Link::Stopped) {
            Link::Up(session) => Link::Leaving(session),
            other => other,
        };
        self.end_turn(None);
        step.log(why);
        Progress::Changed
    }

    fn rest_after_connection(&mut self, now: Instant) {
        if matches!(&self.link, Link::Up(session) | Link::Leaving(session) if now >= session.opened_at + STEADY_AFTER)
        {
            self.failed_connections = 0;
        }
        self.link = rest(now, &mut self.failed_connections, MAX_REST_FOR_BROKER);
    }
}

/// Whether one change has made way for another.
#[derive(PartialEq)]
enum Progress {
    Changed,
    Settled,
}

/// Each rest in a row is twice as long as the last.
fn rest(now: Instant, count: &mut u32, longest: Duration) -> Link {
    let span = FIRST_REST.saturating_mul(2_u32.saturating_pow(*count)).min(longest);
    *count = count.saturating_add(1);
    Link::Resting { until: now + span }
}
