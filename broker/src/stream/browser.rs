//! Reading one stream a chunk at a time, by peeks. So it knows at once where the stream ends, and counts as no reader.

use std::time::Duration;

use tokio::time::sleep;
use weir_shared::{
    fault::word,
    partition::{Extent, Peek, Refusal},
};

use super::{
    error::Error,
    frame::Delivery,
    login::Login,
    probe::{extent_in, offset_in, peeked},
    protocol::{OK, refusal_to_subscribe},
    request::{self, Request},
    session::{Reply, Session},
};

/// The broker drops a connection that is silent for twice as long, and with it the claim of a pod that is lost.
const HEARTBEAT_SECONDS: u32 = 30;
/// How often the address is dialled for a node that has a replica which has caught up.
const MAX_DIALS: usize = 12;
/// The broker's word that a claim stands is waited for this often, and this long each time.
const CLAIM_CHECKS: (u32, Duration) = (60, Duration::from_millis(50));
const CLAIM_ID: u8 = 1;

/// After an [`Error`], connect a new one.
pub struct Browser {
    stream: String,
    session: Session,
}

impl Browser {
    /// Of a chunk over `max_chunk_bytes`, it gives only the header.
    pub async fn connect(
        login: &Login,
        vhost: &str,
        stream: &str,
        max_chunk_bytes: u32,
    ) -> Result<Self, Error> {
        let mut dials = 1..MAX_DIALS;
        loop {
            let session = login.open(vhost, HEARTBEAT_SECONDS).await?;
            let mut browser = Self { stream: stream.to_owned(), session };
            match browser.check_replica().await {
                Ok(()) => {
                    browser.session.max_chunk_bytes = max_chunk_bytes;
                    return Ok(browser);
                }
                Err(Error::Refused(_, refusal)) if refusal.is_of_one_node() && dials.next().is_some() => {
                    browser.close().await;
                }
                Err(error) => return Err(error),
            }
        }
    }

    async fn check_replica(&mut self) -> Result<(), Error> {
        let extent = self.extent().await?;
        self.chunk_at(u64::MAX).await?;
        let is_behind = extent.is_some_and(|extent| extent.last < extent.committed);
        self.unless_refused(if is_behind { Err(Refusal::Behind) } else { Ok(()) })
    }

    /// Nothing, if the stream is empty. It also shows the broker that this connection is alive.
    pub async fn extent(&mut self) -> Result<Option<Extent>, Error> {
        let [reply] = Self::ask(&mut self.session, [Request::StreamStats { stream: &self.stream }]).await?;
        self.unless_refused(extent_in(&reply)?)
    }

    pub async fn stored(&mut self, name: &str) -> Result<Option<u64>, Error> {
        let [reply] =
            Self::ask(&mut self.session, [Request::QueryOffset { name, stream: &self.stream }]).await?;
        self.unless_refused(offset_in(&reply)?)
    }

    /// The first chunk of messages that reaches this offset, if there is one.
    pub async fn chunk_at(&mut self, offset: u64) -> Result<Option<Delivery>, Error> {
        let subscribe = Request::Subscribe { stream: &self.stream, peek: Peek::Offset(offset) };
        let replies = Self::ask(&mut self.session, [subscribe, Request::Unsubscribe]).await?;
        Ok(self.unless_refused(peeked(&replies))?.cloned())
    }

    /// Returns once the offset has been read back.
    pub async fn store(&mut self, name: &str, offset: u64) -> Result<(), Error> {
        let mut frame = Vec::new();
        request::encode_store(name, &self.stream, offset, &mut frame);
        self.session.send(&frame).await?;
        let is_stored = self.stored(name).await? == Some(offset);
        self.unless_refused(if is_stored { Ok(()) } else { Err(Refusal::NotStored) })
    }

    /// Tells whether this connection alone has the name now. It keeps it until it ends, as a single active consumer.
    pub async fn claim(&mut self, name: &str) -> Result<bool, Error> {
        let join = Request::Join { id: CLAIM_ID, super_stream: None, stream: &self.stream, name };
        let [Reply { code, .. }] = Self::ask(&mut self.session, [join]).await?;
        self.unless_refused(if code == OK { Ok(()) } else { Err(refusal_to_subscribe(code)) })?;
        let (checks, pause) = CLAIM_CHECKS;
        for _ in 0..checks {
            if self.has_claim().await? {
                return Ok(true);
            }
            sleep(pause).await;
        }
        Ok(false)
    }

    /// A claim ends with its stream, or with the replica that this node has of it.
    pub async fn has_claim(&mut self) -> Result<bool, Error> {
        self.extent().await?;
        Ok(self.session.is_active())
    }

    pub async fn close(self) {
        self.session.close().await;
    }

    async fn ask<const N: usize>(
        session: &mut Session,
        requests: [Request<'_>; N],
    ) -> Result<[Reply; N], Error> {
        session.exchange(&requests).await?.try_into().or(Err(Error::Garbled))
    }

    fn unless_refused<T>(&self, answer: Result<T, Refusal>) -> Result<T, Error> {
        answer.map_err(|refusal| Error::Refused(word(&self.stream), refusal))
    }
}
