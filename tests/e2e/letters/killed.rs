//! A process is killed after each step of writing a letter, and of a redrive.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    sync::Notify,
};
use weir_lab::{
    sidecar::{Setup, Sidecar, login},
    stream_port::read_frame,
};
use weir_shared::sidecar::dialogue::{Letter, Verdict};

use super::{
    common::{choosy_handler, declare, has_stored, setup, stored},
    conversation::{sources, take_letters, waiting_letters},
};
use crate::support::{batch, handler::Handler, prelude::*};

cases! {
    Shared: [#[slow] no_step_of_writing_a_letter_loses_it, #[slow] no_step_of_a_redrive_loses_a_letter],
}

const STEPS: [(u8, &str); 4] = [(1, "declare"), (2, "publish"), (3, "confirm"), (10, "store")];

/// A relay to the stream port, which lets so many frames of [`STEPS`] pass, and holds the next.
struct Tripwire {
    allowed: usize,
    passed: Mutex<Vec<&'static str>>,
    tripped: Notify,
}

impl Tripwire {
    /// With the login that leads through it.
    async fn after(t: &Scene, allowed: usize) -> Result<(Arc<Self>, Value)> {
        let (listener, upstream) =
            (TcpListener::bind("127.0.0.1:0").await?, (t.lab.host().to_owned(), t.lab.broker.stream_port));
        let uri = json!({"streamUri": format!("rabbitmq-stream://{}", listener.local_addr()?)});
        let tripwire = Arc::new(Self { allowed, passed: Mutex::default(), tripped: Notify::new() });
        let serving = tripwire.clone();
        tokio::spawn(async move {
            while let Ok((mut client, _)) = listener.accept().await {
                let (mut broker, tripwire) = (TcpStream::connect(&upstream).await.unwrap(), serving.clone());
                tokio::spawn(async move {
                    let ((requests, to_client), (replies, to_broker)) = (client.split(), broker.split());
                    tokio::try_join!(tripwire.carry(requests, to_broker), tripwire.carry(replies, to_client))
                });
            }
        });
        Ok((tripwire, merged(login(&t.lab.broker), &uri)))
    }

    async fn carry(&self, mut from: impl AsyncRead + Unpin, mut to: impl AsyncWrite + Unpin) -> Result<()> {
        loop {
            let frame = read_frame(&mut from).await?;
            if let Some((_, step)) = STEPS.iter().find(|(key, _)| frame[4..6] == [0, *key]) {
                let mut passed = self.passed.lock();
                if passed.len() == self.allowed {
                    self.tripped.notify_one();
                    continue;
                }
                passed.push(step);
            }
            to.write_all(&frame).await?;
        }
    }

    /// Whether `work` has come to its end without a frame being held.
    async fn lets_finish(&self, work: impl Future<Output = Result<()>>) -> Result<bool> {
        tokio::select! {
            () = self.tripped.notified() => Ok(false),
            ended = work => ended.map(|()| true),
        }
    }
}

async fn no_step_of_writing_a_letter_loses_it(t: &Scene) -> Result<()> {
    declare(t, "orders-0").await?;
    batch::publish(&t.broker, "orders-0", &["bad", "good"]).await?;
    let handler = choosy_handler().await?;
    for allowed in 0..20 {
        let (name, (tripwire, login)) = (format!("run-{allowed}"), Tripwire::after(t, allowed).await?);
        declare(t, &name).await?;
        let flags = &[&*format!("--dead-letters={name}")];
        let own = || Setup { name: &name, flags, ..setup(t, &handler) };
        let first = Sidecar::start(t, Setup { login, ..own() })?;
        let has_finished = tripwire.lets_finish(has_stored(t, &name, 1)).await?;
        first.kill().await?;
        let passed = tripwire.passed.lock().join(" ");
        assert!(stored(t, &name).await?.is_none() || passed.contains("confirm"), "after {passed}");

        let second = Sidecar::start(t, own())?;
        has_stored(t, &name, 1).await?;
        let letters = sources(&waiting_letters(t, &second, &name).await?);
        assert!(letters == [0] || (letters == [0, 0] && !has_finished), "after {passed}: {letters:?}");
        if has_finished {
            assert!(passed.starts_with("declare publish confirm store store"), "{passed}");
            return Ok(());
        }
    }
    panic!("it never finishes")
}

/// The first letter fails again, and the second is handled.
async fn no_step_of_a_redrive_loses_a_letter(t: &Scene) -> Result<()> {
    declare(t, "orders-0").await?;
    batch::publish(&t.broker, "orders-0", &["bad 0", "bad 1"]).await?;
    let (handler, absent) = (choosy_handler().await?, Handler::new()?);
    let mut waiting = Vec::new();
    for allowed in 0..=5 {
        let name = format!("run-{allowed}");
        declare(t, &name).await?;
        let flags = &[&*format!("--dead-letters={name}")];
        let writer = Sidecar::start(t, Setup { name: &name, flags, ..setup(t, &handler) })?;
        has_stored(t, &name, 1).await?;

        let (tripwire, login) = Tripwire::after(t, allowed).await?;
        let host = Sidecar::start(t, Setup { login, ..setup(t, &absent) })?;
        let mut clerk = take_letters(t, &host, &name).await?;
        let redrive = async {
            for verdict in [Verdict::Again(None), Verdict::Settled] {
                clerk.hear::<Letter>().await?.context("no letter")?;
                clerk.say(&verdict).await?;
            }
            clerk.hear::<Letter>().await.map(drop)
        };
        // A held store is not read back, so the command may also give up by itself.
        let has_finished = tripwire.lets_finish(redrive).await.unwrap_or(false);
        clerk.kill().await?;
        assert_eq!(has_finished, allowed == 5);
        let left = sources(&waiting_letters(t, &writer, &name).await?);
        waiting.push(format!("{}: {left:?}", tripwire.passed.lock().last().unwrap_or(&"nothing")));
    }
    let expected = [
        "nothing: [0, 1]",
        "declare: [0, 1]",
        "publish: [0, 1, 0]",
        "confirm: [0, 1, 0]",
        "store: [1, 0]",
        "store: [0]",
    ];
    assert_eq!(waiting, expected);
    Ok(())
}
