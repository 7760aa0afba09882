//! Asking about many partitions at once. Each answer is in the place of its question.

use std::time::Duration;

use tokio::{sync::SemaphorePermit, time::sleep};
use weir_shared::{fault::word, naming::RESERVING_NAME};

use super::{
    address::Address,
    error::{Error, Refusal},
    frame::{self, Answer, Chunk, NO_OFFSET, OK, Request, Start},
    session::{Reply, Session},
};
use crate::client::Broker;

const QUERIES_AT_ONCE: usize = 500;
/// Each may bring a chunk of some megabytes, and a batch has one deadline.
const PEEKS_AT_ONCE: usize = 25;
/// Of three nodes picked at random, a given one would be missed once in 130 times. The next round tries again.
const MAX_CONNECTIONS: usize = 12;
/// A handover is waited for this often, and this long each time.
const HANDOVER_CHECKS: (u32, Duration) = (12, Duration::from_millis(250));

/// A store shows in the stream's extent once it is committed, which is waited for this often and this long.
const COMMIT_CHECKS: (u64, Duration) = (20, Duration::from_millis(50));

/// Where a stream's chunks begin. A stored offset takes up a chunk too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extent {
    pub first: u64,
    pub last_committed: u64,
}

pub(super) type Answers<T> = Result<Vec<Result<T, Refusal>>, Error>;

/// The answers, unless one of the streams was refused.
pub fn all_of<T>(
    streams: impl IntoIterator<Item: AsRef<str>>,
    answers: Vec<Result<T, Refusal>>,
) -> Result<Vec<T>, Error> {
    let named = streams.into_iter().zip(answers);
    named
        .map(|(stream, answer)| answer.map_err(|refusal| Error::Refused(word(stream.as_ref()), refusal)))
        .collect()
}

/// Needs only read permission on the streams. After an [`Error`], connect a new one.
pub struct Probe<'a> {
    broker: &'a Broker,
    vhost: &'a str,
    address: Address,
    sessions: Vec<Session>,
    _turn: Option<SemaphorePermit<'a>>,
}

impl<'a> Probe<'a> {
    pub async fn connect(broker: &'a Broker, vhost: &'a str) -> Result<Self, Error> {
        let (address, _turn) = (Address::of(broker).await?, broker.line.probes.acquire().await.ok());
        let mut probe = Self { broker, vhost, address, sessions: Vec::new(), _turn };
        probe.session(0).await?;
        Ok(probe)
    }

    /// The offset that `name` has stored on each stream, if it has one.
    pub async fn stored_offsets(&mut self, name: &str, streams: &[String]) -> Answers<Option<u64>> {
        let requests = Vec::from_iter(streams.iter().map(|stream| Request::QueryOffset { name, stream }));
        let read = |reply: Reply| match (reply.code, reply.answer) {
            (OK, Answer::Offset(offset)) => Ok(Ok(Some(offset))),
            (OK, _) => Err(Error::Garbled),
            (NO_OFFSET, _) => Ok(Ok(None)),
            (code, _) => Ok(Err(Refusal::of(code))),
        };
        self.query(&requests).await?.into_iter().map(read).collect()
    }

    /// The extent of each stream, unless it is empty.
    pub async fn extents(&mut self, streams: &[String]) -> Answers<Option<Extent>> {
        let requests = Vec::from_iter(streams.iter().map(|stream| Request::StreamStats { stream }));
        let read = |reply: Reply| match (reply.code, reply.answer) {
            (OK, Answer::Stats { first, committed }) => {
                Ok(Ok(first.zip(committed).map(|(first, last_committed)| Extent { first, last_committed })))
            }
            (OK, _) => Err(Error::Garbled),
            (code, _) => Ok(Err(Refusal::of(code))),
        };
        self.query(&requests).await?.into_iter().map(read).collect()
    }

    /// The first chunk of messages that reaches each start, if there is one. It may begin before that offset.
    ///
    /// Only a node that has a copy of the stream can tell. So the address is dialled again, for those that one lacks.
    pub async fn peek(&mut self, peeks: &[(&str, Start)]) -> Answers<Option<Chunk>> {
        let mut answers = vec![Err(Refusal::Unavailable); peeks.len()];
        for connection in 0..MAX_CONNECTIONS {
            let unanswered =
                peeks.iter().zip(&mut answers).filter(|(_, answer)| **answer == Err(Refusal::Unavailable));
            let mut unanswered = Vec::from_iter(unanswered);
            for batch in unanswered.chunks_mut(PEEKS_AT_ONCE) {
                // The broker sends the chunk before it answers the Unsubscribe, so finding none takes no waiting.
                let pair = |&(stream, start)| [Request::Subscribe { stream, start }, Request::Unsubscribe];
                let requests = Vec::from_iter(batch.iter().flat_map(|(peek, _)| pair(*peek)));
                let replies = self.session(connection).await?.exchange(&requests).await?;
                for ((_, answer), [subscribed, ended]) in batch.iter_mut().zip(replies.as_chunks().0) {
                    **answer = match (subscribed.code, ended.code) {
                        (OK, OK) => Ok(subscribed.chunk.or(ended.chunk)),
                        // A subscription that the broker has ended, as its stream went away, proves nothing.
                        (OK, code) | (code, _) => Err(Refusal::of(code)),
                    };
                }
            }
        }
        Ok(answers)
    }

