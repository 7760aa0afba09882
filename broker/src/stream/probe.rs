//! Asking one node about many partitions at once. Each answer is in the place of its question.

use std::time::Duration;

use tokio::time::sleep;
use weir_shared::{
    fault::word,
    naming::RESERVING_NAME,
    partition::{Chunk, Extent, Peek, Refusal},
};

use super::{
    address::Address,
    error::Error,
    frame::{Answer, Delivery},
    protocol::{NO_OFFSET, OK, refusal, refusal_to_subscribe},
    request::{self, Request},
    session::{Client, Reply, Session},
};
use crate::client::Broker;

const QUERIES_AT_ONCE: usize = 500;
/// Each may bring a chunk of some megabytes, and a batch has one deadline.
const PEEKS_AT_ONCE: usize = 25;
/// A handover is waited for this often, and this long each time.
const HANDOVER_CHECKS: (u32, Duration) = (12, Duration::from_millis(250));
/// A store shows in the stream's extent once it is committed, which is waited for this often and this long.
const COMMIT_CHECKS: (u64, Duration) = (20, Duration::from_millis(50));

type Answers<T> = Result<Vec<Result<T, Refusal>>, Error>;

/// One connection, to whichever node the address leads to. It needs only read permission on the streams. After an
/// [`Error`], connect a new one.
pub struct Probe {
    broker: Broker,
    vhost: String,
    session: Session,
}

impl Probe {
    pub async fn connect(broker: &Broker, vhost: &str) -> Result<Self, Error> {
        let address = Address::of(broker).await?;
        let _turn = broker.pool.logins.acquire().await;
        let mut session = Session::over(address.dial().await?);
        let (username, password) = (&broker.connection.username, &broker.connection.password);
        let client =
            Client { connection_name: "weir-controller", username, password, vhost, heartbeat_seconds: 0 };
        session.log_in(client).await?;
        Ok(Self { broker: broker.clone(), vhost: vhost.to_owned(), session })
    }

    /// The offset that each name has stored on its stream, if it has one. The stream's leader answers this.
    pub async fn offsets(&mut self, names_on_streams: &[(&str, &str)]) -> Answers<Option<u64>> {
        let mut requests = Vec::new();
        for &(name, stream) in names_on_streams {
            requests.push(Request::QueryOffset { name, stream });
        }
        self.query(&requests).await?.iter().map(offset_in).collect()
    }

    /// The extent of each stream, unless it is empty.
    pub async fn extents(&mut self, streams: &[&str]) -> Answers<Option<Extent>> {
        let requests = Vec::from_iter(streams.iter().map(|stream| Request::StreamStats { stream }));
        self.query(&requests).await?.iter().map(extent_in).collect()
    }

    /// The chunk that each peek finds, if there is one. Only a node that has a replica of the stream can tell.
    pub async fn peek(&mut self, peeks: &[(&str, Peek)]) -> Answers<Option<Chunk>> {
        let mut answers = Vec::new();
        for batch in peeks.chunks(PEEKS_AT_ONCE) {
            // The broker sends the chunk before it answers the Unsubscribe, so finding none takes no waiting.
            let mut requests = Vec::new();
            for &(stream, peek) in batch {
                requests.extend([Request::Subscribe { stream, peek }, Request::Unsubscribe]);
            }
            let replies = self.session.exchange(&requests).await?;
            let span = |pair| Ok(peeked(pair)?.map(Delivery::span));
            answers.extend(replies.as_chunks().0.iter().map(span));
        }
        Ok(answers)
    }

    /// Sends each name's offset for its stream. The broker gives no answer, even if it refuses.
    pub async fn store(&mut self, offsets: &[(&str, &str, u64)]) -> Result<(), Error> {
        let mut frames = Vec::new();
        for &(name, stream, offset) in offsets {
            request::encode_store(name, stream, offset, &mut frames);
        }
        if !self.broker.hooks.may_write() {
            return Err(Error::Fenced);
        }
        self.session.send(&frames).await
    }

    /// Stores under a name of Weir's own until offsets 0 and 1 of each stream are taken and committed, as each store takes
    /// one. A message may slip in and take one of them.
    pub async fn reserve(&mut self, streams: &[String]) -> Result<(), Error> {
        let (checks, pause) = COMMIT_CHECKS;
        let mut short = Vec::from_iter(streams.iter().map(String::as_str));
        let mut offsets = 1..=2;
        for _ in 0..checks {
            short = self.short_of_two_offsets(short).await?;
            if short.is_empty() {
                return Ok(());
            }
            match offsets.next() {
                // Each is read back before the next, or the broker would write both as one.
                Some(offset) => self.store_and_read_back(&short, offset).await?,
                None => sleep(pause).await,
            }
        }
        Err(Error::Refused(word(short.first().unwrap_or(&"")), Refusal::NoMajority))
    }

