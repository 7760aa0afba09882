//! Stands between the controller and the broker's stream port, to do to its stores what the broker cannot be made to.

use std::io;

use anyhow::{Context, Result};
use serde_json::json;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
    sync::watch,
};

use crate::{api::SECRET, fuse::Fuse, scene::Scene, wait::eventually};

const STORE_OFFSET: [u8; 2] = [0, 10];

/// A mode that names a stream is for the stores on that stream alone.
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
}

#[derive(Clone)]
pub struct StreamPort {
    mode: watch::Sender<Mode>,
    /// How many stores have come.
    stores: watch::Sender<usize>,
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
        let port = Self { mode: Default::default(), stores: Default::default(), fuse };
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

    async fn relay(self, mut client: TcpStream, upstream: (String, u16)) -> io::Result<()> {
        let mut broker = TcpStream::connect(upstream).await?;
        client.set_nodelay(true).and(broker.set_nodelay(true))?;
        let ((requests, mut to_client), (mut replies, mut to_broker)) = (client.split(), broker.split());
        let mut requests = BufReader::new(requests);
        let forward = async {
            while *self.mode.borrow() != Mode::Down {
                let size = requests.read_u32().await?;
                let mut frame = vec![0; size as usize];
                requests.read_exact(&mut frame).await?;
                let is_store = frame.starts_with(&STORE_OFFSET);
                if !is_store || self.admits(&frame).await {
                    to_broker.write_all(&[&size.to_be_bytes()[..], &frame].concat()).await?;
                }
                if let Some(fuse) = self.fuse.as_ref().filter(|_| is_store) {
                    fuse.blow();
                    break;
                }
            }
            Ok(())
        };
        tokio::select! {
            ended = forward => ended,
            ended = tokio::io::copy(&mut replies, &mut to_client) => ended.map(drop),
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
