//! Long-running programs, by name. Each is a process group, ended by its id.

use std::{cell::RefCell, collections::BTreeMap, fs::File, path::PathBuf, process::Stdio};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, Command};

/// Dropping this kills them all.
pub struct Processes {
    logs: PathBuf,
    known: RefCell<BTreeMap<String, (Command, Option<Child>)>>,
}

impl Processes {
    pub fn new(logs: PathBuf) -> Self {
        Self { logs, known: RefCell::default() }
    }

    /// Makes `command` known without starting it.
    pub fn define(&self, name: &str, command: Command) {
        self.known.borrow_mut().insert(name.to_owned(), (command, None));
    }

    pub fn spawn(&self, name: &str, command: Command) -> Result<()> {
        self.define(name, command);
        self.start(name)
    }

    /// Starts it, unless it runs.
    pub fn start(&self, name: &str) -> Result<()> {
        if !self.is_running(name) {
            let mut known = self.known.borrow_mut();
            let (command, child) = known.get_mut(name).with_context(|| format!("there is no {name}"))?;
            let log = File::options().create(true).append(true).open(self.logs.join(name))?;
            command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).process_group(0);
            *child = Some(command.spawn().with_context(|| format!("cannot start {name}"))?);
        }
        Ok(())
    }

    pub fn is_running(&self, name: &str) -> bool {
        self.known
            .borrow_mut()
            .get_mut(name)
            .and_then(|(_, child)| child.as_mut())
            .is_some_and(|it| matches!(it.try_wait(), Ok(None)))
    }

    pub fn pid(&self, name: &str) -> Option<u32> {
        self.known.borrow().get(name)?.1.as_ref()?.id()
    }

    pub fn log(&self, name: &str) -> String {
        std::fs::read_to_string(self.logs.join(name)).unwrap_or_default()
    }

    pub async fn kill(&self, name: &str) -> Result<()> {
        self.end(name, Signal::KILL).await
    }

    pub async fn terminate(&self, name: &str) -> Result<()> {
        self.end(name, Signal::TERM).await
    }

    /// Stops it where it is, as a paused machine would, or lets it go on.
    pub fn set_frozen(&self, name: &str, is_frozen: bool) -> Result<()> {
        let known = self.known.borrow();
        let child = known.get(name).and_then(|(_, child)| child.as_ref());
        send(
            child.with_context(|| format!("{name} does not run"))?,
            if is_frozen { Signal::STOP } else { Signal::CONT },
        );
        Ok(())
    }

    async fn end(&self, name: &str, signal: Signal) -> Result<()> {
        let child =
            self.known.borrow_mut().get_mut(name).with_context(|| format!("there is no {name}"))?.1.take();
        if let Some(mut child) = child {
            send(&child, signal);
            child.wait().await?;
        }
        Ok(())
    }

    pub async fn kill_all(&self) -> Result<()> {
        let names: Vec<String> = self.known.borrow().keys().cloned().collect();
        futures::future::try_join_all(names.iter().map(|name| self.kill(name))).await.map(drop)
    }
}

fn send(child: &Child, signal: Signal) {
    if let Some(group) = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
        kill_process_group(group, signal).unwrap_or_default();
    }
}

impl Drop for Processes {
    fn drop(&mut self) {
        self.known
            .borrow()
            .values()
            .filter_map(|(_, child)| child.as_ref())
            .for_each(|child| send(child, Signal::KILL));
    }
}
