//! A relay in front of the stream port, which notes what the controller asks.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::Result;
use parking_lot::Mutex;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, BufReader, BufWriter},
    net::{TcpListener, TcpStream},
};

const SUBSCRIBE: [u8; 2] = [0, 7];

/// One connection, which is one poll.
pub(crate) struct Poll {
    pub began: Instant,
    pub took: Duration,
    /// The streams that it peeked at.
    pub peeks: Vec<(String, Instant)>,
}

pub(crate) struct Tap {
    pub uri: String,
    polls: Arc<Mutex<Vec<Poll>>>,
}

impl Tap {
    pub(crate) async fn before(host: &str, port: u16) -> Result<Self> {
        let (listener, upstream) = (TcpListener::bind("127.0.0.1:0").await?, format!("{host}:{port}"));
        let tap =
            Self { uri: format!("rabbitmq-stream://{}", listener.local_addr()?), polls: Arc::default() };
        let polls = tap.polls.clone();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                let poll = relay(client, TcpStream::connect(&upstream).await.unwrap()).await;
                polls.lock().push(poll);
            }
        });
        Ok(tap)
    }

    /// The polls that have ended since the last call.
    pub(crate) fn take(&self) -> Vec<Poll> {
        std::mem::take(&mut self.polls.lock())
    }
}

async fn relay(mut client: TcpStream, mut broker: TcpStream) -> Poll {
    let (began, mut peeks) = (Instant::now(), Vec::new());
    client.set_nodelay(true).and(broker.set_nodelay(true)).unwrap();
    let ((requests, mut to_client), (mut replies, to_broker)) = (client.split(), broker.split());
    let (mut requests, mut to_broker) = (BufReader::new(requests), BufWriter::new(to_broker));
    let forward = async {
        while let Ok(size) = requests.read_u32().await {
            let mut frame = vec![0; size as usize];
            requests.read_exact(&mut frame).await?;
            if frame[..2] == SUBSCRIBE {
                // The stream's name follows the key, the version, the correlation id and the subscription's id.
                let name = &frame[11..][..u16::from_be_bytes([frame[9], frame[10]]).into()];
                peeks.push((String::from_utf8_lossy(name).into_owned(), Instant::now()));
            }
            to_broker.write_u32(size).await?;
            to_broker.write_all(&frame).await?;
            if requests.buffer().is_empty() {
                to_broker.flush().await?;
            }
        }
        std::io::Result::Ok(())
    };
    tokio::select! {
        _ = forward => {}
        _ = tokio::io::copy(&mut replies, &mut to_client) => {}
    }
    Poll { began, took: began.elapsed(), peeks }
}
