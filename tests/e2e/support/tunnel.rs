//! An HTTP proxy that tunnels each connection to one server, as a company's does for HTTPS.

use anyhow::Result;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, copy_bidirectional},
    net::{TcpListener, TcpStream},
    sync::watch,
};

/// `user:secret`, in base64.
const CREDENTIALS: &str = "dXNlcjpzZWNyZXQ=";

pub(crate) struct Tunnel {
    pub address: String,
    opened: watch::Sender<usize>,
    is_down: watch::Sender<bool>,
}

impl Tunnel {
    pub(crate) async fn to(upstream: String) -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let tunnel = Self {
            address: listener.local_addr()?.to_string(),
            opened: Default::default(),
            is_down: Default::default(),
        };
        let (opened, is_down) = (tunnel.opened.clone(), tunnel.is_down.clone());
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                let (carrying, mut is_down) =
                    (carry(client, upstream.clone(), opened.clone()), is_down.subscribe());
                tokio::spawn(async move {
                    tokio::select! {
                        biased;
                        _ = is_down.wait_for(|is_down| *is_down) => {}
                        _ = carrying => {}
                    }
                });
            }
        });
        Ok(tunnel)
    }

    pub(crate) fn url(&self) -> String {
        format!("http://user:secret@{}", self.address)
    }

    /// How many tunnels it has opened.
    pub(crate) fn opened(&self) -> usize {
        *self.opened.borrow()
    }

    /// While it is down, it closes every connection.
    pub(crate) fn set_down(&self, is_down: bool) {
        self.is_down.send_replace(is_down);
    }
}

async fn carry(client: TcpStream, upstream: String, opened: watch::Sender<usize>) -> Result<()> {
    let (mut client, mut head) = (BufReader::new(client), String::new());
    while client.read_line(&mut head).await? > 2 {}
    if !head.contains(CREDENTIALS) {
        return Ok(client.write_all(b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n").await?);
    }
    opened.send_modify(|count| *count += 1);
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
    copy_bidirectional(&mut client, &mut TcpStream::connect(upstream).await?).await?;
    Ok(())
}
