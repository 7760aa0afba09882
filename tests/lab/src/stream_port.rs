//! Stands between the controller and the broker's stream port, to do what the broker cannot be made to.

use std::io;

use anyhow::{Context, Result};
use serde_json::json;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
    sync::watch,
};
use weir_shared::naming::OWN_NAMES;

use crate::{api::SECRET, fuse::Fuse, scene::Scene, wait::eventually};

const STORE_OFFSET: [u8; 2] = [0, 10];
const COMMITTED: &[u8] = b"committed_chunk_id";

/// A mode that names a stream is for the stores on that stream alone. Only `Delay` is for those under Weir's own names.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Mode {
    #[default]
    Pass,
    /// Closes every connection.
    Down,
    /// Goes down at the store.
    DownAt(&'static str),
    /// Drops the store, as the broker does with one that it refuses.
    Drop(&'static str),
    /// Holds the store until the mode changes.
    Delay(&'static str),
    /// Says of every stream that no chunk is committed, as a node does just after an election.
    Elected,
}

#[derive(Clone)]
pub struct StreamPort {
    mode: watch::Sender<Mode>,
    /// How many stores have come, of those that the mode is for.
    stores: watch::Sender<usize>,
    /// How many replies have been changed.
    changed: watch::Sender<usize>,
    fuse: Option<Fuse>,
}

impl StreamPort {
    /// Takes the place of the port for the scene's Secret `broker`.
    pub async fn interpose(t: &Scene, fuse: Option<Fuse>) -> Result<Self> {
        let (listener, upstream) = (
            TcpListener::bind((t.lab.host(), 0)).await?,
            (t.lab.broker.host.clone(), t.lab.broker.stream_port),
        );
        let uri = format!("rabbitmq-stream://{}", listener.local_addr()?);
        t.api.patch(SECRET, "broker", json!({"stringData": {"streamUri": uri}})).await?;
        let port =
            Self { mode: Default::default(), stores: Default::default(), changed: Default::default(), fuse };
        let serving = port.clone();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(serving.clone().relay(client, upstream.clone()));
            }
        });
        Ok(port)
    }

    pub fn set(&self, mode: Mode) {
        self.mode.send_replace(mode);
    }

    pub fn stores(&self) -> usize {
        *self.stores.borrow()
    }

    pub async fn has_seen_stores(&self, count: usize) -> Result<()> {
        eventually("a store", async || (self.stores() >= count).then_some(()).context("there are fewer"))
            .await
    }

    pub async fn has_changed_replies(&self, count: usize) -> Result<()> {
        eventually("a reply", async || {
            (*self.changed.borrow() >= count).then_some(()).context("there are fewer")
        })
        .await
    }

    async fn relay(self, mut client: TcpStream, upstream: (String, u16)) -> io::Result<()> {
        let mut broker = TcpStream::connect(upstream).await?;
        client.set_nodelay(true).and(broker.set_nodelay(true))?;
        let ((requests, mut to_client), (replies, mut to_broker)) = (client.split(), broker.split());
        let (mut requests, mut replies) = (BufReader::new(requests), BufReader::new(replies));
        let forward = async {
            loop {
                let frame = read_frame(&mut requests).await?;
                let mode = *self.mode.borrow();
                let is_store = frame[4..].starts_with(&STORE_OFFSET)
                    && (matches!(mode, Mode::Delay(_)) || !frame[10..].starts_with(OWN_NAMES.as_bytes()));
                if mode != Mode::Down && (!is_store || self.admits(&frame).await) {
                    to_broker.write_all(&frame).await?;
                }
                if let Some(fuse) = self.fuse.as_ref().filter(|_| is_store) {
                    fuse.blow();
                    return Ok(());
                }
                if *self.mode.borrow() == Mode::Down {
                    return Ok(());
                }
            }
        };
        let back = async {
            loop {
                let mut frame = read_frame(&mut replies).await?;
                if *self.mode.borrow() == Mode::Elected
                    && let Some(at) = frame.windows(COMMITTED.len()).position(|name| name == COMMITTED)
                {
                    frame[at + COMMITTED.len()..][..8].copy_from_slice(&(-1_i64).to_be_bytes());
                    self.changed.send_modify(|count| *count += 1);
                }
                to_client.write_all(&frame).await?;
            }
        };
        tokio::select! {
            ended = forward => ended,
            ended = back => ended,
        }
    }

    async fn admits(&self, store: &[u8]) -> bool {
        self.stores.send_modify(|count| *count += 1);
        // The stream's name comes last, before the offset.
        let is_on = |stream: &str| store[..store.len() - 8].ends_with(stream.as_bytes());
        let mode = *self.mode.borrow();
        match mode {
            Mode::DownAt(stream) if is_on(stream) => self.set(Mode::Down),
            Mode::Drop(stream) if is_on(stream) => return false,
            Mode::Delay(stream) if is_on(stream) => {
                drop(self.mode.subscribe().wait_for(|it| *it != mode).await)
            }
            _ => {}
        }
        *self.mode.borrow() != Mode::Down && self.fuse.as_ref().is_none_or(Fuse::claim)
    }
}

/// One frame, with its size in front.
pub async fn read_frame(reader: &mut (impl AsyncRead + Unpin)) -> io::Result<Vec<u8>> {
    let size = reader.read_u32().await?;
    let mut frame = size.to_be_bytes().to_vec();
    frame.resize(4 + size as usize, 0);
    reader.read_exact(&mut frame[4..]).await?;
    Ok(frame)
}
