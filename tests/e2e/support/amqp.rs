//! Just enough of AMQP 0-9-1 to be a reader, and to declare a super stream as Spring does.

use anyhow::{Result, ensure};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};
use weir_lab::management::Management;

const NO_TABLE: [u8; 4] = [0; 4];
/// The method that closes a connection, and the one that closes a channel.
const CLOSES: [[u8; 4]; 2] = [[0, 10, 0, 50], [0, 20, 0, 40]];

fn short(text: &str) -> Vec<u8> {
    [&[text.len() as u8], text.as_bytes()].concat()
}

/// A table of one field. The value begins with its type.
fn table(name: &str, value: &[u8]) -> Vec<u8> {
    let field = [&short(name), value].concat();
    [&(field.len() as u32).to_be_bytes(), &field[..]].concat()
}

struct Connection(TcpStream);

impl Connection {
    async fn open(at: &Management) -> Result<Self> {
        let mut it = Self(TcpStream::connect((at.broker.host.as_str(), at.broker.amqp_port)).await?);
        it.0.write_all(b"AMQP\0\0\x09\x01").await?;
        it.receive().await?;
        it.call(0, [10, 11], &[&NO_TABLE, &short("PLAIN"), b"\0\0\0\x0c\0guest\0guest", &short("en_US")])
            .await?;
        it.send(0, [10, 31], &[&[0, 1, 0, 2, 0, 0, 0, 0]]).await?;
        it.call(0, [10, 40], &[&short(&at.vhost), &[0, 0]]).await?;
        it.call(1, [20, 10], &[&short("")]).await?;
        Ok(it)
    }

    async fn send(&mut self, channel: u8, [class, method]: [u8; 2], arguments: &[&[u8]]) -> Result<()> {
        let payload = [&[0, class, 0, method], &arguments.concat()[..]].concat();
        let frame = [&[1, 0, channel], &(payload.len() as u32).to_be_bytes()[..], &payload, &[0xCE]].concat();
        Ok(self.0.write_all(&frame).await?)
    }

    async fn receive(&mut self) -> Result<()> {
        self.0.read_exact(&mut [0; 3]).await?;
        let mut payload = vec![0; self.0.read_u32().await? as usize + 1];
        self.0.read_exact(&mut payload).await?;
        ensure!(!CLOSES.iter().any(|it| payload.starts_with(it)), "{}", String::from_utf8_lossy(&payload));
        Ok(())
    }

    async fn call(&mut self, channel: u8, method: [u8; 2], arguments: &[&[u8]]) -> Result<()> {
        self.send(channel, method, arguments).await?;
        self.receive().await
    }
}

/// A subscription that lasts until the socket is dropped.
pub(crate) async fn subscribe(at: &Management, stream: &str, tag: &str) -> Result<TcpStream> {
    let mut connection = Connection::open(at).await?;
    connection.call(1, [60, 10], &[&[0, 0, 0, 0, 0, 1, 0]]).await?;
    connection.call(1, [60, 20], &[&[0, 0], &short(stream), &short(tag), &[0], &NO_TABLE]).await?;
    Ok(connection.0)
}

/// Declares what Spring AMQP's `SuperStream` does, with the same types of argument.
pub(crate) async fn declare_as_spring(at: &Management, name: &str, keys: &[&str]) -> Result<()> {
    let (mut connection, durable) = (Connection::open(at).await?, [2]);
    let arguments = table("x-super-stream", b"t\x01");
    connection.call(1, [40, 10], &[&[0, 0], &short(name), &short("direct"), &durable, &arguments]).await?;
    for (order, key) in (0..).zip(keys) {
        let (stream, arguments) =
            (short(&format!("{name}-{order}")), table("x-queue-type", b"S\0\0\0\x06stream"));
        connection.call(1, [50, 10], &[&[0, 0], &stream, &durable, &arguments]).await?;
        let arguments = table("x-stream-partition-order", &[b'I', 0, 0, 0, order]);
        connection
            .call(1, [50, 20], &[&[0, 0], &stream, &short(name), &short(key), &[0], &arguments])
            .await?;
    }
    Ok(())
}
