//! Running programs.

use std::{ffi::OsStr, path::PathBuf, process::Stdio};

use anyhow::{Context, Result, ensure};
use tokio::{io::AsyncWriteExt, process::Command};

#[derive(Debug)]
pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn command<S: AsRef<OsStr>>(
    program: impl AsRef<OsStr>,
    arguments: impl IntoIterator<Item = S>,
) -> Command {
    let mut command = Command::new(program);
    command.args(arguments).kill_on_drop(true);
    command
}

pub fn kubectl<S: AsRef<OsStr>>(arguments: impl IntoIterator<Item = S>) -> Command {
    command("kubectl", arguments)
}

pub fn on_path(program: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH")?;
    std::env::split_paths(&path).map(|folder| folder.join(program)).find(|file| file.is_file())
}

#[allow(async_fn_in_trait, reason = "only used on one thread, so the futures need not be Send")]
pub trait Run {
    /// Feeds the program `input`, and returns whatever came of it.
    async fn attempt(&mut self, input: impl AsRef<[u8]>) -> Result<Output>;

    /// The same, but it must succeed; returns what it printed.
    async fn feed(&mut self, input: impl AsRef<[u8]>) -> Result<String>;

    async fn run(&mut self) -> Result<String> {
        self.feed("").await
    }

    /// Runs the program with its output on our standard error, so that its progress shows.
    async fn show(&mut self) -> Result<()>;
}

impl Run for Command {
    async fn attempt(&mut self, input: impl AsRef<[u8]>) -> Result<Output> {
        let piped = self.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().with_context(|| format!("cannot run {}", describe(self)))?;
        let mut stdin = child.stdin.take().context("no standard input")?;
        // A program may well exit without reading it all.
        let write = async move { stdin.write_all(input.as_ref()).await.unwrap_or_default() };
        let output = tokio::join!(write, child.wait_with_output()).1?;
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Ok(Output { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) })
    }

    async fn feed(&mut self, input: impl AsRef<[u8]>) -> Result<String> {
        let Output { code, stdout, stderr } = self.attempt(input).await?;
        ensure!(code == Some(0), "{} failed:\n{stdout}{stderr}", describe(self));
        Ok(stdout)
    }

    async fn show(&mut self) -> Result<()> {
        let status = self.stdout(std::io::stderr()).status().await;
        ensure!(
            status.with_context(|| format!("cannot run {}", describe(self)))?.success(),
            "{} failed",
            describe(self)
        );
        Ok(())
    }
}

fn describe(command: &Command) -> String {
    let words = [command.as_std().get_program()].into_iter().chain(command.as_std().get_args());
    format!("`{}`", words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" "))
}
