//! The sidecars, their handlers, and the wires to the broker.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    time::{Duration, Instant},
};

use fastrand::Rng;
use http::StatusCode;
use weir_broker::stream::Command;
use weir_shared::consumer::{Key, MAX_AHEAD, Ordering};

use super::{
    agenda::{Agenda, Happening},
    broker::{Broker, Surroundings},
    log::Published,
    promises::Promises,
    tally::Tally,
};
use crate::{
    decode::{chunk::Message, request::Post},
    note::Note,
    outcome::{Absence, Failure, Outcome},
    reader::{Action, ChunkLimits, Event, Reader, Settings},
    schedule::Limits,
};

/// Forty-five seconds for the requests, and five for the store.
const MAX_STOP: Duration = Duration::from_secs(50);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Mood {
    Well,
    Slow,
    Flaky,
    Failing,
    Rejecting,
    Hanging,
    Busy,
    Gone,
}

pub(super) struct Process {
    reader: Reader,
    wake_at: Option<Instant>,
    pub connection: Option<usize>,
    /// When its last command will arrive. None overtakes another.
    last_arrival: Instant,
    /// By the number of the request.
    pub in_flight: BTreeMap<u64, Published>,
    pub letters: BTreeMap<u64, Message>,
    pub redrive: Option<u64>,
    /// Those who wait for its reply.
    pub askers: HashSet<u64>,
    /// The ids of the messages that it has been answered 2xx to.
    handled: HashSet<usize>,
    pub stopping_since: Option<Instant>,
    pub mood: Mood,
}

pub(super) struct World {
    pub rng: Rng,
    pub agenda: Agenda,
    pub broker: Broker,
    pub processes: BTreeMap<usize, Process>,
    pub tally: Tally,
    /// It has only stops, handovers and failed attempts, after which a message must not come twice.
    pub is_gentle: bool,
    pub keys: u32,
    /// The handlers fail at each message with one of these.
    pub bad_keys: BTreeSet<u32>,
    pub is_broker_down: bool,
    pub refuses_letters: bool,
    pub last_letter: Option<Message>,
    pub last_failed: Option<Message>,
    /// Whether the stored offset has ever gone back, or gone.
    pub has_lost_a_store: bool,
    /// The connections that the broker has ended, or that lead nowhere, and whose sidecars have yet to notice.
    pub dead_connections: BTreeSet<usize>,
    settings: Settings,
    timeout: Duration,
    pub promises: Promises,
    numbers: usize,
    is_printed: bool,
}

impl World {
    pub(super) fn new(seed: u64, is_printed: bool) -> Self {
        let mut rng = Rng::with_seed(seed);
        let ordering = rng.choice([Ordering::Partition, Ordering::Key, Ordering::None]).unwrap();
        let limits = Limits {
            ordering,
            key: Some(Key::Json(vec!["1".into()])),
            concurrency: if ordering == Ordering::Partition { 1 } else { rng.choice([1, 2, 16]).unwrap() },
            window_bytes: rng.choice([1, 5000, 1 << 20, 1 << 20]).unwrap(),
            max_letters_in_a_row: rng.choice([None, Some(1), Some(10)]).unwrap(),
        };
        let mut broker = Broker::default();
        (broker.is_single_active, broker.index) = (rng.bool(), rng.usize(..6));
        broker.max_latency_millis = rng.choice([1, 10, 300]).unwrap();
        let settings = Settings {
            limits,
            is_single_active: broker.is_single_active,
            chunks: ChunkLimits::new(1 << 20, rng.choice([1, 100]).unwrap()),
            handler_port: 80,
        };
        let mut world = Self {
            is_gentle: rng.u8(..4) == 0,
            keys: rng.choice([1, 5, 200]).unwrap(),
            timeout: Duration::from_secs(rng.choice([2, 20, 120]).unwrap()),
            rng,
            agenda: Agenda::new(),
            broker,
            processes: BTreeMap::new(),
            tally: Tally::default(),
            bad_keys: BTreeSet::new(),
            is_broker_down: false,
            refuses_letters: false,
            last_letter: None,
            last_failed: None,
            has_lost_a_store: false,
            dead_connections: BTreeSet::new(),
            settings,
            promises: Promises::new(ordering),
            numbers: 0,
            is_printed,
        };
        world.print(format_args!("{:?}, gentle: {}", world.settings.clone(), world.is_gentle));
        world.start();
        world
    }

    pub(super) fn print(&self, line: std::fmt::Arguments) {
        if self.is_printed {
            println!("{:9.3} {:.200}", self.agenda.elapsed().as_secs_f64(), line.to_string());
        }
    }

