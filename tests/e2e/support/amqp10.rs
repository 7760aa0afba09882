//! Just enough of AMQP 1.0 to be a reader, on RabbitMQ 4.

use anyhow::Result;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};
use weir_lab::management::Management;

const NULL: u8 = 0x40;
const TRUE: u8 = 0x41;
const ZERO: u8 = 0x43;
const BINARY: u8 = 0xA0;
const STRING: u8 = 0xA1;
const SYMBOL: u8 = 0xA3;

fn text(type_: u8, text: &str) -> Vec<u8> {
    [&[type_, text.len() as u8], text.as_bytes()].concat()
}

fn described(descriptor: u8, fields: &[&[u8]]) -> Vec<u8> {
    let body = fields.concat();
    [&[0, 0x53, descriptor, 0xC0, body.len() as u8 + 1, fields.len() as u8], &body[..]].concat()
}

async fn receive(socket: &mut TcpStream) -> Result<()> {
    let mut rest = vec![0; socket.read_u32().await? as usize - 4];
    Ok(socket.read_exact(&mut rest).await.map(drop)?)
}

/// The type is 1 while logging in, and 0 afterwards.
async fn call(socket: &mut TcpStream, type_: u8, body: Vec<u8>) -> Result<()> {
    socket
        .write_all(&[&(body.len() as u32 + 8).to_be_bytes(), &[2, type_, 0, 0], &body[..]].concat())
        .await?;
    receive(socket).await
}

/// A subscription that lasts until the socket is dropped.
pub(crate) async fn subscribe(at: &Management, stream: &str) -> Result<TcpStream> {
    let mut socket = TcpStream::connect((at.broker.host.as_str(), at.broker.amqp_port)).await?;
    socket.write_all(b"AMQP\x03\x01\0\0").await?;
    socket.read_exact(&mut [0; 8]).await?;
    receive(&mut socket).await?;
    call(&mut socket, 1, described(0x41, &[&text(SYMBOL, "PLAIN"), &text(BINARY, "\0guest\0guest")])).await?;

    socket.write_all(b"AMQP\0\x01\0\0").await?;
    socket.read_exact(&mut [0; 8]).await?;
    let open = described(0x10, &[&text(STRING, "reader"), &text(STRING, &format!("vhost:{}", at.vhost))]);
    let begin = described(0x11, &[&[NULL], &[ZERO], &[0x52, 100], &[0x52, 100]]);
    let source = described(0x28, &[&text(STRING, &format!("/queues/{stream}"))]);
    let attach = described(0x12, &[&text(STRING, "link"), &[ZERO], &[TRUE], &[NULL], &[NULL], &source]);
    for performative in [open, begin, attach] {
        call(&mut socket, 0, performative).await?;
    }
    Ok(socket)
}
