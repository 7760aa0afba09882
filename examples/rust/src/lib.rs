//! What both example programs need: a way into the broker, and the list of a super stream's partitions.

use std::{collections::HashMap, time::Duration};

use anyhow::{Context, Result, anyhow, bail, ensure};
use rabbitmq_stream_client::{Client, ClientOptions, Environment};
use rabbitmq_stream_protocol::{
    Request, Response, ResponseKind,
    codec::{Decoder, Encoder},
    commands::{
        open::OpenCommand, peer_properties::PeerPropertiesCommand,
        sasl_authenticate::SaslAuthenticateCommand, sasl_handshake::SaslHandshakeCommand,
        superstream_partitions::SuperStreamPartitionsRequest,
    },
};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    time::timeout,
};

const MAX_FRAME_BYTES: u32 = 1 << 20;
const TIMEOUT: Duration = Duration::from_secs(30);

/// Weir sets the variables that begin with `SUPER_STREAM`. The others are yours to set.
#[derive(clap::Args)]
pub struct Login {
    #[arg(long, env = "RABBITMQ_HOST")]
    pub host: String,
    #[arg(long, env = "RABBITMQ_STREAM_PORT", default_value_t = 5552)]
    pub port: u16,
    #[arg(long, env = "RABBITMQ_USERNAME")]
    pub username: String,
    #[arg(long, env = "RABBITMQ_PASSWORD", hide_env_values = true)]
    pub password: String,
    #[arg(long, env = "SUPER_STREAM_VHOST", default_value = "/")]
    pub vhost: String,
}

impl Login {
    pub async fn connect(&self) -> Result<Environment> {
        let broker = Environment::builder().host(&self.host).port(self.port).virtual_host(&self.vhost);
        // The names that the broker's nodes advertise may not resolve here.
        let broker = broker.load_balancer_mode(true);
        broker.username(&self.username).password(&self.password).build().await.context("cannot connect")
    }

    /// One connection, to whichever node answers.
    pub async fn client(&self) -> Result<Client> {
        let options = ClientOptions::builder().host(&self.host).port(self.port).v_host(&self.vhost);
        let client = Client::connect(options.user(&self.username).password(&self.password).build());
        timeout(TIMEOUT, client).await.context("the broker does not answer")?.context("cannot connect")
    }

    /// The client panics, and then hangs, on a list of more than 8 KiB: about 690 partitions. It decodes a reply before
    /// all of it has come. So this asks over a connection of its own, and reads each frame whole.
    pub async fn partitions(&self, super_stream: &str) -> Result<Vec<String>> {
        let listed = timeout(TIMEOUT, self.list(super_stream)).await;
        let partitions =
            listed.context("the broker does not answer")?.context("cannot list the partitions")?;
        ensure!(!partitions.is_empty(), "super stream {super_stream} has no partitions");
        Ok(partitions)
    }

    async fn list(&self, super_stream: &str) -> Result<Vec<String>> {
        let socket = &mut TcpStream::connect((self.host.as_str(), self.port)).await?;
        let secret = format!("\0{}\0{}", self.username, self.password).into_bytes();
        ask(socket, PeerPropertiesCommand::new(1, HashMap::new())).await?;
        ask(socket, SaslHandshakeCommand::new(2)).await?;
        ask(socket, SaslAuthenticateCommand::new(3, "PLAIN".to_owned(), secret)).await?;
        let Ok(ResponseKind::Tunes(tune)) = receive(socket).await else {
            bail!("the broker refuses the login")
        };
        send(socket, tune).await?;
        ask(socket, OpenCommand::new(4, self.vhost.clone())).await?;
        match ask(socket, SuperStreamPartitionsRequest::new(5, super_stream.to_owned())).await? {
            ResponseKind::SuperStreamPartitions(reply) => Ok(reply.streams),
            other => bail!("the broker answers {other:?}"),
        }
    }
}

async fn ask(socket: &mut TcpStream, request: impl Into<Request>) -> Result<ResponseKind> {
    send(socket, request).await?;
    receive(socket).await
}

async fn send(socket: &mut TcpStream, request: impl Into<Request>) -> Result<()> {
    let mut frame = Vec::new();
    request.into().encode(&mut frame).map_err(|error| anyhow!("{error:?}"))?;
    Ok(socket.write_all(&frame).await?)
}

async fn receive(socket: &mut TcpStream) -> Result<ResponseKind> {
    let size = socket.read_u32().await?;
    ensure!(size <= MAX_FRAME_BYTES, "this is no stream port");
    let mut frame = size.to_be_bytes().to_vec();
    frame.resize(4 + size as usize, 0);
    socket.read_exact(&mut frame[4..]).await?;
    Ok(Response::decode(&frame).map_err(|error| anyhow!("{error:?}"))?.1.kind())
}