    pub(super) fn number(&mut self) -> usize {
        self.numbers += 1;
        self.numbers
    }

    pub(super) fn with_broker(&mut self, act: impl FnOnce(&mut Broker, &mut Surroundings)) {
        let Self { broker, agenda, rng, tally, .. } = self;
        act(broker, &mut Surroundings { agenda, rng, tally });
    }

    pub(super) fn start(&mut self) {
        let (id, now) = (self.number(), self.agenda.now);
        let process = Process {
            reader: Reader::new(now, self.settings.clone()),
            wake_at: None,
            connection: None,
            last_arrival: now,
            in_flight: BTreeMap::new(),
            letters: BTreeMap::new(),
            redrive: None,
            askers: HashSet::new(),
            handled: HashSet::new(),
            stopping_since: None,
            mood: Mood::Well,
        };
        self.processes.insert(id, process);
        self.advance(id, None);
    }

    pub(super) fn stop(&mut self, id: usize) {
        if self.processes.get_mut(&id).unwrap().stopping_since.replace(self.agenda.now).is_none() {
            self.advance(id, Some(Event::Stop));
        }
    }

    /// What it has sent still arrives.
    pub(super) fn close(&mut self, id: usize) {
        let process = self.processes.get_mut(&id).unwrap();
        if let Some(connection) = process.connection.take() {
            self.agenda
                .at(process.last_arrival.max(self.agenda.now), Happening::BrokerNoticesClose { connection });
        }
    }

    pub(super) fn run_for(&mut self, span: Duration) {
        let end = self.agenda.now + span;
        while let Some(happening) = self.agenda.next_before(end) {
            self.happen(happening);
        }
        let now = self.agenda.now;
        let is_late = |process: &Process| process.stopping_since.is_some_and(|since| now > since + MAX_STOP);
        assert!(!self.processes.values().any(is_late), "a stop takes too long");
        let overdue = self.broker.overdue(now).find(|connection| !self.dead_connections.contains(connection));
        assert_eq!(overdue, None, "an update is not answered in time");
    }

    /// It stalls if nothing is handled for longer than all of the waits take together.
    pub(super) fn run_until(&mut self, what: &str, is_done: fn(&Self) -> bool) {
        let (mut left, mut idle_seconds) = (usize::MAX, 0);
        while !is_done(self) {
            self.run_for(Duration::from_secs(5));
            let before = std::mem::replace(&mut left, self.promises.unhandled(&self.broker.log).count());
            idle_seconds = if left < before { 0 } else { idle_seconds + 5 };
            let first = self.promises.unhandled(&self.broker.log).next();
            assert!(
                idle_seconds < 400,
                "it stalls while waiting for {what}; the first unhandled is {first:?}"
            );
        }
    }

    /// The window of a history that is short of memory may hold a single message.
    pub(super) fn has_done_what_it_can(&self) -> bool {
        let log = &self.broker.log;
        // A sidecar gives up no message that it has in hand, even once retention has dropped it.
        if log.messages[..log.first_kept].iter().any(|message| self.is_bad(message)) {
            return true;
        }
        let unhandled = Vec::from_iter(self.promises.unhandled(log));
        let Some(first) = unhandled.first() else { return true };
        let reach = if self.settings.limits.window_bytes < 1 << 20 { 1 } else { MAX_AHEAD as usize };
        let mut bad: Vec<&Published> = Vec::new();
        unhandled.iter().take_while(|message| message.id < first.id + reach).all(|message| {
            let is_held = bad.iter().any(|earlier| self.promises.must_follow(message, earlier));
            if self.is_bad(message) && !is_held {
                bad.push(message);
            }
            is_held || self.is_bad(message)
        })
    }

    pub(super) fn is_at_rest(&self) -> bool {
        let log = &self.broker.log;
        self.promises.unhandled(log).next().is_none()
            && log.kept().last().is_none_or(|it| log.stored == Some(it.offset))
    }

    /// A message that has been handled once is no bad one.
    fn is_bad(&self, message: &Published) -> bool {
        message.key.is_some_and(|key| self.bad_keys.contains(&key)) && !self.promises.is_handled(message.id)
    }

    fn holder_of(&self, connection: usize) -> Option<usize> {
        self.processes.iter().find(|(_, process)| process.connection == Some(connection)).map(|(id, _)| *id)
    }

