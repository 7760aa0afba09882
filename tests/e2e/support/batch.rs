//! Just enough of the stream protocol to publish a sub-entry batch, which the Rust client cannot.

use anyhow::{Result, ensure};
use tokio::{io::AsyncWriteExt, net::TcpStream};
use weir_lab::{management::Management, stream_port::read_frame};

const DECLARE_PUBLISHER: u16 = 1;
const PUBLISH: u16 = 2;
const PUBLISH_CONFIRM: u8 = 3;
const PEER_PROPERTIES: u16 = 17;
const SASL_HANDSHAKE: u16 = 18;
const SASL_AUTHENTICATE: u16 = 19;
const TUNE: u16 = 20;
const OPEN: u16 = 21;
const CORRELATION: &[u8] = &[0, 0, 0, 1];
const PUBLISHER: &[u8] = &[1];

fn string(text: &str) -> Vec<u8> {
    [&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat()
}

fn bytes(data: &[u8]) -> Vec<u8> {
    [&(data.len() as u32).to_be_bytes(), data].concat()
}

/// Publishes these bodies as one uncompressed batch, and waits for the confirmation.
pub(crate) async fn publish(at: &Management, stream: &str, bodies: &[&str]) -> Result<()> {
    publish_as(at, stream, 0, bodies).await
}

/// The same, but the batch claims this codec.
pub(crate) async fn publish_as(at: &Management, stream: &str, codec: u8, bodies: &[&str]) -> Result<()> {
    let message = |body: &&str| bytes(&[&[0, 0x53, 0x75, 0xa0, body.len() as u8], body.as_bytes()].concat());
    let entries = Vec::from_iter(bodies.iter().flat_map(message));
    let (count, size) = ((bodies.len() as u16).to_be_bytes(), (entries.len() as u32).to_be_bytes());
    let batch = [&[0x80 | codec << 4], &count[..], &size, &bytes(&entries)].concat();
    let frames = [
        (PEER_PROPERTIES, [CORRELATION, &[0; 4]].concat()),
        (SASL_HANDSHAKE, CORRELATION.to_vec()),
        (SASL_AUTHENTICATE, [CORRELATION, &string("PLAIN"), &bytes(b"\0guest\0guest")].concat()),
        // Its reply is the broker's own tune, which has come already.
        (TUNE, [1_u32 << 20, 60].map(u32::to_be_bytes).concat()),
        (OPEN, [CORRELATION, &string(&at.vhost)].concat()),
        (DECLARE_PUBLISHER, [CORRELATION, PUBLISHER, &string(""), &string(stream)].concat()),
        (PUBLISH, [PUBLISHER, &1_u32.to_be_bytes(), &1_u64.to_be_bytes(), &batch].concat()),
    ];
    let (mut socket, mut reply) =
        (TcpStream::connect((&*at.broker.host, at.broker.stream_port)).await?, Vec::new());
    for (key, body) in frames {
        socket.write_all(&bytes(&[&key.to_be_bytes(), &[0, 1], &body[..]].concat())).await?;
        reply = read_frame(&mut socket).await?;
    }
    ensure!(reply[5] == PUBLISH_CONFIRM, "the broker answers {reply:?}");
    Ok(())
}
