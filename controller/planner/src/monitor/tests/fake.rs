//! Three nodes behind one address, each of which can be wrong in the ways that RabbitMQ's are.

use std::{
    cell::{RefCell, RefMut},
    collections::HashMap,
    rc::Rc,
    time::Duration,
};

use jiff::{SignedDuration, Timestamp};
use tokio::time::{Instant, sleep};
use weir_shared::partition::{Chunk, Extent, Peek, Refusal, Row};

use super::log::Log;
use crate::{
    broker::{Answers, Broker, Node, WritableBroker},
    testing::at,
};

const ROUND_TRIP: Duration = Duration::from_millis(1);
const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Default)]
pub(super) enum State {
    #[default]
    Sound,
    /// The leader of old. It has its own copy of each stream, with how many of its chunks were committed.
    CutOff(HashMap<String, (Log, usize)>),
    /// It gains a chunk at each `step`. Unless it is `needed` for a commit, it hears how far the others are.
    CatchingUp {
        since: Timestamp,
        had: usize,
        step: SignedDuration,
        is_needed: bool,
    },
    /// Just after an election, it knows of no committed chunk.
    Elected,
    NoReplicaOf(&'static str),
    Hanging,
}

#[derive(Default)]
pub(super) struct Cluster {
    /// As the majority has them.
    pub streams: HashMap<String, Log>,
    pub nodes: [State; 3],
    /// The node that the address always leads to. Otherwise they take turns.
    pub pinned: Option<usize>,
    pub is_port_closed: bool,
    pub is_list_hanging: bool,
    pub are_names_failing: bool,
    pub is_too_old: bool,
    pub refuses_stores: bool,
    /// How far the leader's clock is ahead.
    pub skew: SignedDuration,
    pub rows: Vec<Row>,
    /// The node that takes the next store under this name is cut off just before.
    pub cut_off_at: Option<&'static str>,
    pub calls: Calls,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Calls {
    pub dials: usize,
    pub lists: usize,
    pub offsets: usize,
    pub extents: usize,
    pub peeks: usize,
    pub stores: usize,
    /// Each nudge's stream, and the number of its subscriptions.
    pub nudges: Vec<(String, usize)>,
}

impl Cluster {
    pub(super) fn cut_off(&mut self, node: usize) {
        let copies = self.streams.iter().map(|(name, log)| (name.clone(), (log.clone(), log.chunks.len())));
        self.nodes[node] = State::CutOff(copies.collect());
    }

    /// The node's stream, with how many chunks it calls committed, and how many it has.
    fn seen_from(&self, node: usize, stream: &str, now: Timestamp) -> Result<(&Log, usize, usize), Refusal> {
        if let State::CutOff(copies) = &self.nodes[node] {
            let (log, committed) = copies.get(stream).ok_or(Refusal::Missing)?;
            return Ok((log, *committed, log.chunks.len()));
        }
        let log = self.streams.get(stream).ok_or(Refusal::Missing)?;
        let all = log.chunks.len();
        Ok(match self.nodes[node] {
            State::CatchingUp { since, had, step, is_needed } => {
                let has = all.min(had + now.duration_since(since).div_duration_f64(step) as usize);
                (log, if is_needed && has < all { has.saturating_sub(3) } else { all }, has)
            }
            State::Elected => (log, 0, all),
            _ => (log, all, all),
        })
    }
}

#[derive(Clone)]
pub(super) struct Fake {
    cluster: Rc<RefCell<Cluster>>,
    began: Instant,
}

impl Fake {
    pub(super) fn new() -> Self {
        Self { cluster: Rc::default(), began: Instant::now() }
    }

    pub(super) fn cluster(&self) -> RefMut<'_, Cluster> {
        self.cluster.borrow_mut()
    }

    async fn reach(&self, node: usize) -> Result<(), String> {
        if matches!(self.cluster().nodes[node], State::Hanging) {
            sleep(TIMEOUT).await;
            return Err("no answer".to_owned());
        }
        sleep(ROUND_TRIP).await;
        if self.cluster().is_port_closed { Err("closed".to_owned()) } else { Ok(()) }
    }
}

pub(super) struct Connection {
    fake: Fake,
    node: usize,
}

impl Connection {
    async fn answer<Q, T>(
        &self,
        questions: &[Q],
        answer: impl Fn(&mut Cluster, &Q, Timestamp) -> Result<T, Refusal>,
    ) -> Answers<T> {
        if !questions.is_empty() {
            self.fake.reach(self.node).await?;
        }
        let now = self.fake.now();
        Ok(questions.iter().map(|question| answer(&mut self.fake.cluster(), question, now)).collect())
    }
}

impl Node for Connection {
    async fn offsets(&mut self, names_on_streams: &[(&str, &str)]) -> Answers<Option<u64>> {
        self.answer(names_on_streams, |cluster, (name, stream), now| {
            cluster.calls.offsets += 1;
            Ok(cluster.seen_from(self.node, stream, now)?.0.offsets.get(*name).copied())
        })
        .await
    }

