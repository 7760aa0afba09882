//! One partition's task: it does what its reader says, and tells it what happens.

use std::{collections::HashMap, future::pending, path::PathBuf, pin::pin, sync::Arc, time::Instant};

use futures::{FutureExt, StreamExt, future::BoxFuture, stream::FuturesUnordered};
use jiff::Timestamp;
use tokio::{
    sync::{Semaphore, mpsc, oneshot, watch},
    time::sleep_until,
};
use weir_broker::stream::{self, Login, Notice, Subscriber, Subscription};
use weir_shared::sidecar::dialogue::{Reply, Source};

use super::{control::Life, handler::Handler, letters::Letters, log::Log, metrics::Series};
use crate::{
    decode::request::{MAX_HEADER_BYTES, Post, Requests},
    note::Note,
    outcome::{Failure, Outcome},
    reader::{Action, Asker, Errand, Event, Reader, Settings},
    schedule::Letter,
};

/// What the partitions share.
pub(super) struct Common {
    pub settings: Settings,
    pub handler: Handler,
    pub letters: Option<Letters>,
    pub secret: String,
    pub login_folder: PathBuf,
    /// A thousand partitions must not all log in at once.
    pub logins: Semaphore,
    /// Each request has a connection with its buffers, and a Balanced pod may have any number of partitions.
    pub request_permits: Semaphore,
}

pub(super) struct Partition {
    pub common: Arc<Common>,
    pub routing_key: String,
    pub subscription: Subscription,
    pub requests: Requests,
    pub series: Series,
}