    fn happen(&mut self, happening: Happening) {
        if !matches!(happening, Happening::Wake { .. }) {
            self.print(format_args!("{happening:?}"));
        }
        match happening {
            Happening::Wake { process } => {
                if self.processes.get(&process).is_some_and(|it| it.wake_at == Some(self.agenda.now)) {
                    self.advance(process, None);
                }
            }
            Happening::Probed { process } => {
                let is_listening = self.processes.get(&process).is_some_and(|it| it.mood != Mood::Gone);
                self.advance(process, Some(Event::Probed { is_listening }));
            }
            Happening::AnotherNodeAnswers { process } => {
                let committed = self.broker.committed().filter(|_| !self.is_broker_down);
                self.advance(process, Some(Event::HeardFromAnotherNode(committed)));
            }
            Happening::Dialled { process } => self.finish_dial(process),
            Happening::Answered { process, request, outcome } => self.answer(process, request, outcome),
            Happening::Redriven { process, request, outcome } => {
                self.answer_letter(process, request, outcome)
            }
            Happening::Written { process, request, outcome } => {
                self.confirm_letter(process, request, outcome)
            }
            Happening::ReachesBroker { connection, .. } | Happening::ReachesSidecar { connection, .. }
                if self.dead_connections.contains(&connection) => {}
            Happening::ReachesBroker { connection, command } => {
                if let Command::Store(offset) = command {
                    self.promises.check_store(&self.broker.log, offset);
                    if self.is_gentle {
                        self.promises.check_last_letter(&self.broker.log, offset, self.broker.last_letter);
                    }
                    self.has_lost_a_store |= Some(offset) < self.broker.log.stored;
                }
                self.with_broker(|broker, around| broker.take(around, connection, command));
            }
            Happening::ReachesSidecar { connection, notice } => {
                self.holder_of(connection)
                    .into_iter()
                    .for_each(|id| self.advance(id, Some(Event::Heard(notice.clone()))));
            }
            Happening::BrokerNoticesClose { connection } => {
                self.with_broker(|broker, it| broker.close(it, connection))
            }
            Happening::SidecarNoticesClose { connection } => {
                if let Some(id) = self.holder_of(connection) {
                    self.processes.get_mut(&id).unwrap().connection = None;
                    self.advance(id, Some(Event::Disconnected { cause: "dropped".into() }));
                }
            }
        }
    }

    fn finish_dial(&mut self, id: usize) {
        let connection = self.number();
        let Some(process) = self.processes.get_mut(&id) else { return };
        if self.is_broker_down {
            return self.advance(id, Some(Event::Disconnected { cause: "down".into() }));
        }
        process.connection = Some(connection);
        let opened = self.broker.open(connection, self.agenda.now);
        if !self.is_gentle && self.rng.u8(..8) == 0 {
            opened.looks_behind = self.rng.u32(..20);
        }
        self.advance(id, Some(Event::Connected));
    }

    pub(super) fn advance(&mut self, id: usize, event: Option<Event>) {
        let Some(process) = self.processes.get_mut(&id) else { return };
        let mut actions = Vec::new();
        let wake_at = process.reader.advance(self.agenda.now, event, &mut actions);
        if let Some(at) = wake_at.filter(|_| wake_at != process.wake_at) {
            assert!(at > self.agenda.now, "it would spin");
            self.agenda.at(at, Happening::Wake { process: id });
        }
        process.wake_at = wake_at;
        let is_stopped = process.reader.is_stopped();
        actions.into_iter().for_each(|action| self.act(id, action));
        if is_stopped {
            let Process { in_flight, letters, askers, .. } = self.processes.remove(&id).unwrap();
            assert!(in_flight.is_empty() && letters.is_empty() && askers.is_empty());
            self.tally.count("a stop that was finished");
        }
    }

    fn act(&mut self, id: usize, action: Action) {
        self.print(format_args!("process {id}: {action:?}"));
        let process = self.processes.get_mut(&id).unwrap();
        let latency = self.rng.u64(1..=self.broker.max_latency_millis);
        match action {
            Action::Probe => self.agenda.after(1, Happening::Probed { process: id }),
            Action::Connect => self.agenda.after(latency, Happening::Dialled { process: id }),
            Action::Send(command) => {
                let connection = process.connection.expect("it sends without a connection");
                process.last_arrival =
                    process.last_arrival.max(self.agenda.now + Duration::from_millis(latency));
                self.agenda.at(process.last_arrival, Happening::ReachesBroker { connection, command });
            }
            Action::AskAnotherNode => {
                self.agenda.after(latency, Happening::AnotherNodeAnswers { process: id })
            }
            Action::Close => self.close(id),
            Action::Post(post) => self.post(id, &post),
            Action::Write(letter) => self.write_letter(id, &letter),
            Action::Redrive(post) => self.post_letter(id, &post),
            Action::Reply(asker, reply) => self.take_reply(id, asker, &reply),
            Action::Abandon => {
                (process.in_flight, process.letters, process.redrive) = Default::default();
                self.tally.count("a request that was abandoned");
            }
            Action::Log(Note::LettingGo) => self.tally.count("a partition that was let go"),
            Action::Log(Note::NodeBehind) => self.tally.count("a node that was behind"),
            Action::Log(Note::Unreadable(_)) => self.tally.count("a chunk that could not be read"),
            Action::Log(Note::BeyondTheEnd { .. }) => panic!("no offset was stored beyond the end"),
            Action::Log(_) => {}
        }
    }

