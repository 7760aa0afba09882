//! How the preStop hook and `kubectl exec` reach the running sidecar.
//!
//! A native sidecar gets SIGTERM only after the program has exited, which is too late for a sender, but its hook runs as
//! soon as the pod begins to stop. The socket lies in a volume of the sidecar's own, so nothing outside can reach it.

use std::{
    collections::HashMap,
    fs,
    io::{self, Read},
    net::Shutdown,
    os::unix::net,
    path::{Path, PathBuf},
    sync::Arc,
    thread,
};

use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::{UnixListener, UnixStream},
    sync::{mpsc, oneshot, watch},
};
use weir_shared::sidecar::dialogue::{Blob, Line, Reply, Request};

use crate::{decode::letter, reader::Errand};

pub(super) type Errands = mpsc::Sender<(Errand, oneshot::Sender<Reply>)>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Life {
    Running,
    Stopping,
    Stopped,
}

fn socket(folder: &Path) -> PathBuf {
    folder.join("socket")
}

/// Passes `requests` to the running sidecar, and its replies to `replies`, until it has answered the last.
pub(super) fn relay(
    folder: &Path,
    mut requests: impl Read + Send + 'static,
    replies: &mut impl io::Write,
) -> io::Result<()> {
    let mut sidecar = net::UnixStream::connect(socket(folder))?;
    let mut sender = sidecar.try_clone()?;
    thread::spawn(move || io::copy(&mut requests, &mut sender).and(sender.shutdown(Shutdown::Write)));
    io::copy(&mut sidecar, replies).map(drop)
}

pub(super) fn listen(folder: &Path) -> io::Result<UnixListener> {
    // The volume outlasts a container that was killed.
    drop(fs::remove_file(socket(folder)));
    UnixListener::bind(socket(folder))
}

pub(super) struct Control {
    pub life: watch::Sender<Life>,
    /// By the partition's name.
    pub partitions: HashMap<String, Errands>,
    /// The stream that takes this pod's dead letters.
    pub letters: Option<String>,
}

impl Control {
    pub(super) async fn serve(self, listener: UnixListener) -> io::Error {
        let control = Arc::new(self);
        loop {
            match listener.accept().await {
                Ok((asker, _)) => drop(tokio::spawn(control.clone().converse(asker))),
                Err(error) => return error,
            }
        }
    }

    async fn converse(self: Arc<Self>, mut asker: UnixStream) -> io::Result<()> {
        let (requests, mut replies) = asker.split();
        let mut requests = BufReader::new(requests).lines();
        while let Some(request) = requests.next_line().await?.map(|line| serde_json::from_str(&line)) {
            let line = match request {
                Ok(request) => Line::Item(self.reply_to(request).await),
                Err(_) => Line::Error(
                    "the sidecar does not know this request: use the plugin of its version".into(),
                ),
            };
            replies.write_all((serde_json::to_string(&line)? + "\n").as_bytes()).await?;
        }
        Ok(())
    }

    async fn reply_to(&self, request: Request) -> Reply {
        let (partition, errand) = match request {
            Request::Stop => {
                self.life.send_modify(|life| *life = Life::Stopping.max(*life));
                drop(self.life.subscribe().wait_for(|life| *life == Life::Stopped).await);
                return Reply::Done;
            }
            Request::SetAside { letters, .. } if self.letters.as_ref().is_some_and(|own| *own != letters) => {
                return Reply::Failed(
                    "a pod still has the old delivery.deadLetter: let the release reach it".into(),
                );
            }
            Request::SetAside { partition, message, may_subscribe, .. } => {
                (partition, Errand::SetAside { message, may_subscribe })
            }
            Request::Redrive(Blob(bytes)) => match letter::read(&bytes) {
                Some((source, message)) => (source.partition, Errand::Redrive(message)),
                None => return Reply::NotHere,
            },
        };
        let (asker, reply) = oneshot::channel();
        let asked = async {
            self.partitions.get(&partition)?.send((errand, asker)).await.ok()?;
            reply.await.ok()
        };
        asked.await.unwrap_or(Reply::NotHere)
    }
}
