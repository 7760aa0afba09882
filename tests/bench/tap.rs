//! A relay in front of the stream port, which notes what the controller asks, and a bare client that asks the same.

use std::{
    collections::BTreeMap,
    io,
    net::SocketAddr,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, BufReader, BufWriter},
    net::{TcpListener, TcpStream},
};
use weir_lab::{stream_port::read_frame, wait::eventually};

const SUBSCRIBE: [u8; 2] = [0, 7];
const CLOSE: [u8; 2] = [0, 22];
/// The keys of a login's frames, which are sent in this order.
const LOGIN: std::ops::RangeInclusive<u8> = 17..=21;
/// A connection lasts for several polls, so a pause tells them apart.
const PAUSE: Duration = Duration::from_secs(1);

pub(crate) struct Poll {
    pub began: Instant,
    pub took: Duration,
    /// The streams that it peeked at.
    pub peeks: Vec<(String, Instant)>,
    /// Its frames, without those of a login.
    pub requests: Vec<Vec<u8>>,
}

#[derive(Clone)]
pub(crate) struct Tap {
    pub address: SocketAddr,
    polls: Arc<Mutex<Vec<Poll>>>,
    /// The frames of the last login, by their keys.
    login: Arc<Mutex<BTreeMap<u8, Vec<u8>>>>,
}

impl Tap {
    pub(crate) async fn before(host: &str, port: u16) -> Result<Self> {
        let (listener, upstream) = (TcpListener::bind("127.0.0.1:0").await?, format!("{host}:{port}"));
        let tap = Self { address: listener.local_addr()?, polls: Arc::default(), login: Arc::default() };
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

    /// The next poll to end.
    pub(crate) async fn next(&self) -> Result<Poll> {
        eventually("a poll", async || {
            self.polls.lock().pop_if(|poll| !poll.is_under_way()).context("none has ended")
        })
        .await
    }

    /// Logs in at `address` as the controller has here, and sends all requests of `poll` at once. Gives the time that
    /// their replies take.
    pub(crate) async fn replay(&self, poll: &Poll, address: SocketAddr) -> Result<Duration> {
        let mut socket = TcpStream::connect(address).await?;
        socket.set_nodelay(true)?;
        let (replies, mut requests) = socket.split();
        let (mut replies, login) = (BufReader::new(replies), self.login.lock().clone());
        for frame in login.values() {
            requests.write_all(frame).await?;
            read_frame(&mut replies).await?;
        }
        let (frames, began) = (poll.requests.concat(), Instant::now());
        tokio::try_join!(requests.write_all(&frames), async {
            for _ in &poll.requests {
                read_frame(&mut replies).await?;
            }
            Ok(())
        })?;
        Ok(began.elapsed())
    }

    async fn relay(self, mut client: TcpStream, mut broker: TcpStream) -> io::Result<()> {
        client.set_nodelay(true).and(broker.set_nodelay(true))?;
        let ((requests, mut to_client), (mut replies, to_broker)) = (client.split(), broker.split());
        let (mut requests, mut to_broker) = (BufReader::new(requests), BufWriter::new(to_broker));
        let forward = async {
            loop {
                let frame = read_frame(&mut requests).await?;
                if frame[4..6] != CLOSE {
                    self.note_request(&frame);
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
            polls.push(Poll {
                began: Instant::now(),
                took: Duration::ZERO,
                peeks: Vec::new(),
                requests: Vec::new(),
            });
        }
        let poll = polls.last_mut().unwrap();
        if LOGIN.contains(&frame[5]) {
            self.login.lock().insert(frame[5], frame.to_vec());
        } else {
            poll.requests.push(frame.to_vec());
        }
        if frame[4..6] == SUBSCRIBE {
            // The stream's name follows the size, the key, the version, the correlation id and the subscription's id.
            let name = &frame[15..][..u16::from_be_bytes([frame[13], frame[14]]).into()];
            poll.peeks.push((String::from_utf8_lossy(name).into_owned(), Instant::now()));
        }
    }
}

impl Poll {
    fn is_under_way(&self) -> bool {
        self.began.elapsed() < self.took + PAUSE
    }
}
