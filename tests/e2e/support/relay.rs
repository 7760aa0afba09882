//! A TCP relay whose open connections can fall silent, as behind a load balancer that has lost its state.

use anyhow::Result;
use tokio::{
    io::copy_bidirectional,
    net::{TcpListener, TcpStream},
    sync::watch,
};

pub(crate) struct Relay {
    pub address: String,
    silences: watch::Sender<()>,
}

impl Relay {
    pub(crate) async fn to(upstream: &str) -> Result<Self> {
        let (listener, upstream) = (TcpListener::bind("127.0.0.1:0").await?, upstream.to_owned());
        let relay = Self { address: listener.local_addr()?.to_string(), silences: watch::Sender::default() };
        let silences = relay.silences.clone();
        tokio::spawn(async move {
            while let Ok((mut client, _)) = listener.accept().await {
                let (mut server, mut silence) =
                    (TcpStream::connect(&upstream).await.unwrap(), silences.subscribe());
                tokio::spawn(async move {
                    tokio::select! {
                        _ = copy_bidirectional(&mut client, &mut server) => {}
                        _ = silence.changed() => std::future::pending().await,
                    }
                });
            }
        });
        Ok(relay)
    }

    /// The connections that are open stay so, and carry nothing more. New ones work.
    pub(crate) fn silence_open_connections(&self) {
        self.silences.send_replace(());
    }
}
