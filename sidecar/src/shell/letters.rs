//! The pod's one connection for dead letters. It is open only while they come.

use std::{path::PathBuf, time::Duration};

use tokio::{
    sync::{mpsc, oneshot},
    time::timeout,
};
use weir_broker::stream::{Error, Login, Publisher};
use weir_shared::sidecar::dialogue::Source;

use crate::decode::{chunk::Message, letter};

const IDLE_AFTER: Duration = Duration::from_secs(5);
/// With its wait behind other letters. It is less than a stop allows.
const TIMEOUT: Duration = Duration::from_secs(30);

struct Job {
    message: Message,
    source: Source,
    written: oneshot::Sender<Result<(), Error>>,
}

pub(super) struct Destination {
    pub secret: String,
    pub login_folder: PathBuf,
    pub vhost: String,
    pub stream: String,
}

/// The windows bound what waits in it.
pub(super) struct Letters(mpsc::UnboundedSender<Job>);

impl Letters {
    pub(super) fn start(destination: Destination) -> Self {
        let (sender, jobs) = mpsc::unbounded_channel();
        tokio::spawn(destination.serve(jobs));
        Self(sender)
    }

    /// Returns once the broker has confirmed it.
    pub(super) async fn write(&self, message: Message, source: Source) -> Result<(), Error> {
        let (written, outcome) = oneshot::channel();
        drop(self.0.send(Job { message, source, written }));
        match timeout(TIMEOUT, outcome).await {
            Ok(outcome) => outcome.unwrap_or(Err(Error::Closed)),
            Err(_) => Err(Error::TimedOut(TIMEOUT.as_secs())),
        }
    }
}

impl Destination {
    async fn serve(self, mut jobs: mpsc::UnboundedReceiver<Job>) {
        let mut kept: Option<Publisher> = None;
        loop {
            let job = tokio::select! {
                job = jobs.recv() => job,
                () = tokio::time::sleep(IDLE_AFTER), if kept.is_some() => {
                    tokio::spawn(futures::future::OptionFuture::from(kept.take().map(Publisher::close)));
                    continue;
                }
            };
            let Some(Job { message, source, written }) = job else { return };
            if !written.is_closed() {
                let outcome = self.publish(kept.take(), &letter::write(&message.bytes, &source)).await;
                drop(written.send(outcome.map(|publisher| kept = Some(publisher))));
            }
        }
    }

    async fn publish(&self, kept: Option<Publisher>, letter: &[u8]) -> Result<Publisher, Error> {
        let mut publisher = match kept {
            Some(publisher) => publisher,
            None => {
                let login = Login::read(&self.secret, &self.login_folder)?;
                Publisher::connect(&login, &self.vhost, &self.stream).await?
            }
        };
        publisher.publish(letter).await.map(|()| publisher)
    }
}
