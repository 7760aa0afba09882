//! One partition's connection, on which both sides may speak at any time.

use std::{collections::VecDeque, time::Duration};

use tokio::{
    io::{self, AsyncWriteExt},
    time::{Instant, Interval, MissedTickBehavior, interval_at, timeout},
};
use weir_shared::{
    fault::word,
    naming::last_letter_name,
    partition::{Extent, Refusal},
};

use super::{
    error::{Error, failed},
    frame::{Answer, Delivery, Frame},
    incoming::Incoming,
    login::Login,
    probe::extent,
    protocol::{NO_OFFSET, OK, refusal, refusal_to_subscribe},
    request::{self, Request},
    session::{Reader, Session, Writer},
};

/// The broker sends something at least this often, and drops a connection that is silent for twice as long. The process
/// that answers requests also sends the heartbeats, so a reply needs no deadline of its own.
const HEARTBEAT_SECONDS: u32 = 10;
const TICK: Duration = Duration::from_secs(5);
const MAX_SILENT_TICKS: u32 = 4;
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);

/// What is read, and as whom.
#[derive(Clone, Debug)]
pub struct Subscription {
    pub vhost: String,
    pub stream: String,
    pub name: String,
    /// Given one, the subscription is a single active consumer.
    pub super_stream: Option<String>,
    /// A larger chunk is dropped as it arrives, and only its header is told.
    pub max_chunk_bytes: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    /// It is answered by [`Notice::Located`].
    Locate,
    /// It is answered by [`Notice::Committed`].
    FindCommitted,
    Subscribe {
        from: u64,
    },
    /// Asks for this many more chunks.
    Credit(u16),
    /// The broker gives no answer, even if it refuses.
    Store(u64),
    /// Stores the offset of the last message that became a dead letter, under a name of Weir's own.
    StoreLastLetter(u64),
    /// It is answered by [`Notice::Stored`].
    ReadBack,
    /// Answers a [`Notice::Update`]. If the subscription is active when the broker reads this, it begins at `from`.
    Answer {
        id: u32,
        from: u64,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Notice {
    Located(Position),
    /// Where the last chunk begins that this node knows to be committed.
    Committed(Option<u64>),
    Stored(Option<u64>),
    Delivered(Delivery),
    /// A single active consumer is now the active one, or no longer is.
    Update {
        id: u32,
        is_active: bool,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Position {
    /// As the stream's leader has it.
    pub stored: Option<u64>,
    /// As this node has it. Absent if it has no chunk, or has yet to learn what is committed.
    pub extent: Option<Extent>,
}

/// What a reply will be about.
#[derive(Clone, Copy)]
enum Asked {
    Subscription,
    /// The first half of a position.
    Offset,
    Extent,
    Committed,
    ReadBack,
}

/// After an [`Error`], connect a new one.
pub struct Subscriber {
    subscription: Subscription,
    incoming: Incoming<Reader>,
    writer: Writer,
    outgoing: Vec<u8>,
    is_flushed: bool,
    /// The broker answers in order.
    asked: VecDeque<Asked>,
    stored: Option<u64>,
    ticks: Interval,
    silent_ticks: u32,
}

impl Subscriber {
    pub async fn connect(login: &Login, subscription: &Subscription) -> Result<Self, Error> {
        Ok(Self::over(login.open(&subscription.vhost, HEARTBEAT_SECONDS).await?, subscription))
    }

    fn over(session: Session, subscription: &Subscription) -> Self {
        let (reader, writer) = session.into_halves();
        let mut ticks = interval_at(Instant::now() + TICK, TICK);
        // A process that was itself held up must not take that for the broker's silence.
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Self {
            subscription: subscription.clone(),
            incoming: Incoming::new(reader, subscription.max_chunk_bytes),
            writer,
            outgoing: Vec::new(),
            is_flushed: true,
            asked: VecDeque::new(),
            stored: None,
            ticks,
            silent_ticks: 0,
        }
    }

    /// It goes out during the next [`Self::receive`].
    pub fn send(&mut self, command: Command) {
        let Subscription { stream, name, super_stream, .. } = &self.subscription;
        let mut ask = |request: Request, asked| {
            request.encode(0, &mut self.outgoing);
            self.asked.push_back(asked);
        };
        match command {
            Command::Locate => {
                ask(Request::QueryOffset { name, stream }, Asked::Offset);
                ask(Request::StreamStats { stream }, Asked::Extent);
            }
            Command::FindCommitted => ask(Request::StreamStats { stream }, Asked::Committed),
            Command::Subscribe { from } => {
                ask(
                    Request::Read { stream, name, from, super_stream: super_stream.as_deref() },
                    Asked::Subscription,
                );
            }
            Command::ReadBack => ask(Request::QueryOffset { name, stream }, Asked::ReadBack),
            Command::Credit(chunks) => request::encode_credit(chunks, &mut self.outgoing),
            Command::Store(offset) => request::encode_store(name, stream, offset, &mut self.outgoing),
            Command::StoreLastLetter(offset) => {
                request::encode_store(&last_letter_name(name), stream, offset, &mut self.outgoing);
            }
            Command::Answer { id, from } => request::encode_update_answer(id, Some(from), &mut self.outgoing),
        }
    }

    /// Writes and reads until there is something to tell. It may be given up at any time, and called again.
    pub async fn receive(&mut self) -> Result<Notice, Error> {
        loop {
            let has_work = !self.outgoing.is_empty() || !self.is_flushed;
            tokio::select! {
                biased;
                written = write(&mut self.writer, &mut self.outgoing, &mut self.is_flushed), if has_work => {
                    written.map_err(failed)?;
                }
                _ = self.ticks.tick() => {
                    self.silent_ticks += 1;
                    if self.silent_ticks > MAX_SILENT_TICKS {
                        return Err(Error::TimedOut((TICK * MAX_SILENT_TICKS).as_secs()));
                    }
                    request::encode_heartbeat(&mut self.outgoing);
                }
                read = self.incoming.read() => {
                    self.silent_ticks = 0;
                    if let Some(notice) = read?.map_or(Ok(None), |frame| self.understand(frame))? {
                        return Ok(notice);
                    }
                }
            }
        }
    }

    fn understand(&mut self, frame: Frame) -> Result<Option<Notice>, Error> {
        match frame {
            Frame::Deliver(delivery) => Ok(Some(Notice::Delivered(delivery))),
            Frame::ConsumerUpdate { correlation_id: id, is_active } => {
                Ok(Some(Notice::Update { id, is_active }))
            }
            Frame::Reply { code, answer, .. } => self.understand_reply(code, answer),
            Frame::MetadataUpdate => Err(Error::Unsubscribed),
            Frame::Close { code } => Err(Error::Ended(code)),
            Frame::Tune { .. } | Frame::Published { .. } => Err(Error::Garbled),
            Frame::Other => Ok(None),
        }
    }

    fn understand_reply(&mut self, code: u16, answer: Answer) -> Result<Option<Notice>, Error> {
        let refused = |refusal: Refusal| Err(Error::Refused(word(&self.subscription.stream), refusal));
        let offset = || match (code, answer) {
            (OK, Answer::Offset(offset)) => Ok(Some(offset)),
            (NO_OFFSET, _) => Ok(None),
            _ => Err(Error::Garbled),
        };
        match (self.asked.pop_front().ok_or(Error::Garbled)?, code, answer) {
            (Asked::Subscription, OK, _) => Ok(None),
            (Asked::Subscription, ..) => refused(refusal_to_subscribe(code)),
            (Asked::ReadBack, OK | NO_OFFSET, _) => Ok(Some(Notice::Stored(offset()?))),
            (Asked::Offset, OK | NO_OFFSET, _) => {
                self.stored = offset()?;
                Ok(None)
            }
            (Asked::Extent, OK, Answer::Stats { first, committed, last }) => {
                let extent = extent(first, committed, last).unwrap_or_default();
                Ok(Some(Notice::Located(Position { stored: self.stored, extent })))
            }
            (Asked::Committed, OK, Answer::Stats { committed, .. }) => Ok(Some(Notice::Committed(committed))),
            (Asked::Extent | Asked::Committed, OK, _) => Err(Error::Garbled),
            _ => refused(refusal(code)),
        }
    }

    /// Ends the subscription with the connection. The broker logs a warning for one that is only dropped.
    pub async fn close(mut self) {
        Request::Close.encode(0, &mut self.outgoing);
        // Its reply answers nothing that was asked, and so is an error.
        drop(timeout(CLOSE_TIMEOUT, async { while self.receive().await.is_ok() {} }).await);
    }
}

/// One step, which leaves no doubt about what was written if it is given up.
async fn write(writer: &mut Writer, outgoing: &mut Vec<u8>, is_flushed: &mut bool) -> io::Result<()> {
    if outgoing.is_empty() {
        writer.flush().await?;
        *is_flushed = true;
        return Ok(());
    }
    let count = writer.write(outgoing).await?;
    outgoing.drain(..count);
    *is_flushed = false;
    if count == 0 { Err(io::ErrorKind::BrokenPipe.into()) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, DuplexStream};

    use super::*;
    use crate::stream::tests::frame;

    fn connected(buffer: usize) -> (Subscriber, DuplexStream) {
        let (ours, theirs) = io::duplex(buffer);
        let subscription = Subscription {
            vhost: "/".into(),
            stream: "orders-0".into(),
            name: "app".into(),
            super_stream: None,
            max_chunk_bytes: 100,
        };
        (Subscriber::over(Session::over(Box::new(ours)), &subscription), theirs)
    }

    fn chunk(first: u64, data: &[u8]) -> Vec<u8> {
        let size = (data.len() as u32).to_be_bytes();
        frame(
            8,
            &[&[0, 0x50, 0, 0, 1, 0, 0, 0, 1], &[0; 16], &first.to_be_bytes(), &[0; 4], &size, &[0; 8], data],
        )
    }

    #[tokio::test(start_paused = true)]
    async fn no_byte_is_lost_however_often_the_wait_is_given_up() {
        let (mut subscriber, mut broker) = connected(3);
        tokio::spawn(async move {
            for byte in [chunk(1, &[1; 100]), chunk(2, &[2; 101]), chunk(3, b"three")].concat() {
                broker.write_u8(byte).await.unwrap();
                tokio::time::sleep(Duration::from_millis(3)).await;
            }
        });
        let mut found = Vec::new();
        let error = loop {
            match timeout(Duration::from_millis(2), subscriber.receive()).await {
                Ok(Ok(Notice::Delivered(it))) => found.push((it.first, it.size, it.data.map(Vec::from))),
                Ok(other) => break other.unwrap_err(),
                Err(_) => {}
            }
        };
        assert_eq!(found, [(1, 100, Some(vec![1; 100])), (2, 101, None), (3, 5, Some(b"three".into()))]);
        assert_eq!(error, Error::Closed);
    }

    #[tokio::test(start_paused = true)]
    async fn it_sends_heartbeats_and_notices_when_none_come() {
        let ((mut subscriber, mut broker), began) = (connected(1000), Instant::now());
        assert_eq!(subscriber.receive().await, Err(Error::TimedOut(20)));
        assert_eq!(began.elapsed().as_secs(), 25);
        drop(subscriber);
        let mut sent = Vec::new();
        broker.read_to_end(&mut sent).await.unwrap();
        assert_eq!(sent, frame(23, &[]).repeat(4));
    }

    #[tokio::test]
    async fn only_a_complaint_about_credit_is_passed_over() {
        let refused = |refusal| Error::Refused("orders-0".into(), refusal);
        let examples = [
            (
                Command::Subscribe { from: 0 },
                frame(0x8007, &[&[0, 0, 0, 0, 0, 6]]),
                refused(Refusal::NoReplica),
            ),
            (Command::Locate, frame(0x800B, &[&[0, 0, 0, 0, 0, 16]]), refused(Refusal::Forbidden)),
            (Command::ReadBack, frame(0x800B, &[&[0, 0, 0, 0, 0, 6]]), refused(Refusal::Down)),
            (Command::Credit(1), frame(16, &[&[0, 6, 0, 0]]), Error::Unsubscribed),
        ];
        for (command, reply, expected) in examples {
            let (mut subscriber, mut broker) = connected(1000);
            broker.write_all(&[frame(0x8009, &[&[0, 17, 0]]), reply].concat()).await.unwrap();
            subscriber.send(command);
            assert_eq!(subscriber.receive().await, Err(expected));
        }
    }
}
