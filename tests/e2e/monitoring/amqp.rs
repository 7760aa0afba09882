//! Just enough of AMQP 0-9-1 to be a reader.

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};
use weir_tests::management::Management;

use crate::support::prelude::*;

fn short(text: &str) -> Vec<u8> {
    [&[text.len() as u8], text.as_bytes()].concat()
}

/// A subscription that lasts until the socket is dropped.
pub async fn subscribe(at: &Management, stream: &str, tag: &str) -> Result<TcpStream> {
    let mut socket = TcpStream::connect((at.broker.host.as_str(), at.broker.amqp_port)).await?;
    socket.write_all(b"AMQP\0\0\x09\x01").await?;
    let (no_table, login) = (vec![0; 4], b"\0\0\0\x0c\0guest\0guest".to_vec());
    // The channel, the class and the method, the arguments, and whether the broker speaks first.
    let methods = [
        (0, [10, 11], [no_table.clone(), short("PLAIN"), login, short("en_US")].concat(), true),
        (0, [10, 31], vec![0, 1, 0, 2, 0, 0, 0, 0], true),
        (0, [10, 40], [short(&at.vhost), vec![0, 0]].concat(), false),
        (1, [20, 10], short(""), true),
        (1, [60, 10], vec![0, 0, 0, 0, 0, 1, 0], true),
        (1, [60, 20], [vec![0, 0], short(stream), short(tag), vec![0], no_table].concat(), true),
    ];
    for (channel, [class, method], arguments, awaits_broker) in methods {
        if awaits_broker {
            socket.read_exact(&mut [0; 3]).await?;
            let mut rest = vec![0; socket.read_u32().await? as usize + 1];
            socket.read_exact(&mut rest).await?;
        }
        let length = (arguments.len() as u32 + 4).to_be_bytes();
        socket
            .write_all(&[&[1, 0, channel], &length[..], &[0, class, 0, method], &arguments, &[0xCE]].concat())
            .await?;
    }
    Ok(socket)
}
