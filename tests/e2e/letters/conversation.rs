//! The plugin's side of the sidecar's commands, for a sidecar that runs as a local process.

use std::process::Stdio;

use anyhow::bail;
use serde::{Serialize, de::DeserializeOwned};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{Child, ChildStdout},
};
use weir_lab::sidecar::Sidecar;
use weir_shared::sidecar::dialogue::{
    ASK, Claim, Line, PEEK, Place, Query, Reply, Request, Shown, Subject, TAKE_LETTERS,
};

use crate::support::prelude::*;

pub(super) struct Conversation {
    process: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Conversation {
    async fn begin(sidecar: &Sidecar, words: &[&str], first: &impl Serialize) -> Result<Self> {
        let mut process = sidecar.command(words).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let mut conversation = Self { process, lines };
        conversation.say(first).await?;
        Ok(conversation)
    }

    pub(super) async fn say(&mut self, words: &impl Serialize) -> Result<()> {
        let line = serde_json::to_string(words)? + "\n";
        Ok(self.process.stdin.as_mut().unwrap().write_all(line.as_bytes()).await?)
    }

    pub(super) async fn hear<T: DeserializeOwned>(&mut self) -> Result<Option<T>> {
        match serde_json::from_str(&self.lines.next_line().await?.context("it has ended")?)? {
            Line::Item(item) => Ok(Some(item)),
            Line::End => Ok(None),
            Line::Error(cause) => bail!(cause),
        }
    }

    pub(super) async fn kill(mut self) -> Result<()> {
        Ok(self.process.kill().await?)
    }
}

fn place(t: &Scene, stream: &str, name: &str) -> Place {
    Place { secret: "login".into(), vhost: t.broker.vhost.clone(), stream: stream.into(), name: name.into() }
}

pub(super) async fn ask(sidecar: &Sidecar, request: &Request) -> Result<Reply> {
    Conversation::begin(sidecar, &[ASK], request).await?.hear().await?.context("no reply")
}

pub(super) async fn take_letters(t: &Scene, sidecar: &Sidecar, stream: &str) -> Result<Conversation> {
    let claim = Claim { place: place(t, stream, "ours.redrive"), patience_seconds: 60 };
    Conversation::begin(sidecar, &[TAKE_LETTERS, "--login=."], &claim).await
}

pub(super) async fn waiting_letters(t: &Scene, sidecar: &Sidecar, stream: &str) -> Result<Vec<Shown>> {
    peek(sidecar, place(t, stream, "ours.redrive"), Subject::Letters(None)).await
}

pub(super) async fn unhandled(t: &Scene, sidecar: &Sidecar) -> Result<Vec<Shown>> {
    peek(sidecar, place(t, "orders-0", "ours"), Subject::Messages).await
}

async fn peek(sidecar: &Sidecar, place: Place, subject: Subject) -> Result<Vec<Shown>> {
    let query = Query { place, from: None, count: 1000, subject };
    let (mut peek, mut found) =
        (Conversation::begin(sidecar, &[PEEK, "--login=."], &query).await?, Vec::new());
    while let Some(shown) = peek.hear().await? {
        found.push(shown);
    }
    Ok(found)
}

/// Where each of these letters' messages lay.
pub(super) fn sources(letters: &[Shown]) -> Vec<u64> {
    letters.iter().map(|letter| letter.source.as_ref().unwrap().offset).collect()
}
