//! How the preStop hook reaches the running sidecar.
//!
//! A native sidecar gets SIGTERM only after the program has exited, which is too late for a sender, but its hook runs as
//! soon as the pod begins to stop. The socket lies in a volume of the sidecar's own, so nothing outside can reach it.

use std::{
    fs,
    io::{self, Read, Write},
    os::unix::net,
    path::{Path, PathBuf},
};

use tokio::{
    io::AsyncReadExt,
    net::{UnixListener, UnixStream},
};

const STOP: &[u8; 5] = b"stop\n";

fn socket(folder: &Path) -> PathBuf {
    folder.join("socket")
}

/// Returns once the sidecar has stopped, which it tells by closing the connection.
pub(super) fn request_stop(folder: &Path) -> io::Result<()> {
    let mut sidecar = net::UnixStream::connect(socket(folder))?;
    sidecar.write_all(STOP)?;
    sidecar.read_to_end(&mut Vec::new()).map(drop)
}

pub(super) struct Control(UnixListener);

impl Control {
    pub(super) fn listen(folder: &Path) -> io::Result<Self> {
        // The volume outlasts a container that was killed.
        drop(fs::remove_file(socket(folder)));
        UnixListener::bind(socket(folder)).map(Self)
    }

    /// The connection of the next who asks for a stop. Drop it once that is done.
    pub(super) async fn stop_request(&self) -> io::Result<UnixStream> {
        loop {
            let (mut asker, mut request) = (self.0.accept().await?.0, [0; STOP.len()]);
            if asker.read_exact(&mut request).await.is_ok() && request == *STOP {
                return Ok(asker);
            }
        }
    }
}
