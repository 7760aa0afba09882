//! One connection. Requests go out in batches, and each batch has a deadline.

use std::time::Duration;

use tokio::{
    io::{self, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader, ReadHalf, WriteHalf},
    time::timeout,
};

use super::{
    error::{Error, failed},
    frame::{Answer, Delivery, Frame},
    incoming::read_frame,
    protocol::{LOOPBACK_ONLY, NO_SUCH_MECHANISM, NOT_AVAILABLE, OK},
    request::{self, Request},
};

pub(super) const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_OWED_BYTES: usize = 16 << 10;

pub(super) trait Socket: AsyncRead + AsyncWrite + Send + Sync + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Sync + Unpin> Socket for T {}

pub(super) type Reader = BufReader<ReadHalf<Box<dyn Socket>>>;
pub(super) type Writer = WriteHalf<Box<dyn Socket>>;

/// Who logs in, and where.
#[derive(Clone, Copy)]
pub(super) struct Client<'a> {
    pub connection_name: &'a str,
    pub username: &'a str,
    pub password: &'a str,
    pub vhost: &'a str,
    /// With 0, there are no heartbeats.
    pub heartbeat_seconds: u32,
}

pub(super) struct Session {
    reader: Reader,
    writer: Writer,
    correlation_id: u32,
    /// Of a larger chunk, only the header is read.
    pub max_chunk_bytes: u32,
    group: Group,
}

/// What the broker has said to the single active consumers of this connection.
#[derive(Default)]
struct Group {
    /// The answers that it is owed. They go out with the next batch.
    owed: Vec<u8>,
    is_active: bool,
}