    async fn short_of_two_offsets<'s>(&mut self, streams: Vec<&'s str>) -> Result<Vec<&'s str>, Error> {
        let mut short = Vec::new();
        for (extent, stream) in self.extents(&streams).await?.into_iter().zip(streams) {
            match extent {
                Ok(Some(Extent { committed: 1.., .. })) => {}
                Ok(_) | Err(Refusal::Behind) => short.push(stream),
                Err(refusal) => return Err(Error::Refused(word(stream), refusal)),
            }
        }
        Ok(short)
    }

    async fn store_and_read_back(&mut self, streams: &[&str], offset: u64) -> Result<(), Error> {
        let stores = Vec::from_iter(streams.iter().map(|stream| (RESERVING_NAME, *stream, offset)));
        let names = Vec::from_iter(streams.iter().map(|stream| (RESERVING_NAME, *stream)));
        self.store(&stores).await?;
        let found = self.offsets(&names).await?;
        match streams.iter().zip(found).find(|(_, found)| *found != Ok(Some(offset))) {
            Some((stream, found)) => {
                Err(Error::Refused(word(stream), found.err().unwrap_or(Refusal::NotStored)))
            }
            None => Ok(()),
        }
    }

    /// Joins the single active consumers of `name` for a moment, which makes the broker choose among them again. Tells
    /// whether one is active afterwards; nothing, if the group cannot be joined on this node.
    pub async fn nudge(
        &mut self,
        super_stream: &str,
        stream: &str,
        name: &str,
        count: usize,
    ) -> Result<Option<bool>, Error> {
        let ids = Vec::from_iter((1..=u8::MAX).take(count));
        let joins = Vec::from_iter(ids.iter().map(|&id| Request::Join {
            id,
            super_stream: Some(super_stream),
            stream,
            name,
        }));
        if !self.broker.hooks.may_write() {
            return Err(Error::Fenced);
        }
        if self.session.exchange(&joins).await?.iter().all(|reply| reply.code != OK) {
            return Ok(None);
        }
        // Leaving in the middle of a handover would make the same fault again.
        let mut has_reader = self.await_handover(stream, name).await?;
        for &id in ids.iter().rev() {
            self.session.exchange(&[Request::Leave { id }]).await?;
            has_reader = self.await_handover(stream, name).await?;
        }
        Ok(Some(has_reader))
    }

    async fn await_handover(&mut self, stream: &str, name: &str) -> Result<bool, Error> {
        let (checks, pause) = HANDOVER_CHECKS;
        for _ in 0..checks {
            // The first exchange hears whether we were made active, and the second answers that.
            for _ in 0..2 {
                sleep(pause / 2).await;
                self.session.exchange(&[Request::StreamStats { stream }]).await?;
            }
            if self.broker.has_active_reader(&self.vhost, stream, name).await == Ok(true) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub async fn close(self) {
        self.session.close().await;
    }

    async fn query(&mut self, requests: &[Request<'_>]) -> Result<Vec<Reply>, Error> {
        let mut replies = Vec::new();
        for batch in requests.chunks(QUERIES_AT_ONCE) {
            replies.extend(self.session.exchange(batch).await?);
        }
        Ok(replies)
    }
}

pub(super) fn offset_in(reply: &Reply) -> Result<Result<Option<u64>, Refusal>, Error> {
    match (reply.code, reply.answer) {
        (OK, Answer::Offset(offset)) => Ok(Ok(Some(offset))),
        (OK, _) => Err(Error::Garbled),
        (NO_OFFSET, _) => Ok(Ok(None)),
        (code, _) => Ok(Err(refusal(code))),
    }
}

pub(super) fn extent_in(reply: &Reply) -> Result<Result<Option<Extent>, Refusal>, Error> {
    match (reply.code, reply.answer) {
        (OK, Answer::Stats { first, committed, last }) => Ok(extent(first, committed, last)),
        (OK, _) => Err(Error::Garbled),
        (code, _) => Ok(Err(refusal(code))),
    }
}

/// Just after an election, and on a new replica, a node knows only some of the three. That is no empty stream.
pub(super) fn extent(
    first: Option<u64>,
    committed: Option<u64>,
    last: Option<u64>,
) -> Result<Option<Extent>, Refusal> {
    match (first, committed, last) {
        (Some(first), Some(committed), Some(last)) => Ok(Some(Extent { first, committed, last })),
        (None, None, None) => Ok(None),
        _ => Err(Refusal::Behind),
    }
}

pub(super) fn peeked([subscribed, ended]: &[Reply; 2]) -> Result<Option<&Delivery>, Refusal> {
    match (subscribed.code, ended.code) {
        (OK, OK) => Ok(subscribed.chunk.as_ref().or(ended.chunk.as_ref())),
        // A subscription that the broker has ended, as its stream went away, proves nothing.
        (OK, _) => Err(Refusal::Down),
        (code, _) => Err(refusal_to_subscribe(code)),
    }
}
