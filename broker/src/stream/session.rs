//! One connection. Requests go out in batches, and each batch has a deadline.

use std::time::Duration;

use tokio::{
    io::{self, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, ReadHalf, WriteHalf},
    time::timeout,
};
use weir_shared::partition::Chunk;

use super::{
    error::Error,
    frame::{Answer, Frame, HEAD_BYTES, Head},
    protocol::{LOOPBACK_ONLY, NO_SUCH_MECHANISM, OK},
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
    /// The answers that the broker is owed. They go out with the next batch.
    owed: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Reply {
    pub code: u16,
    pub answer: Answer,
    /// The chunk that came between the last reply and this one.
    pub chunk: Option<Chunk>,
}

pub(super) async fn in_time<T>(work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    timeout(TIMEOUT, work).await.unwrap_or(Err(Error::TimedOut(TIMEOUT.as_secs())))
}

impl Session {
    pub(super) fn over(socket: Box<dyn Socket>) -> Self {
        let (reader, writer) = io::split(socket);
        Self { reader: BufReader::new(reader), writer, correlation_id: 0, owed: Vec::new() }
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
        let Frame::Tune { frame_max } = in_time(read_frame(&mut self.reader)).await? else {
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
        let (mut bytes, mut ids) = (std::mem::take(&mut self.owed), Vec::new());
        for request in requests {
            self.correlation_id = self.correlation_id.wrapping_add(1);
            request.encode(self.correlation_id, &mut bytes);
            ids.push(self.correlation_id);
        }
        // Both at once, as a broker that waits to send a large chunk reads nothing more. If both fail, what was read
        // says more.
        in_time(async {
            let sent = async { Ok(write(&mut self.writer, &bytes).await) };
            let (replies, sent) =
                tokio::try_join!(read_replies(&mut self.reader, &ids, &mut self.owed), sent)?;
            sent.map(|()| replies)
        })
        .await
    }
}

pub(super) fn failed(error: io::Error) -> Error {
    Error::of_io(&error, "")
}

async fn write(writer: &mut (impl AsyncWrite + Unpin), bytes: &[u8]) -> Result<(), Error> {
    writer.write_all(bytes).await.map_err(failed)?;
    writer.flush().await.map_err(failed)
}

async fn read_replies(
    reader: &mut (impl AsyncRead + Unpin),
    ids: &[u32],
    owed: &mut Vec<u8>,
) -> Result<Vec<Reply>, Error> {
    let (mut replies, mut delivered) = (Vec::new(), None);
    while let Some(expected) = ids.get(replies.len()) {
        match read_frame(reader).await? {
            Frame::Reply { correlation_id, code, answer } if correlation_id == *expected => {
                replies.push(Reply { code, answer, chunk: delivered.take() });
            }
            Frame::Reply { .. } | Frame::Tune { .. } => return Err(Error::Garbled),
            Frame::Deliver(delivery) => delivered = delivered.or(Some(delivery.span())),
            Frame::Close { code } => return Err(Error::Ended(code)),
            Frame::ConsumerUpdate { .. } if owed.len() > MAX_OWED_BYTES => return Err(Error::Garbled),
            Frame::ConsumerUpdate { correlation_id, .. } => {
                request::encode_update_answer(correlation_id, None, owed)
            }
            Frame::MetadataUpdate | Frame::Other => {}
        }
    }
    Ok(replies)
}

/// Of a chunk, it reads only the header.
pub(super) async fn read_frame(reader: &mut (impl AsyncRead + Unpin)) -> Result<Frame, Error> {
    let mut head = [0; HEAD_BYTES];
    reader.read_exact(&mut head).await.map_err(failed)?;
    let head = Head::parse(head, 0)?;
    let mut needed = vec![0; head.needed as usize];
    reader.read_exact(&mut needed).await.map_err(failed)?;
    let dropped = io::copy(&mut reader.take(head.surplus.into()), &mut io::sink()).await.map_err(failed)?;
    if dropped < head.surplus.into() {
        return Err(Error::Closed);
    }
    head.decode(needed.into())
}