impl Group {
    fn note_update(&mut self, correlation_id: u32, is_active: bool) -> Result<(), Error> {
        self.is_active = is_active;
        request::encode_update_answer(correlation_id, None, &mut self.owed);
        if self.owed.len() > MAX_OWED_BYTES { Err(Error::Garbled) } else { Ok(()) }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Reply {
    pub code: u16,
    pub answer: Answer,
    /// The chunk that came between the last reply and this one.
    pub chunk: Option<Delivery>,
}

pub(super) async fn in_time<T>(work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    timeout(TIMEOUT, work).await.unwrap_or(Err(Error::TimedOut(TIMEOUT.as_secs())))
}

impl Session {
    pub(super) fn over(socket: Box<dyn Socket>) -> Self {
        let (reader, writer) = io::split(socket);
        Self {
            reader: BufReader::new(reader),
            writer,
            correlation_id: 0,
            max_chunk_bytes: 0,
            group: Group::default(),
        }
    }

    /// The password is sent only once the peer has shown that it speaks this protocol.
    pub(super) async fn log_in(&mut self, client: Client<'_>) -> Result<(), Error> {
        let Client { connection_name, username, password, vhost, heartbeat_seconds } = client;
        self.expect(Request::PeerProperties { connection_name }, |_| Error::Garbled).await?;
        self.expect(Request::SaslHandshake, |_| Error::Garbled).await?;
        let refusal = |code| match code {
            NO_SUCH_MECHANISM => Error::NoPlain,
            LOOPBACK_ONLY => Error::LoopbackOnly,
            _ => Error::Unauthorized,
        };
        self.expect(Request::Authenticate { username, password }, refusal).await?;
        let Frame::Tune { frame_max } = in_time(read_frame(&mut self.reader, 0)).await? else {
            return Err(Error::Garbled);
        };
        let mut tune = Vec::new();
        request::encode_tune(frame_max, heartbeat_seconds, &mut tune);
        self.send(&tune).await?;
        self.expect(Request::Open { vhost }, |_| Error::VhostRefused).await
    }

    pub(super) fn into_halves(self) -> (Reader, Writer) {
        (self.reader, self.writer)
    }

    async fn expect(&mut self, request: Request<'_>, refusal: fn(u16) -> Error) -> Result<(), Error> {
        let replies = self.exchange(&[request]).await?;
        replies.iter().find(|reply| reply.code != OK).map_or(Ok(()), |reply| Err(refusal(reply.code)))
    }

    /// Sends frames that have no reply.
    pub(super) async fn send(&mut self, frames: &[u8]) -> Result<(), Error> {
        in_time(write(&mut self.writer, frames)).await
    }

    /// A reply for each request, in order. After an error the session is of no further use.
    pub(super) async fn exchange(&mut self, requests: &[Request<'_>]) -> Result<Vec<Reply>, Error> {
        let (mut bytes, mut ids) = (std::mem::take(&mut self.group.owed), Vec::new());
        for request in requests {
            self.correlation_id = self.correlation_id.wrapping_add(1);
            request.encode(self.correlation_id, &mut bytes);
            ids.push(self.correlation_id);
        }
        // Both at once, as a broker that waits to send a large chunk reads nothing more. If both fail, what was read
        // says more.
        in_time(async {
            let sent = async { Ok(write(&mut self.writer, &bytes).await) };
            let (replies, sent) = tokio::try_join!(
                read_replies(&mut self.reader, &ids, self.max_chunk_bytes, &mut self.group),
                sent
            )?;
            sent.map(|()| replies)
        })
        .await
    }

    pub(super) fn is_active(&self) -> bool {
        self.group.is_active
    }

    /// The code with which the broker confirms or refuses the message.
    pub(super) async fn publish(&mut self, message: &[u8]) -> Result<u16, Error> {
        self.correlation_id = self.correlation_id.wrapping_add(1);
        let (own_id, mut head) = (self.correlation_id.into(), Vec::new());
        request::encode_publish_head(own_id, message.len().try_into().unwrap_or(u32::MAX), &mut head);
        let Self { reader, writer, group, .. } = self;
        let sent = async {
            writer.write_all(&head).await.map_err(failed)?;
            write(writer, message).await
        };
        let answered = async {
            loop {
                match read_frame(reader, 0).await? {
                    Frame::Published { id, code } if id == own_id => return Ok(code),
                    Frame::ConsumerUpdate { correlation_id, is_active } => {
                        group.note_update(correlation_id, is_active)?;
                    }
                    Frame::MetadataUpdate => return Ok(NOT_AVAILABLE),
                    Frame::Close { code } => return Err(Error::Ended(code)),
                    Frame::Other => {}
                    _ => return Err(Error::Garbled),
                }
            }
        };
        // If both fail, what was read says more.
        in_time(async { Ok(tokio::try_join!(answered, async { Ok(sent.await) })?.0) }).await
    }

    /// The broker logs a warning for each connection that is only dropped.
    pub(super) async fn close(mut self) {
        drop(self.exchange(&[Request::Close]).await);
    }
}

async fn write(writer: &mut (impl AsyncWrite + Unpin), bytes: &[u8]) -> Result<(), Error> {
    writer.write_all(bytes).await.map_err(failed)?;
    writer.flush().await.map_err(failed)
}

async fn read_replies(
    reader: &mut Reader,
    ids: &[u32],
    max_chunk_bytes: u32,
    group: &mut Group,
) -> Result<Vec<Reply>, Error> {
    let (mut replies, mut delivered) = (Vec::new(), None);
    while let Some(expected) = ids.get(replies.len()) {
        match read_frame(reader, max_chunk_bytes).await? {
            Frame::Reply { correlation_id, code, answer } if correlation_id == *expected => {
                replies.push(Reply { code, answer, chunk: delivered.take() });
            }
            Frame::Reply { .. } | Frame::Tune { .. } | Frame::Published { .. } => return Err(Error::Garbled),
            Frame::Deliver(delivery) => delivered = delivered.or(Some(delivery)),
            Frame::Close { code } => return Err(Error::Ended(code)),
            Frame::ConsumerUpdate { correlation_id, is_active } => {
                group.note_update(correlation_id, is_active)?
            }
            // The broker has ended this connection's subscriptions to the stream.
            Frame::MetadataUpdate => group.is_active = false,
            Frame::Other => {}
        }
    }
    Ok(replies)
}
