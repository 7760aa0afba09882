//! A relay in front of the stream port, which notes what the controller asks.

use std::{
    io,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::Result;
use parking_lot::Mutex;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, BufReader, BufWriter},
    net::{TcpListener, TcpStream},
};
use weir_lab::stream_port::read_frame;

const SUBSCRIBE: [u8; 2] = [0, 7];
const CLOSE: [u8; 2] = [0, 22];
/// A connection lasts for several polls, so a pause tells them apart.
const PAUSE: Duration = Duration::from_secs(1);

pub(crate) struct Poll {
    pub began: Instant,
    pub took: Duration,
    /// The streams that it peeked at.
    pub peeks: Vec<(String, Instant)>,
}

#[derive(Clone)]
pub(crate) struct Tap {
    pub uri: String,
    polls: Arc<Mutex<Vec<Poll>>>,
}

impl Tap {
    pub(crate) async fn before(host: &str, port: u16) -> Result<Self> {
        let (listener, upstream) = (TcpListener::bind("127.0.0.1:0").await?, format!("{host}:{port}"));
        let tap =
            Self { uri: format!("rabbitmq-stream://{}", listener.local_addr()?), polls: Arc::default() };
        let serving = tap.clone();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(serving.clone().relay(client, TcpStream::connect(&upstream).await.unwrap()));
            }
        });
        Ok(tap)
    }

    /// The polls that have begun since the last call.
    pub(crate) fn take(&self) -> Vec<Poll> {
        std::mem::take(&mut self.polls.lock())
    }

    async fn relay(self, mut client: TcpStream, mut broker: TcpStream) -> io::Result<()> {
        client.set_nodelay(true).and(broker.set_nodelay(true))?;
        let ((requests, mut to_client), (mut replies, to_broker)) = (client.split(), broker.split());
        let (mut requests, mut to_broker) = (BufReader::new(requests), BufWriter::new(to_broker));
        let forward = async {
            loop {
                let frame = read_frame(&mut requests).await?;
                if frame[4..6] != CLOSE {
                    self.note_request(&frame[4..]);
                }
                to_broker.write_all(&frame).await?;
                if requests.buffer().is_empty() {
                    to_broker.flush().await?;
                }
            }
        };
        let back = async {
            let mut bytes = vec![0; 1 << 16];
            while let count @ 1.. = replies.read(&mut bytes).await? {
                to_client.write_all(&bytes[..count]).await?;
                let mut polls = self.polls.lock();
                if let Some(poll) = polls.last_mut().filter(|poll| poll.is_under_way()) {
                    poll.took = poll.began.elapsed();
                }
            }
            Ok(())
        };
        tokio::select! {
            ended = forward => ended,
            ended = back => ended,
        }
    }

    fn note_request(&self, frame: &[u8]) {
        let mut polls = self.polls.lock();
        if !polls.last().is_some_and(Poll::is_under_way) {
            polls.push(Poll { began: Instant::now(), took: Duration::ZERO, peeks: Vec::new() });
        }
        if frame[..2] == SUBSCRIBE {
            // The stream's name follows the key, the version, the correlation id and the subscription's id.
            let name = &frame[11..][..u16::from_be_bytes([frame[9], frame[10]]).into()];
            polls
                .last_mut()
                .unwrap()
                .peeks
                .push((String::from_utf8_lossy(name).into_owned(), Instant::now()));
        }
    }
}

impl Poll {
    fn is_under_way(&self) -> bool {
        self.began.elapsed() < self.took + PAUSE
    }
}