    /// Stores each offset under `name`, and then tells whether the broker has it.
    pub async fn store(&mut self, name: &str, offsets: &[(String, u64)]) -> Result<Vec<bool>, Error> {
        let mut frames = Vec::new();
        offsets.iter().for_each(|(stream, offset)| frame::encode_store(name, stream, *offset, &mut frames));
        if !self.broker.hooks.may_write() {
            return Err(Error::Fenced);
        }
        self.session(0).await?.send(&frames).await?;
        let streams = Vec::from_iter(offsets.iter().map(|(stream, _)| stream.clone()));
        let found = self.stored_offsets(name, &streams).await?;
        Ok(found.into_iter().zip(offsets).map(|(found, (_, offset))| found == Ok(Some(*offset))).collect())
    }

    /// Stores under a name of Weir's own until offsets 0 and 1 of each stream are taken, as each store takes one. A
    /// message may slip in and take one of them.
    pub async fn reserve(&mut self, streams: &[String]) -> Result<(), Error> {
        let ((checks, pause), mut short, mut stores) = (COMMIT_CHECKS, streams.to_vec(), 0);
        for _ in 0..checks {
            let extents = all_of(&short, self.extents(&short).await?)?;
            let is_short = |extent: &Option<Extent>| extent.is_none_or(|it| it.last_committed == 0);
            short = short
                .into_iter()
                .zip(extents)
                .filter(|(_, it)| is_short(it))
                .map(|(stream, _)| stream)
                .collect();
            if short.is_empty() {
                return Ok(());
            }
            if stores == 2 {
                sleep(pause).await;
                continue;
            }
            // Each is read back before the next, or the broker would write both as one.
            stores += 1;
            let offsets = Vec::from_iter(short.iter().map(|stream| (stream.clone(), stores)));
            if self.store(RESERVING_NAME, &offsets).await?.contains(&false) {
                break;
            }
        }
        Err(Error::NotStored)
    }

    /// Joins the single active consumers of `name` for a moment, which makes the broker choose among them again. Tells
    /// whether one is active afterwards; nothing, if the group could not be joined.
    pub async fn nudge(
        &mut self,
        super_stream: &str,
        stream: &str,
        name: &str,
        count: usize,
    ) -> Result<Option<bool>, Error> {
        let ids = Vec::from_iter((1..=u8::MAX).take(count));
        let joins = Vec::from_iter(ids.iter().map(|&id| Request::Join { id, super_stream, stream, name }));
        for connection in 0..MAX_CONNECTIONS {
            if !self.broker.hooks.may_write() {
                break;
            }
            if self.session(connection).await?.exchange(&joins).await?.iter().all(|reply| reply.code != OK) {
                continue;
            }
            // Leaving in the middle of a handover would make the same fault again.
            let mut has_reader = self.await_handover(connection, stream, name).await?;
            for &id in ids.iter().rev() {
                self.session(connection).await?.exchange(&[Request::Leave { id }]).await?;
                has_reader = self.await_handover(connection, stream, name).await?;
            }
            return Ok(Some(has_reader));
        }
        Ok(None)
    }

    async fn await_handover(&mut self, connection: usize, stream: &str, name: &str) -> Result<bool, Error> {
        let (checks, pause) = HANDOVER_CHECKS;
        for _ in 0..checks {
            // The first exchange hears whether we were made active, and the second answers that.
            for _ in 0..2 {
                sleep(pause / 2).await;
                self.session(connection).await?.exchange(&[Request::StreamStats { stream }]).await?;
            }
            if self.broker.has_active_reader(self.vhost, stream, name).await == Ok(true) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The broker logs a warning for each connection that is only dropped.
    pub async fn close(self) {
        for mut session in self.sessions {
            drop(session.exchange(&[Request::Close]).await);
        }
    }

    async fn query(&mut self, requests: &[Request<'_>]) -> Result<Vec<Reply>, Error> {
        let mut replies = Vec::new();
        for batch in requests.chunks(QUERIES_AT_ONCE) {
            replies.extend(self.session(0).await?.exchange(batch).await?);
        }
        Ok(replies)
    }

    async fn session(&mut self, index: usize) -> Result<&mut Session, Error> {
        while self.sessions.len() <= index {
            let (mut session, login) = (Session::over(self.address.dial().await?), &self.broker.connection);
            session.log_in(&login.username, &login.password, self.vhost).await?;
            self.sessions.push(session);
        }
        Ok(&mut self.sessions[index])
    }
}