    fn post(&mut self, id: usize, post: &Post) {
        let (message, process) = (self.published(&post.message), &self.processes[&id]);
        assert!(process.redrive.is_none(), "it begins a request beside a redrive");
        assert_eq!(post.message.offset, message.offset);
        assert!(process.stopping_since.is_none(), "it begins a request while it stops");
        assert!(process.in_flight.len() < self.settings.limits.concurrency, "too many are in flight");
        let clashes =
            |other: &Published| other.id == message.id || self.promises.must_follow(&message, other);
        assert!(
            !process.in_flight.values().any(clashes),
            "{message:?} is sent beside {:?}",
            process.in_flight
        );
        match self.promises.check_request(&self.broker.log, &message) {
            ahead if ahead == MAX_AHEAD as usize - 1 => self.tally.count("a full window"),
            ahead if ahead > process.in_flight.len() => {
                self.tally.count("a message that passed a failing one")
            }
            _ => {}
        }
        if self.promises.is_handled(message.id) {
            self.tally.count("a repeat");
            assert!(
                !self.is_gentle || self.promises.ordering != Ordering::Partition,
                "{message:?} is repeated"
            );
            let may_repeat_its_own = self.has_lost_a_store || self.broker.is_single_active;
            assert!(
                may_repeat_its_own || !process.handled.contains(&message.id),
                "it repeats its own {message:?}"
            );
        }
        let (millis, outcome) = self.outcome(process.mood, &message);
        if outcome != Outcome::Handled {
            self.last_failed = Some(post.message.clone());
        }
        let request = self.number() as u64;
        self.processes.get_mut(&id).unwrap().in_flight.insert(request, message);
        self.agenda.after(millis, Happening::Answered { process: id, request, outcome });
    }

    pub(super) fn outcome(&mut self, mood: Mood, message: &Published) -> (u64, Outcome) {
        let failed = Outcome::Failed(Failure::Status(StatusCode::INTERNAL_SERVER_ERROR));
        match mood {
            Mood::Gone => (1, Outcome::Away(Absence::Refused("refused".into()))),
            Mood::Busy => {
                let retry_after = Duration::from_secs(self.rng.choice([0, 0, 3, 100]).unwrap());
                (1, Outcome::Away(Absence::Busy { status: StatusCode::TOO_MANY_REQUESTS, retry_after }))
            }
            Mood::Hanging => {
                self.tally.count("a timeout");
                (self.timeout.as_millis() as u64, Outcome::Failed(Failure::TimedOut(self.timeout)))
            }
            Mood::Failing => (self.rng.u64(1..20), failed),
            Mood::Rejecting if self.rng.u8(..4) > 0 => (self.rng.u64(1..20), Outcome::Rejected("bad".into())),
            Mood::Flaky if self.rng.u8(..3) == 0 => (self.rng.u64(1..20), failed),
            _ if self.is_bad(message) => (self.rng.u64(1..20), failed),
            Mood::Slow => (self.rng.u64(1..2000), Outcome::Handled),
            Mood::Well | Mood::Flaky | Mood::Rejecting => (self.rng.u64(1..20), Outcome::Handled),
        }
    }

    fn answer(&mut self, id: usize, request: u64, outcome: Outcome) {
        let Some(process) = self.processes.get_mut(&id) else { return };
        let Some(message) = process.in_flight.remove(&request) else { return };
        if outcome == Outcome::Handled {
            process.handled.insert(message.id);
            self.promises.note_handled(&self.broker.log, message.id);
        }
        self.promises.asked.extend(matches!(outcome, Outcome::Rejected(_)).then_some(message.id));
        self.advance(id, Some(Event::Answered { offset: message.offset, outcome }));
    }
}