enum Link<'a> {
    Down,
    Probing(BoxFuture<'a, bool>),
    Dialling(BoxFuture<'a, Result<Subscriber, stream::Error>>),
    Up(Box<Subscriber>),
}

impl Partition {
    /// Returns once it has been told to stop, and has.
    pub(super) async fn run(
        self,
        mut life: watch::Receiver<Life>,
        mut errands: mpsc::Receiver<(Errand, oneshot::Sender<Reply>)>,
    ) {
        let began = Instant::now();
        let mut reader = Reader::new(began, self.common.settings.clone());
        let mut log = Log::new(began, &self.routing_key);
        let (mut link, mut in_flight) = (Link::Down, FuturesUnordered::new());
        let (mut events, mut actions, mut is_stopping) = (Vec::new(), Vec::new(), false);
        let (mut timer, mut stop) =
            (pin!(sleep_until(began.into())), pin!(life.wait_for(|it| *it != Life::Running).map(drop)));
        // Letters, redrives and questions to other nodes are rare, so they are kept apart from the requests.
        let (mut others, mut askers) = (FuturesUnordered::new(), Askers::default());
        loop {
            let now = Instant::now();
            let wake_at = reader.advance(now, events.drain(..), &mut actions);
            for action in actions.drain(..) {
                match action {
                    Action::Probe => link = Link::Probing(self.common.handler.is_listening().boxed()),
                    Action::Connect => link = Link::Dialling(self.connect().boxed()),
                    Action::Send(command) => link.send(command),
                    Action::AskAnotherNode => others.push(self.ask_another_node().boxed()),
                    Action::Close => link.close().await,
                    Action::Post(post) => in_flight.push(self.post(post, now)),
                    Action::Write(letter) => others.push(self.write(letter).boxed()),
                    Action::Redrive(post) => others.push(self.redrive(post, now).boxed()),
                    Action::Reply(asker, reply) => askers.reply(asker, reply),
                    Action::Abandon => {
                        in_flight.clear();
                        others.clear();
                    }
                    Action::Log(note) => {
                        self.series.without_key.inc_by(matches!(note, Note::NoKey { .. }).into());
                        log.add(now, note);
                    }
                }
            }
            self.series.in_flight.set(in_flight.len() as i64);
            if reader.is_stopped() {
                return;
            }
            let wake_at = wake_at.into_iter().chain(log.flush(now)).min();
            if let Some(at) = wake_at.filter(|at| *at != timer.deadline().into_std()) {
                timer.as_mut().reset(at.into());
            }
            // The connection comes before the answers, so that a handover is heard however busy the handler keeps this.
            tokio::select! {
                biased;
                () = &mut stop, if !is_stopping => {
                    is_stopping = true;
                    events.push(Event::Stop);
                }
                event = link.next() => events.push(event),
                Some(event) = others.next(), if !others.is_empty() => events.push(event),
                Some((errand, asker)) = errands.recv() => events.push(Event::Asked(askers.add(asker), errand)),
                Some(first) = in_flight.next() => {
                    let (now, mut next) = (Instant::now(), Some(first));
                    while let Some((offset, outcome, began)) = next {
                        if !is_stopping || outcome == Outcome::Handled {
                            self.series.count(&outcome, now - began);
                        }
                        events.push(Event::Answered { offset, outcome });
                        next = in_flight.next().now_or_never().flatten();
                    }
                }
                () = &mut timer, if wake_at.is_some() => {}
            }
        }
    }

    /// The Secret is read anew each time, so that a rotation needs no restart.
    async fn connect(&self) -> Result<Subscriber, stream::Error> {
        let _turn = self.common.logins.acquire().await;
        let login = Login::read(&self.common.secret, &self.common.login_folder)?;
        Subscriber::connect(&login, &self.subscription).await
    }

    async fn ask_another_node(&self) -> Event {
        let committed = async {
            let mut other = self.connect().await.ok()?;
            other.send(stream::Command::FindCommitted);
            let Ok(Notice::Committed(committed)) = other.receive().await else { return None };
            other.close().await;
            committed
        };
        Event::HeardFromAnotherNode(committed.await)
    }

    async fn post(&self, post: Post, began: Instant) -> (u64, Outcome, Instant) {
        let _permit = self.common.request_permits.acquire().await;
        let outcome = match self.requests.build(&post) {
            Ok(request) => self.common.handler.post(request).await,
            Err(_) => Outcome::Failed(Failure::TooManyHeaders(MAX_HEADER_BYTES)),
        };
        (post.message.offset, outcome, began)
    }

    async fn redrive(&self, post: Post, began: Instant) -> Event {
        let (_, outcome, _) = self.post(post, began).await;
        self.series.count(&outcome, began.elapsed());
        Event::Redriven(outcome)
    }

    async fn write(&self, Letter { message, reason }: Letter) -> Event {
        let offset = message.offset;
        let source = Source {
            partition: self.subscription.stream.clone(),
            routing_key: self.routing_key.clone(),
            offset,
            written_at: message.origin.written_at,
            set_aside_at: Timestamp::now(),
            reason: reason.to_string(),
        };
        let outcome = match &self.common.letters {
            Some(letters) => letters.write(message, source).await.map_err(|error| explain(&error)),
            None => Err("the sidecar has not been told where they go".to_owned()),
        };
        self.series.dead_letters.inc_by(outcome.is_ok().into());
        Event::Written { offset, outcome }
    }
}

/// Those who wait for a reply.
#[derive(Default)]
struct Askers {
    last: Asker,
    waiting: HashMap<Asker, oneshot::Sender<Reply>>,
}

impl Askers {
    fn add(&mut self, asker: oneshot::Sender<Reply>) -> Asker {
        self.last += 1;
        self.waiting.insert(self.last, asker);
        self.last
    }

    fn reply(&mut self, asker: Asker, reply: Reply) {
        drop(self.waiting.remove(&asker).map(|asker| asker.send(reply)));
    }
}

impl Link<'_> {
    /// It may be given up at any time, and called again.
    async fn next(&mut self) -> Event {
        let (link, event) = match self {
            Self::Down => pending().await,
            Self::Probing(probe) => (Self::Down, Event::Probed { is_listening: probe.await }),
            Self::Dialling(dial) => match dial.await {
                Ok(subscriber) => (Self::Up(Box::new(subscriber)), Event::Connected),
                Err(error) => (Self::Down, disconnected(&error)),
            },
            Self::Up(subscriber) => match subscriber.receive().await {
                Ok(notice) => return Event::Heard(notice),
                Err(error) => (Self::Down, disconnected(&error)),
            },
        };
        *self = link;
        event
    }

    fn send(&mut self, command: stream::Command) {
        if let Self::Up(subscriber) = self {
            subscriber.send(command);
        }
    }

    async fn close(&mut self) {
        if let Self::Up(subscriber) = std::mem::replace(self, Self::Down) {
            subscriber.close().await;
        }
    }
}

fn disconnected(error: &stream::Error) -> Event {
    Event::Disconnected { cause: explain(error) }
}

fn explain(error: &stream::Error) -> String {
    use stream::Error::{Garbled, HugeFrame, Tls, Unauthorized, Unreachable};
    let remedy = match error {
        Unauthorized => "; check username and password in delivery.connectionSecret",
        Tls(_) => "; check the scheme of streamUri, and the certificates, in delivery.connectionSecret",
        Unreachable(_) | HugeFrame(_) | Garbled => "; check streamUri in delivery.connectionSecret",
        _ => "",
    };
    format!("{error}{remedy}")
}
