//! One address in front of several, as a Service gives.

use anyhow::Result;
use tokio::{
    io::copy_bidirectional,
    net::{TcpListener, TcpStream},
};

/// Passes each connection to the same port on the next of `backends`. One that refuses is skipped, as a dead pod leaves its
/// Service. One that hangs is not.
pub(crate) fn serve(host: &str, port: u16, mut backends: Vec<String>) -> Result<()> {
    let listener = std::net::TcpListener::bind((host, port))?;
    listener.set_nonblocking(true)?;
    let listener = TcpListener::from_std(listener)?;
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            tokio::spawn(pass_on(client, port, backends.clone()));
            backends.rotate_left(1);
        }
    });
    Ok(())
}

async fn pass_on(mut client: TcpStream, port: u16, backends: Vec<String>) -> std::io::Result<()> {
    for host in backends {
        if let Ok(mut server) = TcpStream::connect((host.as_str(), port)).await {
            client.set_nodelay(true).and(server.set_nodelay(true))?;
            return copy_bidirectional(&mut client, &mut server).await.map(drop);
        }
    }
    Ok(())
}