    async fn extents(&mut self, streams: &[&str]) -> Answers<Option<Extent>> {
        self.answer(streams, |cluster, stream, now| {
            cluster.calls.extents += 1;
            let (log, committed, has) = cluster.seen_from(self.node, stream, now)?;
            let start_of = |number: usize| log.chunks[number - 1].0.first;
            match (committed, has) {
                (0, 0) => Ok(None),
                (0, _) | (_, 0) => Err(Refusal::Behind),
                _ => Ok(Some(Extent {
                    first: start_of(1),
                    committed: start_of(committed),
                    last: start_of(has),
                })),
            }
        })
        .await
    }

    async fn peek(&mut self, peeks: &[(&str, Peek)]) -> Answers<Option<Chunk>> {
        self.answer(peeks, |cluster, (stream, peek), now| {
            cluster.calls.peeks += 1;
            if matches!(cluster.nodes[self.node], State::NoReplicaOf(lacked) if lacked == *stream) {
                return Err(Refusal::NoReplica);
            }
            let (log, committed, has) = cluster.seen_from(self.node, stream, now)?;
            Ok(log.peek(*peek, committed.min(has)))
        })
        .await
    }
}

impl Broker for Fake {
    type Node = Connection;

    fn now(&self) -> Timestamp {
        at(0) + self.began.elapsed()
    }

    async fn sleep(&self, span: SignedDuration) {
        sleep(span.try_into().unwrap_or_default()).await;
    }

    async fn dial(&self) -> Result<Connection, String> {
        let node = {
            let mut cluster = self.cluster();
            cluster.calls.dials += 1;
            cluster.pinned.unwrap_or((cluster.calls.dials - 1) % 3)
        };
        self.reach(node).await?;
        Ok(Connection { fake: self.clone(), node })
    }

    async fn subscriptions(&self, names_on_streams: &[(&str, &str)]) -> Result<Vec<Row>, String> {
        self.cluster().calls.lists += 1;
        if self.cluster().is_list_hanging {
            std::future::pending::<()>().await;
        }
        sleep(ROUND_TRIP).await;
        let is_wanted = |row: &&Row| names_on_streams.iter().any(|(_, stream)| *stream == row.stream);
        Ok(self.cluster().rows.iter().filter(is_wanted).cloned().collect())
    }

    async fn connection_times(&self) -> Result<HashMap<String, Timestamp>, String> {
        Ok([("a".to_owned(), at(-99)), ("late".to_owned(), at(9))].into())
    }

    async fn all_offsets(&self, stream: &str) -> Result<HashMap<String, u64>, String> {
        if self.cluster().are_names_failing {
            return Err("no names".to_owned());
        }
        Ok(self.cluster().streams[stream].offsets.clone())
    }

    async fn is_too_old(&self) -> bool {
        self.cluster().is_too_old
    }
}

impl WritableBroker for Fake {
    async fn store(&self, node: &mut Connection, offsets: &[(&str, &str, u64)]) -> Result<(), String> {
        self.reach(node.node).await?;
        let cluster = &mut *self.cluster();
        for (name, stream, offset) in offsets {
            cluster.calls.stores += 1;
            if cluster.cut_off_at.take_if(|awaited| awaited == name).is_some() {
                cluster.cut_off(node.node);
            }
            let log = match &mut cluster.nodes[node.node] {
                State::CutOff(copies) => copies.get_mut(*stream).map(|(log, _)| log),
                _ => cluster.streams.get_mut(*stream),
            };
            if let Some(log) = log.filter(|_| !cluster.refuses_stores) {
                log.store(name, *offset, self.now() + cluster.skew);
            }
        }
        Ok(())
    }

    /// As beside a member that does not step down.
    async fn nudge(
        &self,
        _: &mut Connection,
        _: &str,
        (_, stream): (&str, &str),
        subscriptions: usize,
    ) -> Result<Option<bool>, String> {
        self.cluster().calls.nudges.push((stream.to_owned(), subscriptions));
        sleep(Duration::from_secs(6)).await;
        Ok(Some(false))
    }
}
